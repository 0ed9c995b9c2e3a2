package workflow

import (
	"slices"
	"strings"

	"github.com/pollux/pollux/workflow/internal/syntax"
)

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
	d, err := readRequest(request, types)
	if err != nil {
		return nil, err
	}
	c := &compiler{
		definition: d, types: types, folder: request.Folder, graph: &Graph{Name: d.name, Request: request, checks: d.checks},
		made: map[instance]*node{}, byID: map[string]*node{}, open: map[*stageDef]bool{}, paths: map[string]*pathInput{},
	}
	for _, p := range d.params {
		if d.axisOf(p.name.Text) < 0 && p.value != nil && p.value.Kind != syntax.Null {
			c.graph.params = append(c.graph.params, Setting{p.name.Text, p.value.Flat()})
		}
	}
	var unmatched *stageDef // a lazy stage that its checks read nowhere
	for _, def := range c.requested(request.Stages) {
		isRead := false
		for at := point(0); int(at) < d.combinations() && !d.Full(); at++ {
			if !def.lazy || len(request.Stages) > 0 || c.isChecked(def, at) {
				c.instantiate(def, at)
				isRead = true
			}
		}
		if !isRead {
			unmatched = def
		}
	}
	isIdle := func(a *axis) bool { return len(a.rows) > 1 && !a.used }
	if unmatched != nil && d.Err() == nil && (len(c.graph.nodes) == 0 || slices.ContainsFunc(d.axes, isIdle)) {
		d.Add(unmatched.name.Pos, "the check of the lazy stage %s matches no combination of this run; sweep the values under its where", unmatched.name.Text)
	}
	for _, a := range d.axes {
		if isIdle(a) && d.Err() == nil && len(request.Stages) == 0 {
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

// isChecked reports whether a check reads a stage at a point.
func (c *compiler) isChecked(def *stageDef, at point) bool {
	var settings []Setting
	for i, a := range c.axes {
		settings = append(settings, a.settings(a.rows[c.row(at, i)])...)
	}
	return slices.ContainsFunc(c.checks, func(c check) bool { return c.stage == def.name.Text && c.reads(settings) })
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
			return def.lazy && !slices.ContainsFunc(c.checks, func(c check) bool { return c.stage == def.name.Text })
		})
	}
	return defs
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
