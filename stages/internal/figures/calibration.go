package figures

import (
	"maps"
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/chart"
	"github.com/pollux/pollux/stages/internal/table"
)

// A Bin is held-out predictions of about one probability.
type Bin struct{ Probability, Predictions, True float64 }

// A Reliability is the bins of a result, or of several that are pooled.
type Reliability struct {
	Name string
	Bins []Bin
}

// pooled joins the bins that round to the same tenth.
func (r Reliability) pooled() (bins []Bin) {
	tenths := map[float64]Bin{}
	for _, b := range r.Bins {
		tenth := math.Round(10 * b.Probability)
		sum := tenths[tenth]
		tenths[tenth] = Bin{sum.Probability + b.Probability*b.Predictions, sum.Predictions + b.Predictions, sum.True + b.True}
	}
	for _, tenth := range slices.Sorted(maps.Keys(tenths)) {
		if b := tenths[tenth]; b.Predictions > 0 {
			bins = append(bins, Bin{b.Probability / b.Predictions, b.Predictions, b.True})
		}
	}
	return bins
}

// Calibration draws how often predictions come true against their probability.
func Calibration(curves []Reliability) Figure {
	series := []chart.Series{{Key: chart.Key{Name: "perfect", Style: chart.Muted}, Points: []chart.Point{{X: 0, Y: 0}, {X: 1, Y: 1}}}}
	for i, curve := range curves {
		line := chart.Series{Key: chart.Key{Name: curve.Name, Style: chart.Style(i)}}
		for _, b := range curve.pooled() {
			share := b.True / b.Predictions
			line.Points = append(line.Points, chart.Point{X: b.Probability, Y: share, Err: math.Sqrt(share * (1 - share) / b.Predictions)})
		}
		series = append(series, line)
	}
	return Figure{
		Name: "calibration", Title: "Calibration",
		Caption: "Every held-out pair of a gene and a label, grouped by its predicted probability to the nearest tenth. On the diagonal, predictions come true as often as they say; " +
			"below it they are too sure. Error bars are one binomial standard error, which is too small where labels overlap.",
		SVG:    chart.XY{X: "predicted probability", Lines: true, Panels: []chart.Panel{{Y: "share that is true", Series: series}}}.SVG(),
		header: []string{"group", "probability", "predictions", "true", "share_true"},
		rows: func(w *table.Writer) {
			for _, curve := range curves {
				for _, b := range curve.pooled() {
					w.Text(curve.Name).Short(b.Probability).Int(int(b.Predictions)).Int(int(b.True)).Short(b.True / b.Predictions).EndRow()
				}
			}
		},
	}
}
