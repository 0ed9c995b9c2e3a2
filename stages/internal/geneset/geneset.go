// Package geneset reads and writes named sets of genes, and matches them to a list of genes.
package geneset

import (
	"fmt"
	"io"
	"slices"

	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/table"
)

// A Set is one row of a GMT file.
type Set struct {
	Name, Description string
	Genes             []string
	Line              int
}

// ReadGMT reads rows of a name, a description and genes.
func ReadGMT(name string, file io.Reader) ([]Set, error) { return table.Read(name, file, FromRows) }

// FromRows is ReadGMT on an open file.
func FromRows(r *table.Reader) (sets []Set, err error) {
	r.DropTitles()
	lines := map[string]int{}
	for r.Next() {
		if len(r.Fields) < 2 || r.Fields[0] == "" {
			return nil, r.Errorf("expected a set's name, its description and its genes, separated by tabs")
		}
		set := Set{r.Fields[0], r.Fields[1], slices.DeleteFunc(slices.Clone(r.Fields[2:]), geneid.IsGap), r.Line}
		if line, seen := lines[set.Name]; seen {
			return nil, r.Errorf("the set %q is already on line %d", set.Name, line)
		}
		lines[set.Name], sets = r.Line, append(sets, set)
	}
	if !slices.ContainsFunc(sets, func(s Set) bool { return len(s.Genes) > 0 }) {
		return nil, fmt.Errorf("%s: no set has a gene; a GMT row is a name, a description, then the genes, separated by tabs", r.Name())
	}
	return sets, nil
}

// WriteGMT writes the sets.
func WriteGMT(out io.Writer, sets []Set) error {
	w := table.NewWriter(out)
	for _, set := range sets {
		w.Text(set.Name, set.Description).Text(set.Genes...).EndRow()
	}
	return w.Flush()
}

// A Match is a collection of sets laid over a list of genes.
type Match struct {
	*geneid.Mapper
	// Sets are those with a gene in the list, and Members their genes' positions there, ascending.
	Sets    []Set
	Members [][]int32
	// Unmatched counts the other sets.
	Unmatched int
	dateLines []int
}

// MatchGenes lays the sets over the genes. It fails if next to nothing matches,
// which is nearly always a matter of id types.
func MatchGenes(sets []Set, genes []string, ids *geneid.Table) (Match, error) {
	m, position := Match{Mapper: ids.ToList(genes)}, Positions(genes)
	places := map[string]int32{}
	for _, set := range sets {
		members := make([]int32, 0, len(set.Genes))
		for _, gene := range set.Genes {
			at, known := places[gene]
			if !known {
				if at, known = position[m.Map(gene)]; !known {
					at = -1
				}
				places[gene] = at
			}
			if at >= 0 {
				members = append(members, at)
			} else if geneid.IsDate(gene) {
				m.dateLines = slices.Compact(append(m.dateLines, set.Line))
			}
		}
		slices.Sort(members)
		if len(members) > 0 {
			m.Sets, m.Members = append(m.Sets, set), append(m.Members, slices.Compact(members))
		}
	}
	m.Unmatched = len(sets) - len(m.Sets)
	return m, geneid.CheckOverlap(m.Found(), m.Lost(), genes)
}

// Summary tells what became of the sets' genes.
func (m Match) Summary() string {
	if m.dateLines != nil && m.dateLines[0] > 0 {
		return m.Mapper.Summary() + ", on lines " + table.Few(m.dateLines)
	}
	return m.Mapper.Summary()
}

// Positions maps each gene to its place in the list.
func Positions(genes []string) map[string]int32 {
	position := make(map[string]int32, len(genes))
	for i, gene := range genes {
		position[gene] = int32(i)
	}
	return position
}
