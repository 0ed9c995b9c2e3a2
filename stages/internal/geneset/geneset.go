// Package geneset reads and writes named sets of genes, and matches them to a list of genes.
package geneset

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/table"
)

// A Set is one row of a GMT file.
type Set struct {
	Name, Description string
	Genes             []string
}

// ReadGMT reads rows of a name, a description and genes.
func ReadGMT(name string, file io.Reader) ([]Set, error) {
	r, err := table.NewReader(name, file)
	if err != nil {
		return nil, err
	}
	r.DropTitles()
	var sets []Set
	lines := map[string]int{}
	for r.Next() {
		if len(r.Fields) < 2 || r.Fields[0] == "" {
			return nil, r.Errorf("expected a set's name, its description and its genes, separated by tabs")
		}
		set := Set{r.Fields[0], r.Fields[1], slices.DeleteFunc(slices.Clone(r.Fields[2:]), func(gene string) bool { return gene == "" })}
		if line, seen := lines[set.Name]; seen {
			return nil, r.Errorf("the set %q is already on line %d", set.Name, line)
		}
		lines[set.Name], sets = r.Line, append(sets, set)
	}
	if r.Err() == nil && !slices.ContainsFunc(sets, func(s Set) bool { return len(s.Genes) > 0 }) {
		return nil, fmt.Errorf("%s: no set has a gene; a GMT row is a name, a description, then the genes, separated by tabs", name)
	}
	return sets, r.Err()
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
	// Sets are those with a gene in the list, and Members their genes' positions there, ascending.
	Sets    []Set
	Members [][]int32
	// Found counts the sets' distinct genes that are in the list. Lost has the others, sorted.
	Found int
	Lost  []string
}

// MatchGenes lays the sets over the genes. It fails if next to nothing matches,
// which is nearly always a matter of id types.
func MatchGenes(sets []Set, genes []string) (Match, error) {
	var m Match
	position, found := Positions(genes), map[string]bool{}
	for _, set := range sets {
		var members []int32
		for _, gene := range set.Genes {
			at, ok := position[gene]
			if found[gene] = ok; ok {
				members = append(members, at)
			}
		}
		if slices.Sort(members); len(members) > 0 {
			m.Sets, m.Members = append(m.Sets, set), append(m.Members, slices.Compact(members))
		}
	}
	for gene, ok := range found {
		if !ok {
			m.Lost = append(m.Lost, gene)
		}
	}
	slices.Sort(m.Lost)
	m.Found = len(found) - len(m.Lost)
	return m, CheckOverlap(m.Found, m.Lost, genes)
}

// Positions maps each gene to its place in the list.
func Positions(genes []string) map[string]int32 {
	position := make(map[string]int32, len(genes))
	for i, gene := range genes {
		position[gene] = int32(i)
	}
	return position
}

// CheckOverlap judges a search for some genes among others. It fails if less than a
// tenth of the shorter list was found, or if ignoring letter case would find more again.
func CheckOverlap(found int, lost, among []string) error {
	folded, byCase := map[string]bool{}, 0
	for _, gene := range among {
		folded[strings.ToUpper(gene)] = true
	}
	for _, gene := range lost {
		if folded[strings.ToUpper(gene)] {
			byCase++
		}
	}
	cause := "they seem to be ids of different types or species"
	if byCase > found {
		cause = "they differ in letter case, as the symbols of different species do"
	} else if 10*found >= min(found+len(lost), len(among)) {
		return nil
	}
	return fmt.Errorf("only %d of %d genes match: ids such as %s were sought among ids such as %s; %s",
		found, found+len(lost), examples(lost), examples(among), cause)
}

func examples(ids []string) string {
	return strings.Join(slices.Compact([]string{ids[0], ids[len(ids)/2], ids[len(ids)-1]}), ", ")
}
