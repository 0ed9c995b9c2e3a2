// Package ortholog reads tables of orthologs, and finds two species' genes in them.
package ortholog

import (
	"fmt"
	"io"

	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/table"
)

// MaxPairs is far beyond the orthologs of any two species.
const MaxPairs = 2_000_000

// A Match is what a table says of two lists of genes, which it knows by their positions.
type Match struct {
	// Pairs are sorted and distinct.
	Pairs [][2]int32
	// Listed marks the genes that the table has under their own species, paired or not.
	Listed [2][]bool
	// How tells where in the table they were found.
	How string
}

// Read takes a table with a pair of genes on each row, or with a gene and its group. Whatever other
// columns and species it has, those that pair the most genes are used. ids may be empty.
func Read(name string, file io.Reader, genes [2][]string, ids *geneid.Table) (Match, error) {
	s, err := table.Read(name, file, func(r *table.Reader) (*sheet, error) { return readSheet(r, genes, ids) })
	if err != nil {
		return Match{}, err
	}
	// Ids of the wrong type or species give a few pairs by chance.
	least := max(2, min(s.rows/2, len(genes[0]), len(genes[1]))/20)
	best, doubt := s.best(least)
	if doubt != "" {
		return Match{}, fmt.Errorf("%s: %s. Give the table's column of groups the heading group, or put a gene of each species on a row", name, doubt)
	}
	if best.count > MaxPairs {
		return Match{}, fmt.Errorf("%s: %s make more than the limit of %d pairs; keep only the closest orthologs", name, best.how, MaxPairs)
	}
	if best.paired < least {
		if best.how != "" {
			best.how = " by " + best.how
		}
		return Match{}, fmt.Errorf("%s: its %d rows, such as %q, pair only %d genes%s between the networks, which have ids such as %s and such as %s. "+
			"A row needs a gene of each species, or a gene and its group as in HomoloGene. For ids of another type, a mapping table goes in the input ids",
			name, s.rows, s.example, best.paired, best.how, geneid.Examples(genes[0]), geneid.Examples(genes[1]))
	}
	match := Match{Pairs: best.pairs(), How: best.how}
	for side, hits := range best.hits {
		match.Listed[side] = make([]bool, len(genes[side]))
		for _, h := range hits {
			match.Listed[side][h.gene] = true
		}
	}
	return match, nil
}
