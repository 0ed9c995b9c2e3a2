// Package andes has the stages of ANDES (Li et al. 2024): gene set comparison and ranked enrichment.
package andes

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"

	"github.com/pollux/pollux/stages/embeddings"
	"github.com/pollux/pollux/stages/ids"
	"github.com/pollux/pollux/stages/internal/andes"
	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/geneset"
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

// A universe is the genes that all inputs are matched to.
type universe struct {
	*workflow.Job
	genes []string
	whole *species
	// joint are the two species of the embedding, if it has two. alike says that they share most ids.
	joint     []*species
	alike     bool
	embedding *andes.Embedding // or nil
	known     *geneid.Table
	mappers   []*geneid.Mapper
}

func (c Common) newUniverse(job *workflow.Job) (u *universe, err error) {
	u = &universe{Job: job}
	u.known, err = ids.Load(job, c.IDs)
	return u, err
}

// embed takes the genes from the embedding, in sorted order, so that its rows' order changes no draw.
func (u *universe) embed(c Common, similarity string) error {
	if !workflow.Given(c.Embedding) {
		return errors.New("this method needs the input embedding")
	}
	vectors, err := embeddings.Read(u.Job, c.Embedding, c.GeneList)
	if err != nil {
		return err
	}
	vectors = vectors.Sorted()
	var kept []int
	u.embedding, kept = andes.NewEmbedding(vectors.Values, similarity)
	for _, row := range kept {
		u.genes = append(u.genes, vectors.RowNames[row])
	}
	if len(kept) < 2 {
		return fmt.Errorf("%s has fewer than two vectors that are not zero", u.Origin(c.Embedding))
	} else if dropped := len(vectors.RowNames) - len(kept); dropped > 0 {
		u.Note("%d genes were left out, as their vectors are zero or, for pearson, constant", dropped)
	}
	u.whole = newSpecies("", geneset.Positions(u.genes))
	return u.readOrigins(c)
}

// use takes the given genes, for a method without an embedding.
func (u *universe) use(genes []string) {
	u.genes = slices.Compact(slices.Sorted(slices.Values(genes)))
	u.whole = newSpecies("", geneset.Positions(u.genes))
}

func (u *universe) writeLost() error {
	return u.Write(geneid.LostFile, func(w io.Writer) error { return geneid.WriteLost(w, u.mappers...) })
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
func together(job *workflow.Job, steps ...func() error) error {
	errs := make([]error, len(steps))
	err := job.Parallel(len(steps), func(i int) { errs[i] = steps[i]() })
	return cmp.Or(err, cmp.Or(errs...))
}
