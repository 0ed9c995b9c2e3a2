package workflow

import (
	"iter"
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
			row[name.Text] = d.checked(p, items[k])
			if i == 0 {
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
