package workflow

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/pollux/pollux/workflow/internal/syntax"
)

// A Graph is a checked workflow, with a node for each stage and combination that reaches it.
type Graph struct {
	Name    string
	Request Request
	nodes   []*node // each after those that it reads
	params  []Setting
	checks  []check
}

type node struct {
	index int
	name  string
	sweep []Setting
	// id is the name, and after a slash any settings: also the folder of its results.
	id       string
	typ      *Type
	spec     any // with its parameters, but not its inputs
	inputs   []binding
	export   bool
	retries  int
	needs    Needs // what the workflow sets, over the type's estimates
	gpus     int
	deadline time.Duration
}

// A binding is an input and where it comes from.
type binding struct {
	Field
	sources []source
	// several is set for a list and for a gathered input, even with one member.
	several bool
	// implied is set if it was not given, and is taken from beside another if it is there.
	implied bool
	pinned  []Setting // for a Trace
}

// A source is a node, one file of a node, or the user's files.
type source struct {
	node  *node
	file  string
	path  *pathInput
	sweep []Setting // the gathered settings
}

// paths returns the user's files that n reads.
func (n *node) paths() (paths []*pathInput) {
	for _, b := range n.inputs {
		for _, s := range b.sources {
			if s.path != nil {
				paths = append(paths, s.path)
			}
		}
	}
	return paths
}

func (n *node) volatile() bool {
	v, ok := n.spec.(Volatile)
	return ok && v.Volatile()
}

// device is where the node's stage computes in a run that has chosen one.
func (n *node) device(chosen Device) Device {
	if n.typ.GPU {
		return chosen
	}
	return CPU
}

// withUpstream returns, in the graph's order, the nodes that are wanted and all that they need.
func (g *Graph) withUpstream(wanted func(*node) bool) (nodes []*node) {
	needed := map[*node]bool{}
	for _, n := range slices.Backward(g.nodes) {
		if needed[n] || wanted(n) {
			nodes = append(nodes, n)
			for _, up := range n.upstream() {
				needed[up] = true
			}
		}
	}
	slices.Reverse(nodes)
	return nodes
}

// upstream returns the nodes that n reads, some perhaps twice.
func (n *node) upstream() (nodes []*node) {
	for _, b := range n.inputs {
		for _, s := range b.sources {
			if s.node != nil {
				nodes = append(nodes, s.node)
			}
		}
	}
	return nodes
}

// Stages returns the names of the stages, each after those that it reads.
func (g *Graph) Stages() (names []string) {
	seen := map[string]bool{}
	for _, n := range g.nodes {
		if !seen[n.name] {
			seen[n.name], names = true, append(names, n.name)
		}
	}
	return names
}

// pick marks the nodes with the given names or ids.
func (g *Graph) pick(names []string) (map[*node]bool, error) {
	picked := map[*node]bool{}
	for _, name := range names {
		found := false
		for _, n := range g.nodes {
			if n.name == name || n.id == name {
				picked[n], found = true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("the run has no stage %q; %s", name, syntax.Suggest(name, g.Stages()))
		}
	}
	return picked, nil
}

func (g *Graph) limitTo(names []string) error {
	picked, err := g.pick(names)
	if len(picked) == 0 {
		return err
	}
	g.nodes = g.withUpstream(func(n *node) bool { return picked[n] })
	for i, n := range g.nodes {
		n.index = i
	}
	return nil
}

// An Outline is a stage with all its combinations taken together.
type Outline struct {
	Name, Uses   string
	Combinations int
	// Reads names the stages that it reads.
	Reads []string
}

// Outline returns the stages, in the order of Stages.
func (g *Graph) Outline() (stages []*Outline) {
	byName, seen := map[string]*Outline{}, map[[2]string]bool{}
	for _, n := range g.nodes {
		o := cmp.Or(byName[n.name], &Outline{Name: n.name, Uses: n.typ.Name})
		o.Combinations++
		if o.Combinations == 1 {
			byName[n.name], stages = o, append(stages, o)
		}
		for _, up := range n.upstream() {
			if edge := [2]string{up.name, n.name}; !seen[edge] {
				seen[edge], o.Reads = true, append(o.Reads, up.name)
			}
		}
	}
	return stages
}
