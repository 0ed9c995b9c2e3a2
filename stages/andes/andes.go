// Package andes has the stages of ANDES (Li et al. 2024): gene set comparison and ranked enrichment.
package andes

import (
	"cmp"
	"errors"
	"io"
	"path"
	"regexp"

	"github.com/pollux/pollux/stages/ids"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

// Common has what both stages take.
type Common struct {
	Embedding workflow.File  `in:"embedding" file:"embedding.tsv" optional:"true" help:"a table or word2vec text with a gene and its vector on each row; or with genelist, a bare matrix as text or .npy"`
	GeneList  workflow.File  `in:"genelist" file:"genes.txt" optional:"true" help:"the genes of a bare matrix's rows"`
	Origins   workflow.File  `in:"origins" file:"genes.tsv" beside:"embedding" optional:"true" help:"for two species in one embedding, each gene's id and species as embedding.etna writes them; by default the file beside the embedding"`
	IDs       workflow.Input `in:"ids" kinds:"files" list:"true" optional:"true" help:"tables of gene ids, where other inputs use others than the embedding"`
	Species   string         `with:"species" default:"auto" oneof:"auto,networks,other,both" help:"with origins, the input of embedding.etna whose species the sets are of; auto goes by their ids"`
	MinSize   int            `with:"min_size" default:"10" min:"1" help:"leave out sets with fewer genes in the embedding; this does not apply to a query list"`
	MaxSize   int            `with:"max_size" default:"300" min:"1" help:"and those with more"`
	Seed      int            `with:"seed" default:"1" min:"0" help:"the random seed"`
}

func (c Common) check() error {
	if c.MaxSize < c.MinSize {
		return errors.New("max_size is below min_size")
	}
	return nil
}

// scale is about 1 for an embedding of a genome, and for none.
func (c Common) scale() float64 { return min(1, float64(cmp.Or(c.Embedding.Size, 5e6))/5e6) }

// memory is about what the common inputs and the null need.
func (c Common) memory() int64 {
	return int64(300e6*c.scale()) + 8*c.Embedding.Size + ids.Bytes(ids.Tables(c.IDs))
}

func (c Common) seconds(draws int) float64 {
	return float64(c.Embedding.Size)/50e6 + c.scale()*(0.3+float64(draws)/1000)
}

var extensions = regexp.MustCompile(`(?i)(\.(tsv|csv|txt|tab|rnk|gct|gmt|list))?(\.gz)?$`)

func nameOf(file workflow.File) string { return extensions.ReplaceAllString(path.Clean(file.Name), "") }

// writeRows writes a table with a row for each name and a column for each of the others.
func writeRows(out io.Writer, corner string, rows, columns []string, row func(w *table.Writer, i int)) error {
	w := table.NewWriter(out, append([]string{corner}, columns...)...)
	for i, name := range rows {
		row(w.Text(name), i)
		w.EndRow()
	}
	return w.Flush()
}

// together runs the steps side by side, and returns the first one's error before the second's.
// Only the first gains the other's core when that is done, so it should be the one with loops of its own.
func together(job *workflow.Job, steps ...func() error) error {
	errs := make([]error, len(steps))
	err := job.Parallel(len(steps), func(i int) { errs[i] = steps[i]() })
	return cmp.Or(err, cmp.Or(errs...))
}
