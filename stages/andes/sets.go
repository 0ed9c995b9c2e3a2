package andes

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/andes"
	"github.com/pollux/pollux/stages/internal/geneset"
	"github.com/pollux/pollux/stages/internal/ranking"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

// A side is an input of sets: a collection, or queries, which are lists of any size and have no background of their own.
type side struct {
	input   string
	sets    []geneset.Set
	queries bool
	species *species
	andes.Side
}

// readSide takes a DESeq2, limma or edgeR table's genes up to the given FDR, and refuses such a table if that is NaN.
func readSide(job *workflow.Job, name string, input workflow.Input, fdr float64) (*side, error) {
	s, lists, names := &side{input: name}, 0, map[string]bool{}
	for _, file := range input[0].Files {
		sets, err := workflow.Parse(job, file, func(origin string, content io.Reader) ([]geneset.Set, error) {
			return table.Read(origin, content, func(r *table.Reader) ([]geneset.Set, error) {
				genes, isList, err := readList(r, file.Name, fdr)
				if !isList {
					return geneset.FromRows(r)
				}
				lists++
				return []geneset.Set{{Name: nameOf(file), Genes: genes}}, err
			})
		})
		if err != nil {
			return nil, err
		}
		for _, set := range sets {
			if names[set.Name] {
				return nil, fmt.Errorf("%s: the input %s has another set called %q", job.Origin(file), name, set.Name)
			}
			names[set.Name], s.sets = true, append(s.sets, set)
		}
	}
	if s.queries = lists > 0 || len(s.sets) == 1; lists > 0 && lists < len(input[0].Files) {
		return nil, fmt.Errorf("the input %s mixes gene lists with GMT files; give one or the other", name)
	}
	return s, nil
}

// readList reads nothing from a GMT file.
func readList(r *table.Reader, file string, fdr float64) (genes []string, isList bool, err error) {
	widest := 0
	for _, row := range r.Ahead {
		widest = max(widest, row.Width())
	}
	switch {
	case strings.Contains(strings.ToLower(file), ".gmt"):
		return nil, false, nil
	case ranking.IsDifferential(r) && math.IsNaN(fdr):
		err = r.ErrorAt(r.Ahead[0].Line, "a table of differential expression goes in the input ranking; sets takes a GMT file or a gene list")
	case ranking.IsDifferential(r):
		genes, err = ranking.Significant(r, fdr)
	case len(r.Ahead) == 1 && !strings.Contains(r.Ahead[0].Text, "\t"): // all on one line
		genes = r.Ahead[0].Fields[:widest]
	case widest <= 1:
		genes, err = r.List()
	case widest == 2 || table.IsNumber(r.Ahead[len(r.Ahead)-1].Field(1)):
		err = r.ErrorAt(r.Ahead[0].Line, "expected a gene on each line, a GMT file, or a table with a column padj, adj.P.Val or FDR; a ranking goes to andes.ranked")
	default:
		return nil, false, nil
	}
	return genes, true, err
}

func (s *side) allGenes() (genes []string) {
	for _, set := range s.sets {
		genes = append(genes, set.Genes...)
	}
	return genes
}

func (s *side) names() (names []string) {
	for _, set := range s.sets {
		names = append(names, set.Name)
	}
	return names
}

// match cuts the sets to their species. A collection's background is then all its genes.
func (u *universe) match(s *side) error {
	if len(s.allGenes()) == 0 {
		return fmt.Errorf("the input %s has no genes; if it is a table, none passes fdr", s.input)
	}
	m, err := geneset.MatchGenes(s.sets, s.species.ids, u.known)
	if err != nil {
		return fmt.Errorf("input %s: %w", s.input, err)
	}
	u.Note("%s: %s", s.input, m.Summary())
	if m.Unmatched > 0 {
		u.Note("%s: left out %d sets with no gene that matched", s.input, m.Unmatched)
	}
	for i, members := range m.Members {
		for k, at := range members {
			members[k] = s.species.position[s.species.ids[at]]
		}
		slices.Sort(members)
		m.Members[i] = slices.Compact(members)
	}
	s.sets, s.Sets, u.mappers = m.Sets, m.Members, append(u.mappers, m.Mapper)
	if !s.queries {
		s.Background = andes.Union(s.Sets...)
	}
	return nil
}

// restrict gives the side the user's background, if there is one, and cuts its sets to that.
func (u *universe) restrict(s *side, background workflow.File) error {
	if !workflow.Given(background) {
		return nil
	}
	genes, err := workflow.Parse(u.Job, background, table.ReadList)
	if err != nil {
		return err
	}
	list := &side{input: "the background of " + s.input, sets: []geneset.Set{{Genes: genes}}, species: s.species}
	if err := u.match(list); err != nil {
		return err
	}
	s.Background = list.Background
	for i, set := range s.Sets {
		s.Sets[i] = andes.Without(set, andes.Without(set, s.Background))
	}
	return nil
}

// fit cuts to the background those lists that are too long to be drawn from it, or all of them.
func (u *universe) fit(s *side, all bool) {
	for i, set := range s.Sets {
		if all || len(set) >= len(s.Background) {
			s.Sets[i] = andes.Without(set, andes.Without(set, s.Background))
			u.Note("%s has %d genes, of which only the %d in its background were used", s.sets[i].Name, len(set), len(s.Sets[i]))
		}
	}
}

// filter keeps the sets whose size is within the limits, and below the background's.
func (u *universe) filter(s *side, least, most int) error {
	var small, large, whole, kept int
	for i, set := range s.Sets {
		switch n := len(set); {
		case n < least:
			small++
		case n > most:
			large++
		case n >= len(s.Background):
			whole++
		default:
			s.sets[kept], s.Sets[kept], kept = s.sets[i], set, kept+1
		}
	}
	s.sets, s.Sets = s.sets[:kept], s.Sets[:kept]
	reasons := slices.DeleteFunc([]string{
		fmt.Sprintf("%d with fewer than %d genes", small, least), fmt.Sprintf("%d with more than %d", large, most),
		fmt.Sprintf("%d as large as their background of %d genes", whole, len(s.Background)),
	}, func(reason string) bool { return strings.HasPrefix(reason, "0 ") })
	if kept == 0 {
		return fmt.Errorf("no set of the input %s is left: there were %s", s.input, strings.Join(reasons, ", "))
	} else if len(reasons) > 0 {
		u.Note("%s: kept %d sets, and left out %s", s.input, kept, strings.Join(reasons, ", "))
	}
	return nil
}

const setsFile = "sets.tsv"

func (u *universe) writeSets(sides ...*side) error {
	return u.Write(setsFile, func(out io.Writer) error {
		w := table.NewWriter(out, "set", "input", "size", "description")
		for _, s := range sides {
			for i, set := range s.sets {
				w.Text(set.Name, s.input).Int(len(s.Sets[i])).Text(set.Description).EndRow()
			}
		}
		return w.Flush()
	})
}
