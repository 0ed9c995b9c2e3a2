package workflow

import (
	"maps"
	"slices"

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
		a, p := &axis{params: []string{name.Text}}, d.param(name.Pos, name.Text)
		if at := d.axisOf(name.Text); at >= 0 {
			a = d.axes[at]
		} else if p != nil && p.value != nil {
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
