package gemini

import (
	"errors"
	"fmt"
	"io"

	"github.com/pollux/pollux/stages/internal/diffusion"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/stages/networks"
	"github.com/pollux/pollux/workflow"
)

// Embedding is the stage type embedding.
var Embedding = &workflow.Type{
	Name: "embedding", Version: 1, Makes: "embedding", Spec: embedding{},
	Help: "Embeds the genes by the top eigenvectors of the summed Gram matrices of the log diffusion: Mashup after rwr, Gemini after mixup.",
	Results: []workflow.Result{
		{Name: "embedding.tsv", Help: "gene, d1, d2, ..."},
		{Name: "eigenvalues.tsv", Help: "dimension, eigenvalue"},
	},
	Steps: map[string]workflow.Step{"shard": shard{}, "sum": sum{}, "eigenvectors": eigenvectors{}},
}

type embedding struct {
	Diffusion workflow.Input `in:"diffusion" kinds:"diffusion,mixture" help:"the walks, from rwr or mixup"`
	Dim       int            `with:"dim" default:"200" min:"1" help:"the number of dimensions"`
}

func (e embedding) Split(job *workflow.Job) (*workflow.Work, error) {
	c, w, err := openDiffusion(job, e.Diffusion)
	if err != nil {
		return nil, err
	}
	if e.Dim > c.Size {
		return nil, fmt.Errorf("dim is %d, but the networks have only %d genes; lower dim", e.Dim, c.Size)
	}
	return &workflow.Work{
		Step: eigenvectors{c.Genes, e.Dim}, Parts: []*workflow.Work{gramWork(c, w)},
		Needs: workflow.Needs{
			Memory:  diffusion.GramBytes(c.Size) + linalg.EigenBytes(c.Size, e.Dim),
			Seconds: 60 * float64(c.Size) * float64(c.Size) * float64(e.Dim+32) / costPerSecond,
		},
	}, nil
}

type eigenvectors struct {
	Genes workflow.File `in:"genes"`
	Dim   int           `with:"dim"`
}

func (e eigenvectors) Run(job *workflow.Job) error {
	genes, err := networks.ReadGenes(job, e.Genes)
	if err != nil {
		return err
	}
	gram, err := sumParts(job, len(genes))
	if err != nil {
		return err
	}
	values, vectors, err := gram.Embed(job.Parallel, e.Dim)
	if err != nil {
		return err
	}
	result := table.Matrix{RowNames: genes, Values: vectors}
	for k := range e.Dim {
		result.ColNames = append(result.ColNames, fmt.Sprint("d", k+1))
	}
	return errors.Join(
		job.Write("embedding.tsv", func(w io.Writer) error { return result.Write(w, "gene") }),
		job.Write("eigenvalues.tsv", func(out io.Writer) error {
			w := table.NewWriter(out, "dimension", "eigenvalue")
			for k, value := range values {
				w.Text(result.ColNames[k]).Float32(float32(value)).EndRow()
			}
			return w.Flush()
		}),
	)
}
