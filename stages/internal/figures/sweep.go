package figures

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pollux/pollux/stages/internal/chart"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/stages/internal/tidy"
)

// maxLines is the most lines in a panel before they are dealt into facets unasked.
const maxLines = 7

// numbers parses all the values, or returns nil.
func numbers(values []string) (parsed []float64) {
	for _, text := range values {
		v, err := strconv.ParseFloat(text, 64)
		if err != nil || !table.IsNumber(text) {
			return nil
		}
		parsed = append(parsed, v)
	}
	return parsed
}

// chooseX prefers the numeric setting with the most values. A text one will do if the user asks for facets.
func (s Study) chooseX() (x string) {
	free, most := without(s.varying(), s.Colour, s.Facet), 0
	for _, name := range free {
		if count := len(numbers(s.values(name))); count > most {
			x, most = name, count
		}
	}
	if x == "" && s.Facet != "" {
		return append(free, cmp.Or(s.Colour, tidy.Stage))[0]
	}
	return x
}

func without(names []string, dropped ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(dropped, name) })
}

// lines returns the distinct labels that some settings give the groups.
func (s Study) lines(settings []string) (labels []string) {
	for _, g := range s.groups {
		if name := label(g.Settings, settings); !slices.Contains(labels, name) {
			labels = append(labels, name)
		}
	}
	return labels
}

// xAxis places a setting's values: text in a row, and numbers on a linear scale or, if they are spread like powers, a logarithmic one.
func xAxis(name string, values []string) (c chart.XY, places []float64) {
	c = chart.XY{X: name, Lines: true}
	if places = numbers(values); places == nil {
		for i, value := range values {
			places, c.Ticks = append(places, float64(i)), append(c.Ticks, chart.Tick{Value: float64(i), Label: value})
		}
		c.Lines = false
		return c, places
	}
	sorted := slices.Sorted(slices.Values(places))
	low, middle, high := sorted[0], sorted[(len(sorted)-1)/2], sorted[len(sorted)-1]
	if len(sorted) > 2 && low > 0 && high >= 8*low && middle < 0.3*high {
		c.X += " (log scale)"
		for i, v := range sorted {
			places[i] = math.Log(places[i])
			if i%(len(sorted)/11+1) == 0 {
				c.Ticks = append(c.Ticks, chart.Tick{Value: math.Log(v), Label: chart.Number(v, 6)})
			}
		}
	}
	return c, places
}

// A sweep is a Study with every choice made. The settings in rest tell the lines of a panel apart.
type sweep struct {
	Study
	rest   []string
	places []float64
	dodge  bool
}

// Sweep draws the metrics against a setting, if there is one to draw them against.
func (s Study) Sweep() []Figure {
	asked := s.X != ""
	s.X = cmp.Or(s.X, s.chooseX())
	metrics := s.metrics(asked && len(s.metrics(false)) == 0)
	if s.values(s.X) == nil || len(metrics) == 0 {
		return nil
	}
	rest := without(s.varying(), s.X, s.Facet, s.Colour)
	if s.Facet == "" && len(rest) > 0 && (s.Colour != "" || len(rest) > 1 && len(s.lines(rest)) > maxLines) {
		s.Facet, rest = rest[len(rest)-1], rest[:len(rest)-1]
	}
	if s.Colour != "" {
		rest = append([]string{s.Colour}, rest...)
	}
	facets := s.values(s.Facet)
	if facets == nil {
		facets = []string{""}
	} else if s.Y == nil && s.isPrediction() {
		metrics = metrics[:min(len(metrics), len(scores))]
	}
	c, places := xAxis(s.X, s.values(s.X))
	c.Columns = len(scores)
	if len(metrics) == 2 {
		c.Columns = 2
	}
	for _, facet := range facets {
		for _, m := range metrics {
			c.Panels = append(c.Panels, sweep{s, rest, places, !c.Lines}.panel(facet, m))
		}
	}
	caption := "Each metric against " + s.X + ". " + s.errorBars()
	if slices.ContainsFunc(s.groups, func(g tidy.Group) bool { return g.Get(s.X) == "" }) {
		caption += " A dashed line is a result that does not depend on " + s.X + "."
	}
	settings := slices.Concat([]string{s.X}, without(s.varying(), s.X))
	return []Figure{{
		Name: "sweep", Title: "Sweep of " + s.X + ": " + s.stages(), Caption: caption, SVG: c.SVG(),
		header: slices.Concat(settings, []string{"metric", "mean", "se"}),
		rows: func(w *table.Writer) {
			for _, m := range metrics {
				for _, g := range s.groups {
					for _, name := range settings {
						w.Value(g.Get(name))
					}
					mean, se := estimate(g, m.name)
					w.Text(m.name).Float(mean).Short(se).EndRow()
				}
			}
		},
	}}
}

func (s sweep) panel(facet string, m metric) chart.Panel {
	panel, lines, values := chart.Panel{Title: m.title, Y: m.axis}, s.lines(s.rest), s.values(s.X)
	if facet != "" {
		panel.Title = s.Facet + "=" + facet
	}
	if m.title != "" && m.title != aspects[0][1] { // so that each aspect has a range of its own
		panel.Y = strings.ToUpper(m.name[:2]) + " " + m.axis
	}
	for i, name := range lines {
		line := chart.Series{Key: chart.Key{Name: name, Style: chart.Style(i)}}
		if len(lines) == 1 {
			line.Name = ""
		}
		level := chart.Series{Key: line.Key, Level: true}
		for _, g := range s.groups {
			if own := g.Get(s.Facet); label(g.Settings, s.rest) != name || own != "" && own != facet {
				continue
			}
			var p chart.Point
			p.Y, p.Err = estimate(g, m.name)
			if at := slices.Index(values, g.Get(s.X)); at < 0 {
				level.Points = append(level.Points, p)
			} else {
				p.X = s.places[at]
				if s.dodge {
					p.X += 0.5 * (float64(i) - float64(len(lines)-1)/2) / float64(len(lines))
				}
				line.Points = append(line.Points, p)
			}
		}
		slices.SortStableFunc(line.Points, func(a, b chart.Point) int { return cmp.Compare(a.X, b.X) })
		panel.Series = append(panel.Series, line, level)
	}
	return panel
}
