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
	// Seconds is about the time of building it on one core.
	Seconds float64
}

// Measure sizes up a collection's Graph.
func Measure(job *workflow.Job, collection workflow.Input) (GraphSize, error) {
	c, err := networks.Open(job, collection[0])
	return GraphSize{c.Size, min(c.Totals().Edges, c.Size*c.Size/2), LoadSeconds(c)}, err
}

// Bytes is the memory that building the Graph takes.
func (s GraphSize) Bytes() int64 { return 100*int64(s.Genes) + 50*int64(s.Edges) }

// LoadSeconds is about the time of reading a collection into graphs.
func LoadSeconds(c networks.Collection) float64 {
	return float64(c.Totals().Edges)/4e6 + float64(len(c.Networks))/30e3
}
