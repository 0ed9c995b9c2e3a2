package workflow

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pollux/pollux/workflow/internal/syntax"
)

// A check is one entry of checks, with its parameters substituted.
type check struct {
	stage, metric string
	where         selection
	meanOver      []string
	rules         []rule
}

// A rule is one bound of a check.
type rule struct {
	field string // of ruleFields
	// limit is the bound of min and max, and else the margin.
	limit    float64
	relative bool
	point    selection // of above and below
}

var ruleFields = []string{"min", "max", "above", "below", "max_drop", "max_rise"}

func (r rule) needsBaseline() bool { return strings.HasPrefix(r.field, "max_") }

// The metrics that Pollux measures, and that hide a stage's own of the same name.
const secondsMetric, memoryMetric = "seconds", "memory"

func (c check) measures() bool { return c.metric == secondsMetric || c.metric == memoryMetric }

// reads reports whether it needs its stage at these settings: for their own sake, or to compare others with.
func (c check) reads(settings []Setting) bool {
	return c.where.has(settings) || slices.ContainsFunc(c.rules, func(r rule) bool { return r.point.written != nil && c.where.movedTo(r.point).has(settings) })
}

func (d *definition) readChecks(list *syntax.Node) (checks []check) {
	if list != nil && list.Kind != syntax.List && list.Kind != syntax.Null {
		d.Add(list.Pos, "checks must be a list, such as - {metric: predict.max_f1, min: 0.5}")
		return nil
	}
	for _, body := range list.Elements() {
		if body.Kind == syntax.Null || d.mapping(body, "a check", namesOf(checkKeys)...) {
			checks = append(checks, d.readCheck(body))
		}
	}
	return checks
}

// fixed substitutes a check's single value, in which no swept parameter may stand.
func (d *definition) fixed(value *syntax.Node) string {
	s := scope{d, 0, map[string]bool{}}
	substituted := s.substitute(value)
	if len(s.reached) > 0 {
		d.Add(value.Pos, "a check cannot use a swept parameter; pick its values with where")
	}
	return d.text(substituted, "each value of a check")
}

func (d *definition) readCheck(body *syntax.Node) (c check) {
	if body.Get("metric") == nil {
		d.Add(body.Pos, "a check needs a metric, as in metric: predict.max_f1")
		return c
	}
	written := d.fixed(body.Get("metric"))
	for _, name := range d.stageNames() { // which may have dots of their own
		if metric, ok := strings.CutPrefix(written, name+"."); ok && metric != "" && len(name) > len(c.stage) {
			c.stage, c.metric = name, metric
		}
	}
	if c.stage == "" {
		name, _, _ := strings.Cut(written, ".")
		d.Add(body.Get("metric").Pos, "a metric is STAGE.NAME, and %q starts with no stage; %s", written, syntax.Suggest(name, d.stageNames()))
	}
	c.where = d.readSelection(body.Get("where"), "where")
	for _, name := range body.Get("mean_over").Elements() {
		d.text(name, "each name under mean_over")
		for _, axis := range d.axesNamed(name) {
			c.meanOver = append(c.meanOver, d.axes[axis].params...)
		}
	}
	for _, field := range ruleFields {
		r, value := rule{field: field}, body.Get(field)
		if value == nil {
			continue
		}
		if field == "above" || field == "below" {
			r.point = d.readSelection(value, field)
			if r.point.written == nil {
				d.Add(value.Pos, "%s names another point of the sweep, such as {method: mashup}", field)
			}
			value = body.Get("by")
		}
		if value != nil {
			d.readLimit(&r, c.metric, value)
		}
		c.rules = append(c.rules, r)
	}
	if c.rules == nil {
		d.Add(body.Pos, "a check needs one of %s", strings.Join(ruleFields, ", "))
	} else if by := body.Get("by"); by != nil && !slices.ContainsFunc(c.rules, func(r rule) bool { return r.point.written != nil }) {
		d.Add(by.Pos, "by is the margin of above or below")
	}
	return c
}

func (d *definition) readLimit(r *rule, metric string, value *syntax.Node) {
	text := d.fixed(value)
	number := func(text, least string) (float64, error) {
		return parseAs[float64](&syntax.Node{Kind: syntax.Scalar, Text: text}, least)
	}
	var err error
	percent, relative := strings.CutSuffix(text, "%")
	switch _, notPlain := strconv.ParseFloat(text, 64); {
	case relative && (r.field == "min" || r.field == "max"):
		err = fmt.Errorf("is the value itself, and cannot be %s", text)
	case relative:
		r.limit, err = number(percent, "0")
		r.limit, r.relative = r.limit/100, true
	case metric == memoryMetric:
		size, sizeErr := ParseBytes(text)
		r.limit, err = float64(size), sizeErr
	case metric == secondsMetric && notPlain != nil:
		duration, durationErr := ParseDuration(text)
		r.limit, err = duration.Seconds(), durationErr
	case r.needsBaseline():
		r.limit, err = number(text, "0")
	default:
		r.limit, err = number(text, "")
	}
	if err != nil {
		d.Add(value.Pos, "a check's limit %v", err)
	}
}

// measured returns the nodes whose time or memory is checked.
func (g *Graph) measured() map[*node]bool {
	nodes := map[*node]bool{}
	for _, c := range g.checks {
		for _, n := range g.nodes {
			if c.measures() && n.name == c.stage && c.reads(n.sweep) {
				nodes[n] = true
			}
		}
	}
	return nodes
}

// unreadable tells of the checks on metrics that a finished node lacks.
func (g *Graph) unreadable(n *node, e *Entry) (problems []string) {
	for _, c := range g.checks {
		if c.stage != n.name || c.measures() || !c.where.has(n.sweep) {
			continue
		}
		if _, missing := c.read(e); missing != "" {
			problems = append(problems, "a check will fail: "+missing)
		}
	}
	return slices.Compact(problems)
}
