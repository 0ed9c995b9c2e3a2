package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// XY is panels of points or lines. Panels with the same Y share its range.
type XY struct {
	X       string
	Panels  []Panel
	Columns int
	// Lines joins each series' points, and Bare leaves out their marks.
	Lines, Bare bool
	// Ticks replace the round numbers on the x axis.
	Ticks []Tick
	// OwnLegends puts a legend under each panel, in place of one beside them all.
	OwnLegends bool
}

// A Tick is a labelled place on an axis.
type Tick = plot.Tick

// A Panel is one pair of axes.
type Panel struct {
	Title, Y string
	Series   []Series
}

// A Series is points of one style.
type Series struct {
	Key
	Points []Point
	// Level says that X does not apply, so each Y is a dashed line across the panel.
	Level bool
}

// A Point may have an error bar on Y, and a label.
type Point struct {
	X, Y, Err float64
	Label     string
}

func (p Point) drawable() bool { return finite(p.X) && finite(p.Y) }

func legendOf(panels ...Panel) (l legend) {
	for _, panel := range panels {
		for _, s := range panel.Series {
			l = l.with(s.Key)
		}
	}
	return l
}

// SVG implements Chart.
func (xy XY) SVG() []byte {
	tiles, width, height, under := grid(len(xy.Panels), xy.Columns), vg.Length(255), vg.Length(200), vg.Length(0)
	if len(xy.Panels) == 1 {
		width, height = 500, 400
	}
	shared := legendOf(xy.Panels...)
	if xy.OwnLegends {
		shared, width = nil, max(width, legendRoom+30)
		for _, panel := range xy.Panels {
			_, own := legendOf(panel).size()
			under = max(under, own+6)
		}
	}
	beside, tall := shared.size()
	across, down := vg.Length(tiles.Cols)*width, vg.Length(tiles.Rows)*(height+under)
	return render(across+beside, max(down, tall+lineHeight), func(c draw.Canvas) {
		shared.draw(c, c.Max.X-beside, c.Max.Y-lineHeight)
		area := draw.Crop(c, 0, -beside, c.Size().Y-down, 0)
		for i, panel := range xy.Panels {
			tile := tiles.At(area, i%tiles.Cols, i/tiles.Cols)
			xy.plot(panel, width).Draw(draw.Crop(tile, 0, 0, under, 0))
			if xy.OwnLegends {
				legendOf(panel).draw(c, tile.Min.X, tile.Min.Y+under-4)
			}
		}
	})
}

func (xy XY) plot(panel Panel, width vg.Length) *plot.Plot {
	p := newPlot(panel.Title, xy.X, panel.Y, width-20)
	for _, other := range xy.Panels {
		for _, s := range other.Series {
			for _, point := range s.Points {
				if point.drawable() && other.Y == panel.Y {
					cover(&p.Y, point.Y, point.Err)
					if !s.Level {
						cover(&p.X, point.X, 0)
					}
				}
			}
		}
	}
	if xy.Ticks != nil {
		xy.setTicks(&p.X, width-50)
	}
	loosen(&p.X)
	loosen(&p.Y)
	crowd := map[bool]float64{} // the background is counted apart, so that a few marks stand out from it
	for _, s := range panel.Series {
		crowd[s.Style == Muted] += float64(len(s.Points))
	}
	crowd[true] += crowd[false]
	p.Add(layer(func(c draw.Canvas, p *plot.Plot) {
		for _, s := range panel.Series {
			xy.draw(c, p, s, vg.Length(max(0.8, min(3, 80/math.Sqrt(crowd[s.Style == Muted])))))
		}
	}))
	return p
}

// setTicks turns the labels if they would run into one another.
func (xy XY) setTicks(axis *plot.Axis, width vg.Length) {
	ticks, widest := slices.Clone(xy.Ticks), vg.Length(0)
	for i, tick := range ticks {
		ticks[i].Label = fit(tick.Label, smallText, 80)
		widest = max(widest, widthOf(ticks[i].Label, smallText))
		cover(axis, tick.Value, 0)
	}
	axis.Tick.Marker = plot.ConstantTicks(ticks)
	if (widest+4)*vg.Length(len(ticks)) > width {
		axis.Tick.Label.Rotation, axis.Tick.Label.XAlign, axis.Tick.Label.YAlign = math.Pi/4, text.XRight, text.YCenter
	}
}

func (xy XY) draw(c draw.Canvas, p *plot.Plot, s Series, radius vg.Length) {
	toX, toY := p.Transforms(&c)
	stroke := pen(s.Style.colour(), 1.1)
	var marks vg.Path
	var line []vg.Point
	covered := map[[2]int]bool{}
	join := func() {
		if xy.Lines && len(line) > 1 {
			c.StrokeLines(stroke, line)
		}
	}
	for _, point := range s.Points {
		if !point.drawable() { // the line breaks at a missing value
			join()
			line = nil
			continue
		}
		x, y := toX(point.X), toY(point.Y)
		if s.Level {
			x = c.Max.X - radius
			c.StrokeLine2(draw.LineStyle{Color: stroke.Color, Width: 1, Dashes: []vg.Length{4, 3}}, c.Min.X, y, x, y)
		}
		if point.Err > 0 {
			c.StrokeLine2(stroke, x, toY(point.Y-point.Err), x, toY(point.Y+point.Err))
		}
		if spot := [2]int{int(x / radius), int(y / radius)}; !xy.Bare && !covered[spot] {
			covered[spot] = s.Style == Muted
			s.Style.mark(&marks, x, y, radius)
		}
		if label := fit(point.Label, smallText, 110); x < c.Center().X {
			write(c, smallText, x+radius+2, y, label)
		} else if label != "" {
			write(c, smallText, x-radius-2-widthOf(label, smallText), y, label)
		}
		line = append(line, vg.Point{X: x, Y: y})
	}
	join()
	if xy.Bare && len(line) > 0 { // one mark, at the peak, ties a line to its key
		peak := slices.MaxFunc(line, func(a, b vg.Point) int {
			return int(100 * (math.Abs(float64(a.Y-toY(0))) - math.Abs(float64(b.Y-toY(0)))))
		})
		s.Style.mark(&marks, peak.X, peak.Y, 3)
	}
	fill(c, s.Style.colour(), marks)
}
