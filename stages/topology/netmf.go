// Package topology has the stages that embed one network from its random walks: NetMF and node2vec.
package topology

import (
	"github.com/pollux/pollux/stages/embeddings"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/netmf"
	"github.com/pollux/pollux/workflow"
)

// NetMF is the stage type embedding.netmf.
var NetMF = &workflow.Type{
	Name: "embedding.netmf", Version: 3, Makes: "embedding", Spec: netMF{},
	Help:    "Embeds the genes by NetMF: the top singular vectors of the matrix that skip-gram on random walks implies.",
	Results: []workflow.Result{embeddings.Result},
}

type netMF struct {
	Networks     workflow.Input `in:"networks" kinds:"networks" help:"a network, or several to take the mean of"`
	Dim          int            `with:"dim" default:"128" min:"1" help:"the number of dimensions"`
	Window       int            `with:"window" default:"10" min:"1" max:"1000" help:"the most steps between two genes of a pair"`
	Negatives    float64        `with:"negatives" default:"1" min:"0.001" help:"a pair counts only if walks bring it together this many times more often than chance"`
	Eigenvectors *int           `with:"eigenvectors" min:"2" help:"approximate the walks from so many eigenvectors, as the paper does with 256; by default they are exact"`
}

func (m netMF) Split(job *workflow.Job) (*workflow.Work, error) {
	size, err := embeddings.Measure(job, m.Networks)
	if err != nil {
		return nil, err
	}
	n := size.Genes
	if err := embeddings.CheckDim(m.Dim, n); err != nil {
		return nil, err
	}
	bytes, seconds := linalg.DominantNeeds(n, m.Dim)
	needs := workflow.Needs{
		Memory:  size.Bytes() + netmf.ExactBytes(n, size.Edges) + linalg.SymmetricBytes(n) + bytes,
		Seconds: size.Seconds + seconds + embeddings.WriteSeconds(n, m.Dim),
	}
	if m.Eigenvectors == nil {
		needs.Seconds += netmf.ExactSeconds(n, size.Edges, m.Window)
	} else {
		rank := min(n, *m.Eigenvectors)
		needs.Memory += linalg.LeadingBytes(n, rank)
		needs.Seconds += linalg.LeadingSeconds(n, rank)
	}
	return &workflow.Work{Step: m, Needs: embeddings.WithCoresForTime(needs)}, nil
}

func (m netMF) Run(job *workflow.Job) error {
	g, err := embeddings.Graph(job, m.Networks)
	if err != nil {
		return err
	}
	var matrix *linalg.Symmetric
	if m.Eigenvectors == nil {
		matrix, err = netmf.NewExact(g, m.Window, m.Negatives).Triangle(job.Parallel)
	} else {
		matrix, err = netmf.Approximate(job.Parallel, g, m.Window, m.Negatives, *m.Eigenvectors)
	}
	if err != nil {
		return err
	}
	job.Progress(0.5)
	vectors, unreached, err := netmf.Embed(job.Parallel, matrix, m.Dim)
	if err != nil {
		return err
	}
	if unreached > 0 {
		job.Note("%d genes have zero vectors: no dimension reaches them, as happens in small pieces of the network; embedding.node2vec embeds those too", unreached)
	}
	return embeddings.Write(job, g.Genes, vectors)
}
