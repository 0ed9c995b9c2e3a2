package predict

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/kernel"
	"github.com/pollux/pollux/stages/internal/random"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

// Annotate is the stage type annotate.
var Annotate = &workflow.Type{
	Name: "annotate", Version: 2, Makes: "predictions", Spec: annotate{}, GPU: true,
	Help: "Ranks the labels that genes do not yet have, with predict's kernel model trained on all genes.",
	Results: []workflow.Result{
		{Name: "predictions.tsv", Help: "the likeliest first: gene, label, description, probability, label_genes (how many have the label), known_labels (how many the gene has), support (the label's genes that weigh most)"},
		{Name: "weights.tsv", Help: "network, weight: each one's share of the learned kernel, the largest first"},
		lostResult,
	},
}

type annotate struct {
	Inputs
	Top     int  `with:"top" default:"10" min:"1" max:"1000" help:"the most predictions for each gene"`
	MaxSize *int `with:"max_size" min:"1" help:"predict only labels of up to so many genes; the larger ones still help"`
	Support int  `with:"support" default:"5" min:"0" max:"100" help:"the most supporting genes for each prediction"`
	Seed    int  `with:"seed" default:"1" min:"0" help:"the random seed of the samples that the model tunes itself on"`
}

func (a annotate) Split(job *workflow.Job) (*workflow.Work, error) {
	d, reading, err := a.size(job)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(d.match.Members, a.fits) {
		return nil, fmt.Errorf("every label has more than %d genes; raise max_size", *a.MaxSize)
	}
	needs := d.kernelNeeds(job, len(d.Genes))
	needs.Memory += reading + int64(len(d.Genes))*int64(min(a.Top, d.labels()))*int64(150+8*a.Support)
	return &workflow.Work{Step: a, Needs: needs}, nil
}

func (a annotate) fits(members []int32) bool { return a.MaxSize == nil || len(members) <= *a.MaxSize }

// A finding is a new label for a gene.
type finding struct {
	prediction
	gene    int
	support []int
}

func (a annotate) Run(job *workflow.Job) error {
	d, err := a.load(job)
	if err != nil {
		return err
	}
	rng := random.Stream(a.Seed, "annotating", 0)
	model, err := d.fitKernel(job, rng, rng.Perm(len(d.Genes)))
	if err != nil {
		return err
	}
	byGene := make([][]finding, len(d.Genes))
	err = model.Training(job.Parallel, func(b *kernel.Block) {
		wanted := func(label, column int) bool {
			return a.fits(d.match.Members[label]) && b.IsSupported(label, column) && !d.has(b.Genes[column], label)
		}
		for column, best := range likeliest(b.Logits, a.Top, wanted) {
			gene := b.Genes[column]
			for _, p := range best {
				byGene[gene] = append(byGene[gene], finding{p, gene, b.Support(p.Label, column, a.Support)})
			}
		}
	})
	if err != nil {
		return err
	}
	findings := slices.Concat(byGene...)
	if len(findings) == 0 {
		job.Note("there are no predictions: for every label that may be predicted, the genes that lack it are no nearer to its genes than its frequency implies, or there are none")
	}
	slices.SortStableFunc(findings, func(a, b finding) int { return cmp.Compare(b.Logit, a.Logit) })
	return errors.Join(
		d.describe(job),
		job.Write("predictions.tsv", func(w io.Writer) error { return d.writeFindings(w, findings) }),
		job.Write("weights.tsv", func(w io.Writer) error {
			return writeShares(w, append(d.collection.Names(), "(embedding)"), model.Shares)
		}),
	)
}

func (d *dataset) writeFindings(out io.Writer, findings []finding) error {
	w := table.NewWriter(out, "gene", "label", "description", "probability", "label_genes", "known_labels", "support")
	for _, f := range findings {
		var support []string
		for _, gene := range f.support {
			support = append(support, d.Genes[gene])
		}
		set := d.match.Sets[f.Label]
		w.Text(d.Genes[f.gene], set.Name, set.Description).Short(float64(f.probability()))
		// The space keeps a spreadsheet from reading Entrez ids as one number.
		w.Int(len(d.match.Members[f.Label])).Int(len(d.labelsOf[f.gene])).Text(strings.Join(support, ", ")).EndRow()
	}
	return w.Flush()
}

func writeShares(out io.Writer, names []string, shares []float64) error {
	order := make([]int, len(shares))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(shares[b], shares[a]) })
	w := table.NewWriter(out, "network", "weight")
	for _, i := range order {
		w.Text(names[i]).Short(shares[i]).EndRow()
	}
	return w.Flush()
}
