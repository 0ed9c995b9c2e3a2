package figures

import (
	"math"

	"github.com/pollux/pollux/stages/internal/chart"
	"github.com/pollux/pollux/stages/internal/table"
)

// A ResnikPoint is the mean similarity of the top Share of the pairs of terms, by one matrix of Scores.
type ResnikPoint struct {
	Scores      string
	Share, Mean float64
}

// Resnik draws a curve for each matrix. The points come by matrix, then by share, which is above 0.
func Resnik(points []ResnikPoint) Figure {
	panel, least := chart.Panel{Y: "mean Resnik similarity"}, 0.0
	for i, p := range points {
		if i == 0 || p.Scores != points[i-1].Scores {
			panel.Series = append(panel.Series, chart.Series{Key: chart.Key{Name: p.Scores, Style: chart.Style(len(panel.Series))}})
		}
		line := &panel.Series[len(panel.Series)-1]
		line.Points = append(line.Points, chart.Point{X: math.Log10(p.Share), Y: p.Mean})
		least = min(least, math.Log10(p.Share))
	}
	c := chart.XY{X: "share of all pairs, from the highest score down", Panels: []chart.Panel{panel}, Lines: true, Bare: true}
	for power := math.Ceil(least); power <= 0; power++ {
		c.Ticks = append(c.Ticks, chart.Tick{Value: power, Label: chart.Number(100*math.Pow(10, power), 1) + "%"})
	}
	return Figure{
		Name: "resnik", Title: "Resnik similarity of the top pairs", SVG: c.SVG(),
		Caption: "Pairs of terms are taken from the highest score down, and the curve is their mean Resnik similarity so far. " +
			"A higher curve means that high scores join terms that are closer in the ontology. At 100% it is the mean of all pairs, which is what a random order gives on average.",
		header: []string{"scores", "share", "mean_resnik"},
		rows: func(w *table.Writer) {
			for _, p := range points {
				w.Text(p.Scores).Float(p.Share).Float(p.Mean).EndRow()
			}
		},
	}
}
