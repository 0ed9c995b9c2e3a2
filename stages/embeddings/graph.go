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

// Mean returns the mean adjacency of a collection's networks.
func (l *Loader) Mean(collection workflow.Input) (*network.Network, error) {
	c, genes, err := networks.OpenWithGenes(l.Job, collection[0])
	if err != nil {
		return nil, err
	}
	directed := slices.ContainsFunc(c.Networks, func(e networks.Entry) bool { return e.Directed })
	defer l.Note()
	return network.Mean(genes, directed, len(c.Networks), func(i int) (*network.Network, error) { return l.Load(c.Networks[i]) })
}

// maxWeightRatio keeps the reciprocal of any gene's share of the weight within float32.
const maxWeightRatio = 1e25

// Graph returns a collection as the one undirected graph that a method for a single network embeds.
func Graph(job *workflow.Job, collection workflow.Input) (*network.Graph, error) {
	net, err := (&Loader{Job: job}).Mean(collection)
	if err != nil {
		return nil, err
	}
	if len(net.Edges) > math.MaxInt32/2 {
		return nil, errors.New("the networks have more than a billion edges between them; raise min_weight in the stage that reads them")
	}
	g := net.Graph()
	if low, high := slices.Min(g.Weights), slices.Max(g.Weights); float64(high)/float64(low) > maxWeightRatio {
		return nil, fmt.Errorf("the weights differ by more than %g times, which is too wide a range; rescale them, or set min_weight in the stage that reads them", maxWeightRatio)
	}
	return g, nil
}
