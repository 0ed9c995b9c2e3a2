package figures

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/chart"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/stages/internal/tidy"
)

// Sizes has each query's number of genes, for each outcome by its settings.
type Sizes map[string]map[string]float64

func (s Sizes) of(g tidy.Group, query string) float64 {
	if size, ok := s[g.Outcomes[0].String()][query]; ok {
		return size
	}
	return math.NaN()
}

var measureAxes = map[string]string{"rank": "rank of the right set (1 is best)", "auprc": "AUPRC (higher is better)"}

const boxLegend = " A box spans the quartiles, with a line at the median and whiskers to the furthest values within 1.5 times its width."

// Boxes draws the spread of a benchmark's measures over its queries, for all and by their size.
func (s Study) Boxes(sizes Sizes) (figures []Figure) {
	_, _, measures := tidy.Names(s.Outcomes)
	for _, measure := range measures {
		panel := s.boxes(measure, func(tidy.Group, string) bool { return true })
		for k, g := range s.groups {
			if _, note := s.test(g, measure); note != "" {
				panel.Rows[k].Note += ", " + note
			}
		}
		figures = append(figures, Figure{
			Name: "benchmark", Title: "Benchmark: " + s.stages(), SVG: chart.Rows{Keys: s.keys(), Panels: []chart.RowPanel{panel}}.SVG(),
			Caption: "The " + measure + " over the n queries." + boxLegend + s.testing("Wilcoxon signed-rank test", "queries"),
			header:  []string{"group", "query", "size", measure, "reference", "mean_difference", "p"},
			rows: func(w *table.Writer) {
				for _, g := range s.groups {
					test, _ := s.test(g, measure)
					queries, values := sortedItems(g, measure)
					for i, query := range queries {
						writeTest(w.Text(g.String(), query).Float(sizes.of(g, query)).Float32(float32(values[i])), test)
					}
				}
			},
		})
		figures = append(figures, s.bySize(measure, sizes)...)
	}
	return figures
}

func (s Study) boxes(measure string, wanted func(g tidy.Group, query string) bool) chart.RowPanel {
	panel := chart.RowPanel{X: cmp.Or(measureAxes[measure], measure)}
	for _, g := range s.groups {
		row := chart.Row{Value: math.NaN()}
		queries, values := sortedItems(g, measure)
		for i, query := range queries {
			if wanted(g, query) {
				row.Sample = append(row.Sample, values[i])
			}
		}
		row.Note = fmt.Sprint("n = ", len(row.Sample))
		panel.Rows = append(panel.Rows, row)
	}
	return panel
}

// sizeRanges cuts the sizes into up to four ranges with about as many queries each.
func (s Study) sizeRanges(sizes Sizes) (ranges [][2]float64) {
	var all []float64
	for _, g := range s.groups {
		all = slices.AppendSeq(all, maps.Values(sizes[g.Outcomes[0].String()]))
	}
	slices.Sort(all)
	for left := 4; len(all) > 0; left-- {
		end := (len(all) + left - 1) / left
		for end < len(all) && all[end] == all[end-1] {
			end++
		}
		ranges, all = append(ranges, [2]float64{all[0], all[end-1]}), all[end:]
	}
	return ranges
}

func (s Study) bySize(measure string, sizes Sizes) []Figure {
	c, ranges := chart.Rows{Keys: s.keys(), Columns: 2, SameRange: true}, s.sizeRanges(sizes)
	if len(ranges) < 2 {
		return nil
	}
	for _, r := range ranges {
		panel := s.boxes(measure, func(g tidy.Group, query string) bool { return sizes.of(g, query) >= r[0] && sizes.of(g, query) <= r[1] })
		panel.Title = fmt.Sprintf("%g to %g genes", r[0], r[1])
		c.Panels = append(c.Panels, panel)
	}
	return []Figure{{
		Name: "benchmark-by-size", Title: "Benchmark by set size: " + s.stages(), SVG: c.SVG(),
		Caption: "The " + measure + " over the queries of known size, in ranges with about as many each." + boxLegend,
		header:  []string{"group", "min_size", "max_size", "queries", "low", "lower_quartile", "median", "upper_quartile", "high"},
		rows: func(w *table.Writer) {
			for i, panel := range c.Panels {
				for k, row := range panel.Rows {
					if row.Sample != nil {
						b := chart.BoxOf(row.Sample)
						w.Text(s.groups[k].String()).Float(ranges[i][0]).Float(ranges[i][1]).Int(len(row.Sample))
						w.Short(b.Low).Short(b.Lower).Short(b.Median).Short(b.Upper).Short(b.High).EndRow()
					}
				}
			}
		},
	}}
}
