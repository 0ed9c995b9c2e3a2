package workflow

import (
	"maps"
	"slices"
	"strconv"

	"github.com/pollux/pollux/workflow/internal/syntax"
)

// A selection is some points of a sweep, named by their parameters' values.
type selection struct {
	written []Setting
	// rows has, for each axis that is named, its rows with those values. A parameter that is not swept is an axis of one row.
	rows map[string][][]Setting
	// params are those of the named axes.
	params []string
}

func (d *definition) readSelection(mapping *syntax.Node, what string) (s selection) {
	if !d.mapping(mapping, what) {
		return s
	}
	for i, name := range mapping.Keys {
		s.written = append(s.written, Setting{name.Text, d.fixed(mapping.Items[i])})
	}
	s.rows = map[string][][]Setting{}
	for _, name := range mapping.Keys {
		a, p := &axis{}, d.param(name.Pos, name.Text)
		if at := d.axisOf(name.Text); at >= 0 {
			a = d.axes[at]
		} else if a.params = []string{name.Text}; p != nil && p.value != nil {
			a.rows = []map[string]*syntax.Node{{name.Text: p.value}}
		}
		var rows [][]Setting
		for _, row := range a.rows {
			if agrees(a.settings(row), s.written) {
				rows = append(rows, a.settings(row))
			}
		}
		s.rows[a.params[0]], s.params = rows, append(s.params, a.params...)
	}
	return s
}

// has reports whether a stage with these settings serves one of the points.
func (s selection) has(settings []Setting) bool {
	for _, rows := range s.rows {
		if !slices.ContainsFunc(rows, func(row []Setting) bool { return agrees(settings, row) }) {
			return false
		}
	}
	return true
}

func (s selection) covers(param string) bool { return slices.Contains(s.params, param) }

// movedTo returns the selection with the other's rows on the axes that the other names.
func (s selection) movedTo(other selection) selection {
	moved := selection{rows: map[string][][]Setting{}}
	maps.Copy(moved.rows, s.rows)
	maps.Copy(moved.rows, other.rows)
	return moved
}

// agrees reports whether the settings have the wanted values, where they have any.
func agrees(settings, wanted []Setting) bool {
	return !slices.ContainsFunc(wanted, func(w Setting) bool {
		return slices.ContainsFunc(settings, func(s Setting) bool { return s.Name == w.Name && !sameValue(s.Value, w.Value) })
	})
}

func sameValue(a, b string) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return a == b || errX == nil && errY == nil && x == y
}

func has(settings []Setting, name string) bool {
	return slices.ContainsFunc(settings, func(s Setting) bool { return s.Name == name })
}
