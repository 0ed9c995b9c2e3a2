package andes

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/andes"
	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/random"
	"github.com/pollux/pollux/stages/internal/ranking"
	"github.com/pollux/pollux/stages/internal/stats"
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
		if e.lists = append(e.lists, l); !sources[source] {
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
	if matrix.Promised > 0 && matrix.Promised != len(matrix.Genes) {
		e.Note("the GCT file says that it has %d rows, but has %d; it may be cut short", matrix.Promised, len(matrix.Genes))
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
	own, err := e.speciesOf(choice{"ranking", "ranking_species", e.RankingSpecies}, e.rankedGenes(), nil)
	if err != nil {
		return err
	}
	mapper := e.known.ToList(own.ids)
	e.mappers, e.places = append(e.mappers, mapper), map[string]int32{}
	var total ranking.Ranking
	for _, l := range e.lists {
		found, lost := 0, []string{}
		for _, row := range l.rows {
			place, ok := own.position[mapper.Map(row.Gene)]
			if found++; !ok {
				place, found, lost = -1, found-1, append(lost, row.Gene)
			}
			e.places[row.Gene] = place
		}
		if err := geneid.CheckOverlap(found, lost, own.ids); err != nil {
			return fmt.Errorf("the ranking %s: %w", l.name, err)
		}
		if l.Ranking = ranking.Rank(l.rows, e.placeOf); len(l.Genes) < 2 || l.Tied == len(l.Genes)-1 {
			return fmt.Errorf("the ranking %s has no two genes with different scores", l.name)
		}
		total = ranking.Ranking{Missing: total.Missing + l.Missing, Repeated: total.Repeated + l.Repeated, Infinite: total.Infinite + l.Infinite, Tied: total.Tied + l.Tied}
	}
	e.Note("ranking: %s; %d rows had no score, %d repeated a gene, %d were infinite, %d tied", mapper.Summary(), total.Missing, total.Repeated, total.Infinite, total.Tied)
	return nil
}

// order returns the tested sets, the furthest from chance first.
func (l *list) order() (sets []int) {
	for i, r := range l.results {
		if !math.IsNaN(r.Score) {
			sets = append(sets, i)
		}
	}
	slices.SortStableFunc(sets, func(a, b int) int { return cmp.Compare(math.Abs(l.results[b].Z), math.Abs(l.results[a].Z)) })
	return sets
}

func (e *enricher) write() error {
	var names []string
	metrics, unjudged := map[string]int{"significant": 0}, 0
	for _, l := range e.lists {
		names = append(names, l.name)
		for _, i := range l.order() {
			if metrics["tests"]++; l.results[i].FDR <= 0.05 {
				metrics["significant"]++
			} else if math.IsNaN(l.results[i].Z) {
				unjudged++
			}
		}
	}
	if unjudged > 0 {
		e.Note("%d results have no z, as no random set scored with their sign, or all scored the same", unjudged)
	}
	return errors.Join(
		e.Write("enrichment.tsv", e.writeEnrichment),
		e.Write(zFile, func(out io.Writer) error {
			return writeRows(out, "ranking", names, e.sets.names(), func(w *table.Writer, i int) {
				for _, r := range e.lists[i].results {
					w.Float32(float32(r.Z))
				}
			})
		}),
		e.Write("curves.tsv", e.writeCurves), e.writeSets(e.sets), e.writeLost(), workflow.WriteJSON(e.Job, workflow.MetricsFile, metrics),
	)
}

func (e *enricher) writeEnrichment(out io.Writer) error {
	w := table.NewWriter(out).Text("set", "ranking", "description", "size", "score", "z", "p", "fdr")
	if e.lists[0].empirical != nil {
		w.Text("empirical_p", "empirical_fdr")
	}
	w.EndRow()
	for _, l := range e.lists {
		rates, g := stats.Adjust(l.empirical), e.gsea(l.Ranking)
		for _, i := range l.order() {
			r, members := l.results[i], e.sets.Sets[i]
			if e.Method != "andes" {
				members = g.Ranked(members)
			}
			w.Text(e.sets.sets[i].Name, l.name, e.sets.sets[i].Description).Int(len(members)).Float32(float32(r.Score)).Float32(float32(r.Z)).Short(r.P).Short(r.FDR)
			if l.empirical != nil {
				w.Short(l.empirical[i]).Short(rates[i])
			}
			w.EndRow()
		}
	}
	return w.Flush()
}

func (e *enricher) writeCurves(out io.Writer) (err error) {
	const topSets, points = 5, 200
	w := table.NewWriter(out, "ranking", "set", "rank", "sum")
	for _, l := range e.lists {
		top := l.order()
		top = top[:min(topSets, len(top))]
		var sets [][]int32
		var curves [][]float64
		for _, i := range top {
			if sets = append(sets, e.sets.Sets[i]); e.Method != "andes" {
				curves = append(curves, e.gsea(l.Ranking).Curve(e.sets.Sets[i]))
			}
		}
		if e.Method == "andes" {
			if curves, err = andes.RankedCurves(e.Parallel, e.embedding, sets, l.Genes); err != nil {
				return err
			}
		}
		for k, curve := range curves {
			low, high, every := slices.Min(curve), slices.Max(curve), len(curve)/points+1
			for rank, sum := range curve {
				if rank%every == 0 || rank == len(curve)-1 || sum == low || sum == high {
					w.Text(l.name, e.sets.sets[top[k]].Name).Int(rank + 1).Short(sum).EndRow()
				}
			}
		}
	}
	return w.Flush()
}
