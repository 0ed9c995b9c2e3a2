package workflow

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/pollux/pollux/workflow/internal/syntax"
)

// MaxCombinations limits a sweep, and maxInstances the combinations times the stages.
const MaxCombinations, maxInstances = 100_000, 2_000_000

// An axis is one entry of sweep: rows of values for parameters that vary together.
type axis struct {
	label  *syntax.Node
	params []string
	used   bool
	names  []string // the label and the parameters as written, by any of which it is gathered
	rows   []map[string]*syntax.Node
}

func (d *definition) readAxis(label, values *syntax.Node) {
	a := &axis{label: label}
	if values.Kind != syntax.List || len(values.Items) == 0 {
		d.Add(values.Pos, "the sweep over %s needs a list with at least one value, such as [1, 2]", label.Text)
		return
	}
	seen := map[string]bool{}
	for i, item := range values.Items {
		names, items := []*syntax.Node{label}, []*syntax.Node{item}
		if item.Kind == syntax.Map {
			names, items = item.Keys, item.Items
		}
		row := map[string]*syntax.Node{}
		for k, name := range names {
			p := d.param(name.Pos, name.Text)
			if p == nil {
				return
			}
			if row[name.Text] = d.checked(p, items[k]); i == 0 {
				a.params = append(a.params, name.Text)
			}
		}
		if len(row) == 0 || len(row) != len(a.params) || slices.ContainsFunc(a.params, func(name string) bool { return row[name] == nil }) {
			d.Add(item.Pos, "every row of the sweep over %s must set the same parameters: %s", label.Text, strings.Join(a.params, ", "))
			return
		}
		text := describe(a.settings(row))
		if seen[text] {
			d.Add(item.Pos, "the sweep has %s twice; remove one", text)
		}
		seen[text], a.rows = true, append(a.rows, row)
	}
	for _, name := range a.params {
		if other := d.axisOf(name); other >= 0 {
			d.Add(label.Pos, "%s is swept already, under %s", name, d.axes[other].label.Text)
		}
	}
	a.names, d.axes = append([]string{label.Text}, a.params...), append(d.axes, a)
}

func (a *axis) settings(row map[string]*syntax.Node) (settings []Setting) {
	for _, name := range a.params {
		settings = append(settings, Setting{name, row[name].Flat()})
	}
	return settings
}

func (d *definition) axisOf(param string) int {
	return slices.IndexFunc(d.axes, func(a *axis) bool { return slices.Contains(a.params, param) })
}

// axesNamed returns the axes with that label or parameter. One that is declared but not swept has none.
func (d *definition) axesNamed(name *syntax.Node) (axes []int) {
	for at, a := range d.axes {
		if slices.Contains(a.names, name.Text) {
			axes = append(axes, at)
		}
	}
	if axes == nil {
		d.param(name.Pos, name.Text)
	}
	return axes
}

// override applies --set and --sweep.
func (d *definition) override(sets, sweeps []string) {
	parse := func(flag, argument string) (p *param, value *syntax.Node) {
		name, text, ok := strings.Cut(argument, "=")
		value = &syntax.Node{Pos: syntax.Pos{Origin: flag + " " + name}, Kind: syntax.Scalar, Text: text}
		if !ok {
			d.Add(value.Pos, "expected name=value")
			return nil, nil
		}
		return d.param(value.Pos, name), value
	}
	for _, argument := range sweeps {
		if p, value := parse("--sweep", argument); p != nil {
			values := flagList(value.Pos, value.Text)
			if !d.narrow(p, values) {
				d.readAxis(&syntax.Node{Pos: value.Pos, Kind: syntax.Scalar, Text: p.name.Text}, &syntax.Node{Pos: value.Pos, Kind: syntax.List, Items: values})
			}
		}
	}
	for _, argument := range sets {
		if p, value := parse("--set", argument); p != nil {
			if strings.HasPrefix(value.Text, "[") && strings.HasSuffix(value.Text, "]") && p.kind != "string" {
				value = &syntax.Node{Pos: value.Pos, Kind: syntax.List, Items: flagList(value.Pos, value.Text)}
			}
			if slices.ContainsFunc(sweeps, func(sweep string) bool { return strings.HasPrefix(sweep, p.name.Text+"=") }) {
				d.Add(value.Pos, "%s is under --sweep too; give one or the other", p.name.Text)
			}
			p.value = d.checked(p, value)
			d.narrow(p, []*syntax.Node{value})
		}
	}
}

func parenthesised(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}

// narrow limits the sweep over a parameter to some values. If it is the first of
// several that vary together, it keeps just the rows with those values, and returns true.
// Otherwise it takes the parameter out of the sweep.
func (d *definition) narrow(p *param, values []*syntax.Node) bool {
	name, at := p.name.Text, d.axisOf(p.name.Text)
	if at < 0 {
		return false
	}
	a, wanted := d.axes[at], map[string]bool{}
	for _, value := range values {
		wanted[value.Flat()] = true
	}
	rows := slices.DeleteFunc(slices.Clone(a.rows), func(row map[string]*syntax.Node) bool { return !wanted[row[name].Flat()] })
	// Only the first parameter of a row names it: a dim that one row happens to have is still meant for all.
	if len(a.params) > 1 && a.names[1] == name && len(values) > 0 {
		var choices []string
		for _, row := range a.rows {
			choices = append(choices, row[name].Flat())
		}
		for _, value := range values {
			if !slices.Contains(choices, value.Flat()) {
				d.Add(value.Pos, "no row of the sweep over %s has %s %q; %s", a.label.Text, name, value.Flat(), syntax.Suggest(value.Flat(), choices))
				return true
			}
		}
		a.rows = rows
		return true
	}
	if a.params = slices.DeleteFunc(a.params, func(other string) bool { return other == name }); len(a.params) == 0 {
		a.rows = a.rows[:1]
	}
	return false
}

// A point is a combination: a row of each axis, as the digits of a number.
type point int

func (d *definition) combinations() (count int) {
	count = 1
	for _, a := range d.axes {
		count = min(count*len(a.rows), MaxCombinations+1)
	}
	return count
}

// stride is the place value of an axis. The last axis varies fastest.
func (d *definition) stride(axis int) point {
	stride := 1
	for _, a := range d.axes[axis+1:] {
		stride *= len(a.rows)
	}
	return point(stride)
}

func (d *definition) row(at point, axis int) int {
	return int(at/d.stride(axis)) % len(d.axes[axis].rows)
}

// first returns the point that is like at, but in the first row of the given axes.
func (d *definition) first(at point, axes []int) point {
	for _, axis := range axes {
		at -= point(d.row(at, axis)) * d.stride(axis)
	}
	return at
}

// across yields every point that differs from at only on the given axes, where at has their first rows.
func (d *definition) across(at point, axes []int) iter.Seq[point] {
	return func(yield func(point) bool) {
		if len(axes) == 0 {
			yield(at)
			return
		}
		for row := range d.axes[axes[0]].rows {
			for p := range d.across(at+point(row)*d.stride(axes[0]), axes[1:]) {
				if !yield(p) {
					return
				}
			}
		}
	}
}

// A scope substitutes the parameters of one point, and notes which swept ones it met.
type scope struct {
	*definition
	at      point
	reached map[string]bool
}

// settings returns the values of the swept parameters that were reached, in the sweep's order.
func (s scope) settings() (settings []Setting) {
	for i, a := range s.axes {
		for _, name := range a.params {
			if s.reached[name] {
				settings = append(settings, Setting{name, a.rows[s.row(s.at, i)][name].Flat()})
			}
		}
	}
	return settings
}

func (s scope) lookup(pos syntax.Pos, name string) *syntax.Node {
	if axis := s.axisOf(name); axis >= 0 {
		s.reached[name], s.axes[axis].used = true, true
		return s.axes[axis].rows[s.row(s.at, axis)][name]
	}
	p := s.param(pos, name)
	if p == nil {
		return nil
	}
	if p.value == nil {
		s.Add(p.name.Pos, "parameter %s has no value; give it one with --set %[1]s=...%s", name, parenthesised(p.help))
	}
	return p.value
}

var bareReference = regexp.MustCompile(`\$(\w+)`)

var reference = regexp.MustCompile(`^\$\w+$|\$\$\{|\$\{\w+\}`)

// substitute replaces $name and ${name}. It returns nil after a mistake. A value
// that starts with a parameter counts as coming from where that was set.
func (s scope) substitute(value *syntax.Node) *syntax.Node {
	if value == nil || value.IsFlag() || value.Kind != syntax.List && !strings.Contains(value.Text, "$") {
		return value
	}
	result, ok := *value, true
	result.Items = nil
	for _, item := range value.Items {
		switch substituted := s.substitute(item); {
		case substituted == nil:
			return nil
		case strings.HasPrefix(item.Text, "$"): // a parameter's list is spliced in, and its null left out
			result.Items = append(result.Items, substituted.Elements()...)
		default:
			result.Items = append(result.Items, substituted)
		}
	}
	if whole := reference.FindString(value.Text); whole != "" && !strings.Contains(whole, "{") {
		return s.lookup(value.Pos, whole[1:])
	}
	for _, match := range bareReference.FindAllStringSubmatch(value.Text, -1) {
		if slices.ContainsFunc(s.params, func(p *param) bool { return p.name.Text == match[1] }) {
			s.Add(value.Pos, "inside a text, write ${%s} for the parameter", match[1])
			return nil
		}
	}
	result.Text = reference.ReplaceAllStringFunc(value.Text, func(match string) string {
		if match == "$${" {
			return "${"
		}
		part := s.lookup(value.Pos, match[2:len(match)-1])
		if part != nil && part.Kind != syntax.Scalar {
			s.Add(value.Pos, "%s is a list or has no value, so it cannot be part of a text", match)
		}
		if ok = ok && part != nil && part.Kind == syntax.Scalar; !ok {
			return ""
		}
		if result.IsPath = result.IsPath || part.IsPath; part.IsPath && strings.HasPrefix(value.Text, match) {
			result.Pos = part.Pos
		}
		return part.Text
	})
	if !ok {
		return nil
	}
	return &result
}

var unsafeInName = regexp.MustCompile(`[^\w.+\-\[\]]`)

// describe returns method=gemini,seed=1: a folder's name, different for different settings.
func describe(settings []Setting) string {
	parts := make([]string, len(settings))
	for i, s := range settings {
		parts[i] = s.Name + "=" + unsafeInName.ReplaceAllStringFunc(s.Value, func(char string) string { return fmt.Sprintf("%%%X", char) })
	}
	text := strings.Join(parts, ",")
	if len(text) > 200 {
		return fmt.Sprintf("%.180s~%.8x", text, sha256.Sum256([]byte(text)))
	}
	return text
}
