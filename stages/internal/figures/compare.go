package figures

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/chart"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/stages/internal/tidy"
)

// The metrics of a prediction are an aspect's prefix and a score.
var (
	aspects = [][2]string{{"", "All labels"}, {"bp_", "Biological process (BP)"}, {"mf_", "Molecular function (MF)"}, {"cc_", "Cellular component (CC)"}}
	scores  = [][2]string{{"max_f1", "max F1"}, {"micro_auprc", "micro AUPRC"}, {"macro_auprc", "macro AUPRC"}}
)

func (s Study) isPrediction() bool { return s.Outcomes[0].Items[scores[0][0]] != nil }

// A metric has a title for its panel and a label for its axis.
type metric struct{ name, title, axis string }

// metrics returns those to draw: the chosen ones, or else a prediction's, those that differ between the groups, or all.
func (s Study) metrics(all bool) (metrics []metric) {
	_, names, _ := tidy.Names(s.Outcomes)
	for _, aspect := range aspects {
		for _, score := range scores {
			if name := aspect[0] + score[0]; s.isPrediction() && slices.Contains(names, name) {
				metrics = append(metrics, metric{name, aspect[1], score[1]})
			}
		}
	}
	for _, name := range names {
		wanted := slices.Contains(s.Y, name) || !tidy.IsError(name, names) && (all || s.differs(name))
		if wanted && !slices.ContainsFunc(metrics, func(m metric) bool { return m.name == name }) {
			metrics = append(metrics, metric{name: name, axis: name})
		}
	}
	return slices.DeleteFunc(metrics, func(m metric) bool { return s.Y != nil && !slices.Contains(s.Y, m.name) })
}

func (s Study) differs(metric string) bool {
	values := tidy.Group{Outcomes: s.Outcomes}.Metric(metric)
	return len(values) < len(s.Outcomes) || slices.Min(values) < slices.Max(values)
}

// Facts returns the metrics that are the same throughout, if there are any.
func (s Study) Facts() []Fact {
	var texts []string
	_, names, _ := tidy.Names(s.Outcomes)
	for _, name := range names {
		if !s.isPrediction() && !s.differs(name) {
			texts = append(texts, name+" = "+chart.Number(tidy.Group{Outcomes: s.Outcomes}.Metric(name)[0], 9))
		}
	}
	if texts == nil {
		return nil
	}
	return []Fact{{s.stages(), strings.Join(texts, ", ")}}
}

// Comparison sets the groups side by side. With all, it does so even on metrics that are the same throughout.
func (s Study) Comparison(all bool) []Figure {
	metrics := s.metrics(all)
	if len(metrics) == 0 {
		return nil
	}
	c := chart.Rows{Keys: s.keys(), Columns: len(scores)}
	for _, m := range metrics {
		panel := chart.RowPanel{Title: cmp.Or(m.title, m.name), X: m.axis}
		for _, g := range s.groups {
			var row chart.Row
			row.Value, row.Err = estimate(g, m.name)
			_, row.Note = s.test(g, m.name)
			if g.Metric(m.name) == nil {
				row.Note = "missing"
			}
			panel.Rows = append(panel.Rows, row)
		}
		c.Panels = append(c.Panels, panel)
	}
	f := Figure{
		Name: "metrics", Title: "Metrics of " + s.stages(), Caption: "A panel for each metric. " + s.errorBars(), SVG: c.SVG(),
		header: []string{"group", "metric", "mean", "se", "runs", "reference", "difference", "p"},
		rows: func(w *table.Writer) {
			for i, m := range metrics {
				for k, g := range s.groups {
					test, _ := s.test(g, m.name)
					writeTest(w.Text(g.String(), m.name).Float(c.Panels[i].Rows[k].Value).Short(c.Panels[i].Rows[k].Err).Int(len(g.Metric(m.name))), test)
				}
			}
		},
	}
	if s.isPrediction() {
		f.Name, f.Title = "methods", "Function prediction: "+s.stages()
		f.Caption = "How well the labels of held-out genes are predicted; higher is better. " + s.errorBars() + s.testing("paired t-test", "folds")
	}
	return []Figure{f}
}

func sortedItems(g tidy.Group, measure string) (names []string, values []float64) {
	items := g.Items(measure)
	names = slices.Sorted(maps.Keys(items))
	for _, name := range names {
		values = append(values, items[name])
	}
	return names, values
}
