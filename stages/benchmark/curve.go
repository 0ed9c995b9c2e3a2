package benchmark

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/chart"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/ontology"
	"github.com/pollux/pollux/stages/internal/table"
)

// A curve is the running mean of Resnik similarity down one matrix's pairs.
type curve struct {
	name string
	// means are of the first so many pairs, which go up by ratios until all are in.
	pairs []int
	means []float64
	top   []listedPair
}

type scoredPair struct {
	score, resnik float32
	row, column   int32
}

type listedPair struct {
	scoredPair
	set, against string
	ancestor     *ontology.Term
}

// follow leaves out NA, and the rows and columns that have no term.
func (c *curve) follow(loop linalg.Loop, m table.Matrix, rows, columns []*ontology.Term, information *ontology.Information, top int) error {
	pairs := make([]scoredPair, len(rows)*len(columns))
	err := loop(len(rows), func(i int) {
		similarity := information.Resnik(rows[i])
		for j, score := range m.Values.Row(i) {
			if rows[i] == nil || columns[j] == nil {
				score = float32(math.NaN())
			}
			resnik, _ := similarity(columns[j])
			pairs[i*len(columns)+j] = scoredPair{score, resnik, int32(i), int32(j)}
		}
	})
	if err != nil {
		return err
	}
	if pairs = slices.DeleteFunc(pairs, func(p scoredPair) bool { return math.IsNaN(float64(p.score)) }); len(pairs) == 0 {
		return errors.New("no pair of the ontology's terms has a score; its rows and columns must be named by their ids")
	}
	slices.SortFunc(pairs, func(a, b scoredPair) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return cmp.Or(int(a.row-b.row), int(a.column-b.column))
	})
	for _, p := range pairs[:min(top, len(pairs))] {
		_, ancestor := information.Resnik(rows[p.row])(columns[p.column])
		c.top = append(c.top, listedPair{p, m.RowNames[p.row], m.ColNames[p.column], cmp.Or(ancestor, &ontology.Term{ID: "NA"})})
	}
	c.average(pairs)
	return nil
}

// average gives tied pairs their mean similarity, so that the order of the terms does not matter.
func (c *curve) average(pairs []scoredPair) {
	const pointsPerDecade = 20
	var before float64
	for from, to, next := 0, 0, 1; from < len(pairs); from = to {
		var tied float64
		for ; to < len(pairs) && pairs[to].score == pairs[from].score; to++ {
			tied += float64(pairs[to].resnik)
		}
		for next <= to {
			c.pairs, c.means = append(c.pairs, next), append(c.means, (before+tied*float64(next-from)/float64(to-from))/float64(next))
			next = max(next+1, min(len(pairs), int(float64(next)*math.Pow(10, 1./pointsPerDecade))))
		}
		before += tied
	}
}

func (c *curve) share(point int) float64 {
	return float64(c.pairs[point]) / float64(slices.Max(c.pairs))
}

func drawCurves(w io.Writer, curves []curve) error {
	panel, least := chart.Panel{Y: "mean Resnik similarity"}, 0.0
	for k, c := range curves {
		series := chart.Series{Key: chart.Key{Name: c.name, Style: chart.Style(k)}}
		for point, mean := range c.means {
			series.Points = append(series.Points, chart.Point{X: math.Log10(c.share(point)), Y: mean})
		}
		panel.Series, least = append(panel.Series, series), min(least, series.Points[0].X)
	}
	xy := chart.XY{X: "share of all pairs, from the highest score down", Panels: []chart.Panel{panel}, Lines: true, Bare: true}
	for power := math.Ceil(least); power <= 0; power++ {
		xy.Ticks = append(xy.Ticks, chart.Tick{Value: power, Label: chart.Number(100*math.Pow(10, power), 1) + "%"})
	}
	_, err := w.Write(xy.SVG())
	return err
}

func writeCurves(out io.Writer, curves []curve) error {
	w := table.NewWriter(out, "scores", "pairs", "share", "mean_resnik")
	for _, c := range curves {
		for point, mean := range c.means {
			w.Text(c.name).Int(c.pairs[point]).Short(c.share(point)).Float32(float32(mean)).EndRow()
		}
	}
	return w.Flush()
}

func writePairs(out io.Writer, curves []curve) error {
	w := table.NewWriter(out, "scores", "set", "against", "score", "resnik", "ancestor", "description")
	for _, c := range curves {
		for _, p := range c.top {
			w.Text(c.name, p.set, p.against).Float32(p.score).Float32(p.resnik).Text(p.ancestor.ID, p.ancestor.Name).EndRow()
		}
	}
	return w.Flush()
}
