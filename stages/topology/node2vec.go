package topology

import (
	"github.com/pollux/pollux/stages/embeddings"
	"github.com/pollux/pollux/stages/internal/node2vec"
	"github.com/pollux/pollux/workflow"
)

// Node2vec is the stage type embedding.node2vec.
var Node2vec = &workflow.Type{
	Name: "embedding.node2vec", Version: 4, Makes: "embedding", Spec: walkEmbedding{},
	Help:    "Embeds the genes by skip-gram on random walks: node2vec, or node2vec+ where edges differ in weight.",
	Results: []workflow.Result{embeddings.Result},
}

type walkEmbedding struct {
	Networks  workflow.Input `in:"networks" kinds:"networks" help:"a network, or several to take the mean of"`
	Dim       int            `with:"dim" default:"128" min:"1" max:"4096" help:"the number of dimensions"`
	P         float64        `with:"p" default:"1" min:"0.0001" max:"10000" help:"divides the chance of stepping back"`
	Q         float64        `with:"q" default:"1" min:"0.0001" max:"10000" help:"divides the chance of stepping away from the last gene's neighbours"`
	Plus      bool           `with:"plus" default:"true" help:"node2vec+: a light edge makes only a partial neighbour. It matters only with weights, and q other than 1"`
	Gamma     float64        `with:"gamma" default:"0" min:"-10" max:"10" help:"for plus, an edge is light below its gene's mean weight plus this many standard deviations"`
	Walks     int            `with:"walks" default:"10" min:"1" max:"1000" help:"the number of walks from each gene"`
	Length    int            `with:"length" default:"80" min:"2" max:"10000" help:"the number of genes in a walk"`
	Window    int            `with:"window" default:"10" min:"1" max:"100" help:"the most steps between two genes of a pair"`
	Negatives int            `with:"negatives" default:"5" min:"1" max:"100" help:"the number of random genes set against each pair"`
	Subsample float64        `with:"subsample" default:"0.001" min:"0" max:"1" help:"thin the genes with more than about this share of all steps; 0 keeps all"`
	Rate      float64        `with:"rate" default:"0.025" min:"0.0001" max:"1" help:"the first learning rate, which falls evenly to 0.0001"`
	Epochs    int            `with:"epochs" default:"1" min:"1" max:"1000" help:"the number of passes over the walks"`
	Centre    bool           `with:"centre" default:"true" help:"subtract the mean vector, which otherwise inflates every cosine"`
	Seed      int            `with:"seed" default:"1" min:"0" help:"the random seed"`
}

func (w walkEmbedding) model() node2vec.SkipGram {
	return node2vec.SkipGram{Dim: w.Dim, Window: w.Window, Negatives: w.Negatives, Epochs: w.Epochs, Seed: w.Seed, Rate: w.Rate, Subsample: w.Subsample}
}

func (w walkEmbedding) Split(job *workflow.Job) (*workflow.Work, error) {
	size, err := embeddings.Measure(job, w.Networks)
	return &workflow.Work{Step: w, Needs: embeddings.WithCoresForTime(workflow.Needs{
		Memory:  size.Bytes() + w.model().Bytes(size.Genes, w.Walks*w.Length),
		Seconds: size.Seconds + w.model().Seconds(size.Genes, w.Walks*w.Length) + embeddings.WriteSeconds(size.Genes, w.Dim),
	})}, err
}

func (w walkEmbedding) Run(job *workflow.Job) error {
	g, err := embeddings.Graph(job, w.Networks)
	if err != nil {
		return err
	}
	walks, err := node2vec.Walk(job.Parallel, g, node2vec.Bias{P: w.P, Q: w.Q, Plus: w.Plus, Gamma: w.Gamma}, w.Walks, w.Length, w.Seed)
	if err != nil {
		return err
	}
	vectors, err := w.model().Train(job.Parallel, walks, job.Progress)
	if err != nil {
		return err
	}
	if w.Centre {
		vectors, _ = vectors.Centred()
	}
	return embeddings.Write(job, g.Genes, vectors)
}
