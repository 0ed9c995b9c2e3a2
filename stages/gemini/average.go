package gemini

import (
	"io"

	"github.com/pollux/pollux/stages/devices"
	"github.com/pollux/pollux/stages/embeddings"
	"github.com/pollux/pollux/stages/internal/diffusion"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/networks"
	"github.com/pollux/pollux/workflow"
)

// Average is the stage type embedding.average.
var Average = &workflow.Type{
	Name: "embedding.average", Version: 4, Makes: "embedding", Spec: average{}, GPU: true,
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
	price, mean := pricesFor(job), networks.Entry{Genes: c.Size, Edges: min(c.Totals().Edges, c.Size*c.Size)}
	needs := embeddings.WithCores(workflow.Needs{
		Memory: diffusion.GramBytes(c.Size) + diffusion.AddBytes(c.Size) + price.walkBytes(mean),
		Disk:   diffusion.GramBytes(c.Size), Seconds: (price.walk(mean) + price.gram(c.Size, c.Size)).seconds(),
	})
	gram := &workflow.Work{Step: meanGram{a.Networks, a.Method, a.Restart}, Needs: devices.OnGPU(job, needs, sumOnGPUBytes(c.Size, 1, c.Size), needs.Seconds)}
	if a.Method == "mashup" {
		return eigenWork(job, eigenvectors{c.Genes, a.Dim}, c.Size, a.Dim, gram)
	}
	return eigenWork(job, components{c.Genes, a.Dim}, c.Size, a.Dim, gram)
}

type meanGram struct {
	Networks workflow.Input `in:"networks"`
	Method   string         `with:"method"`
	Restart  float64        `with:"restart"`
}

func (m meanGram) Run(job *workflow.Job) error {
	net, err := (&embeddings.Loader{Job: job, TakesDirections: true}).Mean(m.Networks)
	if err != nil {
		return err
	}
	write, err := devices.Compute(job, func(dev linalg.Device) (func(io.Writer) error, error) { return m.compute(dev, net) })
	if err != nil {
		return err
	}
	return job.Write(gramFile, write)
}

func (m meanGram) compute(dev linalg.Device, net *network.Network) (write func(io.Writer) error, err error) {
	if m.Method != "mashup" {
		gram, err := diffusion.AdjacencyGram(dev, net, m.Method == "pca")
		return gram.Write, err
	}
	walk, err := diffusion.NewWalk(dev, net, len(net.Genes), m.Restart)
	if err != nil {
		return nil, err
	}
	total := diffusion.NewSum(dev, len(net.Genes))
	err = total.Add(diffusion.Part{Walk: walk, Positions: linalg.Span(len(net.Genes)), Share: 1})
	return total.Finish().Write, err
}

type components eigenvectors

func (c components) Run(job *workflow.Job) error {
	return writeEmbedding(job, c.Genes, func(dev linalg.Device, n int) ([]float64, linalg.Matrix, error) {
		gram := linalg.NewSymmetric(n)
		if err := readGram(job, gram.Read); err != nil {
			return nil, linalg.Matrix{}, err
		}
		return diffusion.Components(dev, gram, c.Dim)
	})
}
