package embeddings

import (
	"github.com/pollux/pollux/stages/networks"
	"github.com/pollux/pollux/workflow"
)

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
