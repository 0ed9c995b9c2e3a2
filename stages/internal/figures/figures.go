// Package figures makes the papers' figures from plain data, and the page that shows them.
package figures

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/chart"
	"github.com/pollux/pollux/stages/internal/geometry"
	"github.com/pollux/pollux/stages/internal/table"
)

// A Figure is a chart, what a reader needs to know about it, and the table that it was drawn from.
type Figure struct {
	// Name is that of its files. It holds nothing of the user's.
	Name           string
	Title, Caption string
	SVG            []byte
	header         []string
	rows           func(w *table.Writer)
}

// WriteTable writes the figure's data.
func (f Figure) WriteTable(out io.Writer) error {
	w := table.NewWriter(out, f.header...)
	f.rows(w)
	return w.Flush()
}

// maxClasses is about as many keys as a reader can look up.
const maxClasses = 20

// classes gives the commonest classes a style each. The rest, and the class "", share the Muted one.
type classes struct {
	keys  []chart.Key
	style map[string]chart.Style
}

func classify(all []string, unclassed string) classes {
	counts := map[string]int{}
	for _, class := range all {
		counts[class]++
	}
	_, anyUnclassed := counts[""]
	delete(counts, "")
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	c := classes{style: map[string]chart.Style{}}
	if len(names) > maxClasses {
		more := fmt.Sprintf("%d others", len(names)-maxClasses)
		names = names[:maxClasses]
		if anyUnclassed {
			more += ", or " + unclassed
		}
		c.keys = []chart.Key{{Name: more, Style: chart.Muted}}
	} else if anyUnclassed && len(names) > 0 {
		c.keys = []chart.Key{{Name: unclassed, Style: chart.Muted}}
	}
	for i, name := range names {
		c.style[name], c.keys = chart.Style(i), append(c.keys, chart.Key{Name: name, Style: chart.Style(i)})
	}
	return c
}

func (c classes) styleOf(class string) chart.Style {
	if style, ok := c.style[class]; ok {
		return style
	} else if c.keys == nil {
		return 0
	}
	return chart.Muted
}

// maxLabels is the most points that are named on a scatter plot.
const maxLabels = 30

// scatter makes a series for each key, so the commonest lie underneath.
func (c classes) scatter(points []geometry.Point, class, names []string) (all []chart.Series) {
	keys := c.keys
	if keys == nil {
		keys = []chart.Key{{}}
	}
	for _, key := range keys {
		s := chart.Series{Key: key}
		for i, p := range points {
			if point := (chart.Point{X: p[0], Y: p[1]}); c.styleOf(class[i]) == key.Style {
				if len(points) <= maxLabels {
					point.Label = names[i]
				}
				s.Points = append(s.Points, point)
			}
		}
		if s.Points != nil {
			all = append(all, s)
		}
	}
	return all
}

func plane(x, y string, series []chart.Series) []byte {
	return chart.XY{X: x, Panels: []chart.Panel{{Y: y, Series: series}}}.SVG()
}

// lookUp returns each name's value, or "".
func lookUp(values map[string]string, names []string) []string {
	found := make([]string, len(names))
	for i, name := range names {
		found[i] = values[name]
	}
	return found
}

// Descriptions say what sets are, by their names.
type Descriptions map[string]string

func (d Descriptions) label(set string) string {
	if text := d[set]; text != set && !table.IsMissing(text) && text != "na" && !strings.HasPrefix(text, "http") {
		return set + " " + text
	}
	return set
}
