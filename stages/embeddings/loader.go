package embeddings

import (
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/stages/networks"
	"github.com/pollux/pollux/workflow"
)

// A Loader reads networks, one at a time, for a method that joins them.
type Loader struct {
	Job *workflow.Job
	// TakesDirections says that the method keeps arcs as they are.
	TakesDirections  bool
	directed, scaled []string
}

// Load scales a network's weights down to at most 1. Scores out of 1,000 would swamp
// the other networks, and the loops and targets of 1 in the neural methods' losses.
func (l *Loader) Load(entry networks.Entry) (*network.Network, error) {
	net, err := networks.Load(l.Job, entry.File)
	if err != nil {
		return nil, err
	}
	if net.Directed && !l.TakesDirections {
		l.directed = append(l.directed, entry.Name)
	}
	var largest float32
	for _, e := range net.Edges {
		largest = max(largest, e.Weight)
	}
	if largest > 1 {
		l.scaled = append(l.scaled, entry.Name)
		for i := range net.Edges {
			net.Edges[i].Weight /= largest
		}
	}
	return net, nil
}

// Note tells the user which of the networks so far are not used as they are.
func (l *Loader) Note() {
	if l.directed != nil {
		l.Job.Note("this method takes no directions, so each arc counts as an edge in %s", table.Few(l.directed))
	}
	if l.scaled != nil {
		l.Job.Note("weights above 1 were found in %s, so each one's were divided by its largest", table.Few(l.scaled))
	}
}
