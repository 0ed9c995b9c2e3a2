package workflow

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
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

// A compiler makes each stage's node at each point, depth first.
type compiler struct {
	*definition
	types  Catalogue
	folder string
	graph  *Graph
	made   map[instance]*node // nil for one with a mistake
	byID   map[string]*node
	open   map[*stageDef]bool
	trail  []string // the open stages, in order
	paths  map[string]*pathInput
}

type instance struct {
	def *stageDef
	at  point
}

// Compile checks a request completely. Its error lists the mistakes, each with its place and likely fix.
func Compile(request Request, types Catalogue) (*Graph, error) {
	d := &definition{Problems: syntax.Problems{Source: request.Source}, byName: map[string]*stageDef{}}
	var checks []check
	if request.Type != "" {
		typ := types.Find(request.Type)
		if typ == nil {
			return nil, fmt.Errorf("unknown stage type %q; %s", request.Type, syntax.Suggest(request.Type, types.Names()))
		}
		d.readSingle(typ, request.Set)
	} else if root := syntax.Parse(request.File, &d.Problems); root != nil {
		d.name = strings.TrimSuffix(filepath.Base(request.File), filepath.Ext(request.File))
		if d.read(root); d.Err() == nil {
			d.override(request.Set, request.Sweep)
		}
		if d.Err() == nil {
			checks = d.readChecks(root.Get("checks"))
		}
	}
	if count := d.combinations(); count > MaxCombinations || count*len(d.stages) > maxInstances {
		pos := d.stages[0].name.Pos
		if len(d.axes) > 0 {
			pos = d.axes[0].label.Pos
		}
		d.Add(pos, "the sweep is too large: the limits are %d combinations, and %d for combinations times stages; run it in parts", MaxCombinations, maxInstances)
	}
	if err := d.Err(); err != nil {
		return nil, err
	}
	c := &compiler{
		definition: d, types: types, folder: request.Folder, graph: &Graph{Name: d.name, Request: request, checks: checks},
		made: map[instance]*node{}, byID: map[string]*node{}, open: map[*stageDef]bool{}, paths: map[string]*pathInput{},
	}
	for _, p := range d.params {
		if d.axisOf(p.name.Text) < 0 && p.value != nil && p.value.Kind != syntax.Null {
			c.graph.params = append(c.graph.params, Setting{p.name.Text, p.value.Flat()})
		}
	}
	for _, def := range c.requested(request.Stages) {
		for at := point(0); int(at) < d.combinations() && !d.Full(); at++ {
			c.instantiate(def, at)
		}
	}
	for _, a := range d.axes {
		if len(a.rows) > 1 && !a.used && d.Err() == nil && len(request.Stages) == 0 {
			d.Add(a.label.Pos, "the sweep over %s reaches no stage; use it in one as $%s", a.label.Text, a.params[0])
		}
	}
	if len(c.graph.nodes) == 0 && d.Err() == nil {
		d.Add(d.stages[0].name.Pos, "every stage is lazy, so none would run")
	}
	if err := d.Err(); err != nil {
		return nil, err
	}
	return c.graph, c.graph.limitTo(request.Stages)
}

// requested returns the named stages, or all but the lazy ones that no check reads. The others' parameters need no values.
func (c *compiler) requested(ids []string) (defs []*stageDef) {
	for _, id := range ids {
		name, _, _ := strings.Cut(id, "/")
		if c.byName[name] == nil {
			c.Add(syntax.Pos{Origin: c.graph.Request.File}, "there is no stage %q; %s", name, syntax.Suggest(name, c.stageNames()))
			return nil
		}
		defs = append(defs, c.byName[name])
	}
	if len(ids) == 0 {
		defs = slices.DeleteFunc(slices.Clone(c.stages), func(def *stageDef) bool {
			return def.lazy && !slices.ContainsFunc(c.graph.checks, func(c check) bool { return c.stage == def.name.Text })
		})
	}
	return defs
}

func (d *definition) stageNames() (names []string) {
	for _, s := range d.stages {
		names = append(names, s.name.Text)
	}
	return names
}

// instantiate returns the node that serves a stage at a point, or nil after a mistake.
func (c *compiler) instantiate(def *stageDef, at point) *node {
	gathered := c.gathered(def)
	key := instance{def, c.first(at, gathered)}
	if n, done := c.made[key]; done {
		return n
	}
	c.open[def], c.trail = true, append(c.trail, def.name.Text)
	b := builder{compiler: c, def: def, gathered: gathered, scope: scope{c.definition, key.at, map[string]bool{}}}
	n := b.build()
	c.open[def], c.trail = false, c.trail[:len(c.trail)-1]
	if n != nil {
		n.sweep, n.id = b.scope.settings(), n.name
		if len(n.sweep) > 0 {
			n.id += "/" + describe(n.sweep)
		}
		if c.byID[n.id] == nil {
			n.index, c.byID[n.id], c.graph.nodes = len(c.graph.nodes), n, append(c.graph.nodes, n)
		}
		n = c.byID[n.id]
	}
	c.made[key] = n
	return n
}

// gathered returns the axes that a stage takes all at once, ascending.
func (c *compiler) gathered(def *stageDef) (axes []int) {
	for _, name := range def.body.Get("gather").Elements() {
		axes = append(axes, c.axesNamed(name)...)
	}
	slices.Sort(axes)
	return slices.Compact(axes)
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
	needed, err := g.pick(names)
	if len(needed) == 0 {
		return err
	}
	for _, n := range slices.Backward(g.nodes) {
		for _, up := range n.upstream() {
			needed[up] = needed[up] || needed[n]
		}
	}
	g.nodes = slices.DeleteFunc(g.nodes, func(n *node) bool { return !needed[n] })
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
		if o.Combinations++; o.Combinations == 1 {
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
