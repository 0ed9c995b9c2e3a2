package gemini

import (
	"errors"
	"fmt"
	"io"

	"github.com/pollux/pollux/stages/devices"
	"github.com/pollux/pollux/stages/embeddings"
	"github.com/pollux/pollux/stages/internal/diffusion"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/stages/networks"
	"github.com/pollux/pollux/workflow"
)

// Embedding is the stage type embedding.
var Embedding = &workflow.Type{
	Name: "embedding", Version: 3, Makes: "embedding", Spec: embedding{}, GPU: true,
	Help: "Embeds the genes by the top eigenvectors of the summed Gram matrices of the log diffusion: Mashup after rwr, Gemini after mixup.",
	Results: []workflow.Result{
		embeddings.Result,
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
	return eigenWork(job, eigenvectors{c.Genes, e.Dim}, c.Size, e.Dim, gramWork(job, c, w))
}

func eigenWork(job *workflow.Job, step workflow.Step, genes, dim int, gram *workflow.Work) (*workflow.Work, error) {
	if err := embeddings.CheckDim(dim, genes); err != nil {
		return nil, err
	}
	needs := embeddings.WithCores(workflow.Needs{
		Memory:  diffusion.GramBytes(genes) + linalg.EigenBytes(genes, dim),
		Disk:    12 * int64(genes) * int64(dim),
		Seconds: linalg.EigenSeconds(genes, dim),
	})
	if bytes, seconds := linalg.WideEigenNeeds(genes, dim); bytes > 0 {
		needs = devices.OnGPU(job, needs, bytes, seconds)
	}
	return &workflow.Work{Step: step, Parts: []*workflow.Work{gram}, Needs: needs}, nil
}

type eigenvectors struct {
	Genes workflow.File `in:"genes"`
	Dim   int           `with:"dim"`
}

func (e eigenvectors) Run(job *workflow.Job) error {
	return writeEmbedding(job, e.Genes, func(dev linalg.Device, n int) ([]float64, linalg.Matrix, error) {
		gram := diffusion.NewGram(n)
		if err := readGram(job, gram.Read); err != nil {
			return nil, linalg.Matrix{}, err
		}
		return gram.Embed(dev, e.Dim)
	})
}

func readGram(job *workflow.Job, read func(io.Reader) error) error {
	return job.Read(job.Parts[0].File(gramFile), func(_ string, r io.Reader) error { return read(r) })
}

func writeEmbedding(job *workflow.Job, geneFile workflow.File, embed func(dev linalg.Device, genes int) ([]float64, linalg.Matrix, error)) error {
	genes, err := networks.ReadGenes(job, geneFile)
	if err != nil {
		return err
	}
	var values []float64
	vectors, err := devices.Compute(job, func(dev linalg.Device) (vectors linalg.Matrix, err error) {
		values, vectors, err = embed(dev, len(genes))
		return vectors, err
	})
	if err != nil {
		return err
	}
	return errors.Join(
		embeddings.Write(job, genes, vectors),
		job.Write("eigenvalues.tsv", func(out io.Writer) error {
			w := table.NewWriter(out, "dimension", "eigenvalue")
			for k, value := range values {
				w.Text(fmt.Sprint("d", k+1)).Float32(float32(value)).EndRow()
			}
			return w.Flush()
		}),
	)
}
