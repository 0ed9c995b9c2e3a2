package gemini

import (
	"github.com/pollux/pollux/stages/embeddings"
	"github.com/pollux/pollux/stages/internal/diffusion"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/networks"
	"github.com/pollux/pollux/workflow"
)

// Average is the stage type embedding.average.
var Average = &workflow.Type{
	Name: "embedding.average", Version: 2, Makes: "embedding", Spec: average{},
	Help:    "Embeds the genes from the networks' mean adjacency, by its PCA, its truncated SVD, or Mashup: the Gemini paper's baselines.",
	Results: Embedding.Results,
	Steps:   map[string]workflow.Step{"gram": meanGram{}, "eigenvectors": eigenvectors{}, "components": components{}},
}

type average struct {
	Networks workflow.Input `in:"networks" kinds:"networks" help:"the networks"`
	Method   string         `with:"method" default:"mashup" oneof:"mashup,svd,pca" help:"how to decompose the mean"`
	Dim      int            `with:"dim" default:"200" min:"1" help:"the number of dimensions"`
	Restart  float64        `with:"restart" default:"0.5" min:"0.01" max:"0.99" help:"for mashup, the walk's restart probability"`
}

func (a average) Split(job *workflow.Job) (*workflow.Work, error) {
	c, err := networks.Open(job, a.Networks[0])
	if err != nil {
		return nil, err
	}
	n := float64(c.Size)
	edges := min(c.Totals().Edges, c.Size*c.Size)
	gram := &workflow.Work{Step: meanGram{a.Networks, a.Method, a.Restart}, Needs: embeddings.WithCores(workflow.Needs{
		Memory: diffusion.GramBytes(c.Size) + diffusion.AddBytes(c.Size) + diffusion.WalkBytes(c.Size, edges),
		Disk:   diffusion.GramBytes(c.Size), Seconds: (n*n*n*5/9 + float64(walkCost(networks.Entry{Genes: c.Size, Edges: edges}))) / costPerSecond,
	})}
	if a.Method == "mashup" {
		return eigenWork(eigenvectors{c.Genes, a.Dim}, c.Size, a.Dim, gram)
	}
	return eigenWork(components{c.Genes, a.Dim}, c.Size, a.Dim, gram)
}

type meanGram struct {
	Networks workflow.Input `in:"networks"`
	Method   string         `with:"method"`
	Restart  float64        `with:"restart"`
}

func (m meanGram) Run(job *workflow.Job) error {
	net, err := embeddings.Mean(job, m.Networks)
	if err != nil {
		return err
	}
	if m.Method != "mashup" {
		gram, err := diffusion.AdjacencyGram(job.Parallel, net, m.Method == "pca")
		if err != nil {
			return err
		}
		return job.Write(gramFile, gram.Write)
	}
	walk, err := diffusion.NewWalk(job.Parallel, net, len(net.Genes), m.Restart)
	if err != nil {
		return err
	}
	gram := diffusion.NewGram(len(net.Genes))
	if err := gram.Add(job.Parallel, diffusion.Part{Walk: walk, Positions: net.Positions(net.Genes), Share: 1}); err != nil {
		return err
	}
	return job.Write(gramFile, gram.Write)
}

type components eigenvectors

func (c components) Run(job *workflow.Job) error {
	return writeEmbedding(job, c.Genes, func(n int) ([]float64, linalg.Matrix, error) {
		gram := linalg.NewSymmetric(n)
		if err := readGram(job, gram.Read); err != nil {
			return nil, linalg.Matrix{}, err
		}
		return diffusion.Components(job.Parallel, gram, c.Dim)
	})
}
