package embeddings

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/networks"
	"github.com/pollux/pollux/workflow"
)

// Mean returns the mean adjacency of a collection's networks, as they are.
func Mean(job *workflow.Job, collection workflow.Input) (*network.Network, error) {
	return mean(job, collection, func(e networks.Entry) (*network.Network, error) { return networks.Load(job, e.File) })
}

func mean(job *workflow.Job, collection workflow.Input, load func(networks.Entry) (*network.Network, error)) (*network.Network, error) {
	c, genes, err := networks.OpenWithGenes(job, collection[0])
	if err != nil {
		return nil, err
	}
	directed := slices.ContainsFunc(c.Networks, func(e networks.Entry) bool { return e.Directed })
	return network.Mean(genes, directed, len(c.Networks), func(i int) (*network.Network, error) { return load(c.Networks[i]) })
}

// maxWeightRatio keeps the reciprocal of any gene's share of the weight within float32.
const maxWeightRatio = 1e25

// Graph returns a collection as the one undirected graph that a method for a single network embeds.
func Graph(job *workflow.Job, collection workflow.Input) (*network.Graph, error) {
	loader := Loader{Job: job}
	net, err := mean(job, collection, loader.Load)
	if err != nil {
		return nil, err
	}
	if len(net.Edges) > math.MaxInt32/2 {
		return nil, errors.New("the networks have more than a billion edges between them; raise min_weight in the stage that reads them")
	}
	loader.Note()
	g := net.Graph()
	if low, high := slices.Min(g.Weights), slices.Max(g.Weights); float64(high)/float64(low) > maxWeightRatio {
		return nil, fmt.Errorf("the weights differ by more than %g times, which is too wide a range; rescale them, or set min_weight in the stage that reads them", maxWeightRatio)
	}
	return g, nil
}
