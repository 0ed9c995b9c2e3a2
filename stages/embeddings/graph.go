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
func Mean(job *workflow.Job, collection workflow.Input) (*network.Network, error) {
	c, genes, err := networks.OpenWithGenes(job, collection[0])
	if err != nil {
		return nil, err
	}
	directed := slices.ContainsFunc(c.Networks, func(e networks.Entry) bool { return e.Directed })
	return network.Mean(genes, directed, len(c.Networks), func(i int) (*network.Network, error) { return networks.Load(job, c.Networks[i].File) })
}

// maxWeightRatio keeps the reciprocal of any gene's share of the weight within float32.
const maxWeightRatio = 1e25

// Graph returns a collection as the one undirected graph that a method for a single network embeds.
func Graph(job *workflow.Job, collection workflow.Input) (*network.Graph, error) {
	net, err := Mean(job, collection)
	if err != nil {
		return nil, err
	}
	if len(net.Edges) > math.MaxInt32/2 {
		return nil, errors.New("the networks have more than a billion edges between them; raise min_weight in the stage that reads them")
	}
	if net.Directed {
		job.Note("this method takes no directions, so each arc counts as an edge")
	}
	g := net.Graph()
	if low, high := slices.Min(g.Weights), slices.Max(g.Weights); float64(high)/float64(low) > maxWeightRatio {
		return nil, fmt.Errorf("the weights run from %g to %g, which is too wide a range; rescale them, or set min_weight in the stage that reads them", low, high)
	}
	return g, nil
}

// A GraphSize is for a Split that must estimate before the graph is built.
type GraphSize struct {
	Genes int
	// Edges is an upper bound: networks may share edges.
	Edges int
	// Listed counts the edges of all the networks.
	Listed int
}

// Measure sizes up a collection's Graph.
func Measure(job *workflow.Job, collection workflow.Input) (GraphSize, error) {
	c, err := networks.Open(job, collection[0])
	return GraphSize{c.Size, min(c.Totals().Edges, c.Size*c.Size/2), c.Totals().Edges}, err
}

// Bytes is the memory that building the Graph takes.
func (s GraphSize) Bytes() int64 { return 100*int64(s.Genes) + 40*int64(s.Edges) }

// Seconds is about its time on one core.
func (s GraphSize) Seconds() float64 { return LoadSeconds(s.Listed) }

// LoadSeconds is about the time of reading so many edges into graphs.
func LoadSeconds(edges int) float64 { return float64(edges) / 8e6 }
