package andes

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/random"
	"github.com/pollux/pollux/stages/internal/ranking"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

func (e *enricher) readLists() error {
	if e.Ranking == nil {
		return e.readExpression()
	}
	sources := map[string]bool{}
	for _, file := range e.Ranking[0].Files {
		l, source := &list{name: nameOf(file)}, ""
		err := e.Read(file, func(name string, content io.Reader) (err error) {
			l.rows, err = table.Read(name, content, func(r *table.Reader) (rows []ranking.Scored, err error) {
				rows, source, err = ranking.Read(r, *cmp.Or(e.Column, new("")))
				return rows, err
			})
			return err
		})
		if err != nil {
			return err
		}
		if slices.ContainsFunc(e.lists, func(other *list) bool { return other.name == l.name }) {
			return fmt.Errorf("two files would both be the ranking %q; remove or rename one", l.name)
		}
		e.lists = append(e.lists, l)
		if !sources[source] {
			e.Note("ranked by %s, largest first", source)
		}
		sources[source] = true
	}
	return nil
}

func (e *enricher) readExpression() error {
	matrix, err := workflow.Parse(e.Job, e.Expression, ranking.ReadExpression)
	if err != nil {
		return err
	}
	design, err := workflow.Parse(e.Job, e.Classes, func(name string, r io.Reader) (ranking.Design, error) {
		return ranking.ReadDesign(name, r, matrix.Samples, *cmp.Or(e.Case, new("")))
	})
	if err != nil {
		return err
	}
	if len(matrix.Genes) < matrix.Promised {
		return fmt.Errorf("%s has %d rows, but its second line says %d; is it cut short? If you removed rows, correct that line", e.Origin(e.Expression), len(matrix.Genes), matrix.Promised)
	}
	test := "Welch's"
	if design.Paired {
		test = "the paired"
	}
	e.Note("ranked by %s t of %d samples of %s against %d of %s", test, len(design.Cases), design.Case, len(design.Controls), design.Control)
	e.lists = []*list{{name: design.Case + "_vs_" + design.Control, rows: matrix.Scores(design), shuffled: func(permutation int) []ranking.Scored {
		return matrix.Scores(design.Shuffled(random.Stream(e.Seed, "classes", permutation)))
	}}}
	return nil
}

// placeOf knows every gene of the rankings, once rank has run.
func (e *enricher) placeOf(gene string) int32 { return e.places[gene] }

func (e *enricher) rankedGenes() (genes []string) {
	for _, l := range e.lists {
		for _, row := range l.rows {
			genes = append(genes, row.Gene)
		}
	}
	return genes
}

func (e *enricher) rank() error {
	own, err := e.speciesOf(choice{"ranking", "ranking_species", e.RankingSpecies}, e.rankedGenes, nil)
	if err != nil {
		return err
	}
	mapper := e.known.ToList(own.ids)
	e.mappers, e.places = append(e.mappers, mapper), map[string]int32{}
	var total ranking.Ranking
	for _, l := range e.lists {
		var lost []string
		for _, row := range l.rows {
			place, found := own.position[mapper.Map(row.Gene)]
			if !found {
				place, lost = -1, append(lost, row.Gene)
			}
			e.places[row.Gene] = place
		}
		if err := geneid.CheckOverlap(len(l.rows)-len(lost), lost, own.ids); err != nil {
			return fmt.Errorf("the ranking %s: %w", l.name, err)
		}
		l.Ranking = ranking.Rank(l.rows, e.placeOf)
		if len(l.Genes) < 2 || l.Tied == len(l.Genes)-1 {
			return fmt.Errorf("the ranking %s has no two genes with different scores", l.name)
		}
		total = ranking.Ranking{Missing: total.Missing + l.Missing, Repeated: total.Repeated + l.Repeated, Infinite: total.Infinite + l.Infinite, Tied: total.Tied + l.Tied}
	}
	e.Note("ranking: %s; %d rows had no score, %d repeated a gene, %d were infinite, %d tied", mapper.Summary(), total.Missing, total.Repeated, total.Infinite, total.Tied)
	return nil
}
