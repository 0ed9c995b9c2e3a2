package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Rows compares named things, a line for each, in several panels. It grows downwards, so any number can be read.
type Rows struct {
	Keys    []Key
	Panels  []RowPanel
	Columns int
	// SameRange gives all panels one range.
	SameRange bool
}

// A RowPanel has a Row for each of the Keys.
type RowPanel struct {
	Title, X string
	Rows     []Row
}

// A Row is a box plot of the Sample, or without one the Value and its error bar. The Note stands to its right.
type Row struct {
	Value, Err float64
	Sample     []float64
	Note       string
}

// A Box has Tukey's five numbers: the quartiles, and the furthest values within 1.5 times their distance.
type Box struct{ Low, Lower, Median, Upper, High float64 }

// BoxOf sums up a sample, which must not be empty. The quartiles are interpolated as R and NumPy do.
func BoxOf(sample []float64) Box {
	sorted := slices.Sorted(slices.Values(sample))
	quantile := func(q float64) float64 {
		whole, part := math.Modf(q * float64(len(sorted)-1))
		return sorted[int(whole)] + part*(sorted[min(int(whole)+1, len(sorted)-1)]-sorted[int(whole)])
	}
	b := Box{quantile(0.25), quantile(0.25), quantile(0.5), quantile(0.75), quantile(0.75)}
	for _, v := range sorted {
		if reach := 1.5 * (b.Upper - b.Lower); v >= b.Lower-reach && v <= b.Upper+reach {
			b.Low, b.High = min(b.Low, v), max(b.High, v)
		}
	}
	return b
}

// SVG implements Chart.
func (r Rows) SVG() []byte {
	var names, notes []string
	for _, key := range r.Keys {
		names = append(names, key.Name)
	}
	for _, panel := range r.Panels {
		for _, row := range panel.Rows {
			notes = append(notes, row.Note)
		}
	}
	names, left := fitAll(names, bodyText, 340)
	_, right := fitAll(notes, smallText, 200)
	tiles := grid(len(r.Panels), r.Columns)
	width, height := max(175, 420/vg.Length(tiles.Cols))+right, 62+16*vg.Length(len(names))
	return render(left+8+vg.Length(tiles.Cols)*width, vg.Length(tiles.Rows)*height, func(c draw.Canvas) {
		for i, panel := range r.Panels {
			p := r.axes(panel, width-right-14)
			p.Add(layer(func(area draw.Canvas, p *plot.Plot) {
				toX, toY := p.Transforms(&area)
				for _, tick := range roundTicks(p.X.Min, p.X.Max) {
					c.StrokeLine2(pen(faint, 0.5), toX(tick.Value), area.Min.Y, toX(tick.Value), area.Max.Y)
				}
				for k, row := range panel.Rows {
					y := toY(-float64(k))
					if i%tiles.Cols == 0 {
						write(c, bodyText, c.Min.X+left-widthOf(names[k], bodyText), y, names[k])
					}
					c.StrokeLine2(pen(faint, 0.5), area.Min.X, y, area.Max.X, y)
					write(c, smallText, area.Max.X+4, y, row.Note)
					row.draw(c, r.Keys[k].Style, toX, y)
				}
			}))
			p.Draw(draw.Crop(tiles.At(draw.Crop(c, left+8, 0, 0, 0), i%tiles.Cols, i/tiles.Cols), 0, -right-4, 0, 0))
		}
	})
}

func (r Rows) axes(panel RowPanel, width vg.Length) *plot.Plot {
	p, ranged := newPlot(panel.Title, panel.X, "", width), []RowPanel{panel}
	if r.SameRange {
		ranged = r.Panels
	}
	for _, other := range ranged {
		for _, row := range other.Rows {
			cover(&p.X, row.Value, row.Err)
			for _, v := range row.Sample {
				cover(&p.X, v, 0)
			}
		}
	}
	loosen(&p.X)
	p.HideY()
	p.Y.Min, p.Y.Max = 0.4-float64(len(r.Keys)), 0.6
	return p
}

func (row Row) draw(c draw.Canvas, style Style, toX func(float64) vg.Length, y vg.Length) {
	stroke := pen(style.colour(), 1.1)
	sample := slices.DeleteFunc(slices.Clone(row.Sample), func(v float64) bool { return !finite(v) })
	if len(sample) == 0 {
		if !finite(row.Value) {
			return
		}
		if row.Err > 0 {
			low, high := toX(row.Value-row.Err), toX(row.Value+row.Err)
			c.StrokeLines(stroke, []vg.Point{{X: low, Y: y - 3}, {X: low, Y: y + 3}, {X: low, Y: y}, {X: high, Y: y}, {X: high, Y: y - 3}, {X: high, Y: y + 3}})
		}
		style.draw(c, toX(row.Value), y, 3.2)
		return
	}
	b, tint := BoxOf(sample), style.colour()
	tint.A = 80
	body := box(toX(b.Lower), y-5, toX(b.Upper)-toX(b.Lower), 10)
	fill(c, tint, body)
	c.SetLineStyle(stroke)
	c.Stroke(body)
	c.StrokeLine2(stroke, toX(b.Low), y, toX(b.Lower), y)
	c.StrokeLine2(stroke, toX(b.Upper), y, toX(b.High), y)
	c.StrokeLine2(pen(ink, 1.8), toX(b.Median), y-5.5, toX(b.Median), y+5.5)
	var outliers vg.Path
	slices.Sort(sample)
	for _, v := range slices.Compact(sample) {
		if v < b.Low || v > b.High {
			style.mark(&outliers, toX(v), y, 1.5)
		}
	}
	fill(c, style.colour(), outliers)
}
