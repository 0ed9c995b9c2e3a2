package chart

import (
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Style is a colour and a shape, counted from 0. Both change from each to the next, and the first 35 all differ.
type Style int

// Muted is the Style of the background.
const Muted Style = -1

// Okabe and Ito's colours, which colour-blind readers can tell apart, without the yellow.
var palette = []color.NRGBA{{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255}, {230, 159, 0, 255}, {86, 180, 233, 255}, {0, 0, 0, 255}}

var ink, grey, faint = color.Gray{Y: 30}, color.NRGBA{185, 185, 185, 255}, color.Gray{Y: 232}

func (s Style) colour() color.NRGBA {
	if s == Muted {
		return grey
	}
	return palette[int(s)%len(palette)]
}

// Regular polygons: a near circle, a triangle, a square, a diamond and a triangle on its tip.
var shapes = []struct{ corners, turn, scale float64 }{{12, 0, 1}, {3, 0.25, 1.35}, {4, 0.125, 1.2}, {4, 0, 1.25}, {3, 0.75, 1.35}}

// mark adds the style's shape to a path. One path for many marks keeps the file small.
func (s Style) mark(path *vg.Path, x, y, radius vg.Length) {
	shape := shapes[3]
	if s != Muted {
		shape = shapes[int(s)%len(shapes)]
	}
	for k := range int(shape.corners) {
		sin, cos := math.Sincos(2 * math.Pi * (shape.turn + float64(k)/shape.corners))
		if corner := (vg.Point{X: x + radius*vg.Length(shape.scale*cos), Y: y + radius*vg.Length(shape.scale*sin)}); k == 0 {
			path.Move(corner)
		} else {
			path.Line(corner)
		}
	}
	path.Close()
}

func (s Style) draw(c draw.Canvas, x, y, radius vg.Length) {
	var path vg.Path
	s.mark(&path, x, y, radius)
	fill(c, s.colour(), path)
}

// A Key is an entry of a legend.
type Key struct {
	Name  string
	Style Style
}

type legend []Key

const legendRoom = 260

func (l legend) with(key Key) legend {
	if key.Name == "" || slices.Contains(l, key) {
		return l
	}
	return append(l, key)
}

func (l legend) size() (width, height vg.Length) {
	for _, key := range l {
		width = max(width, 24+widthOf(fit(key.Name, bodyText, legendRoom), bodyText))
	}
	return width, vg.Length(len(l)) * lineHeight
}

func (l legend) draw(c draw.Canvas, left, top vg.Length) {
	for i, key := range l {
		y := top - (vg.Length(i)+0.5)*lineHeight
		key.Style.draw(c, left+14, y, 3.2)
		write(c, bodyText, left+22, y, fit(key.Name, bodyText, legendRoom))
	}
}

// Number writes a value with at most so many significant digits.
func Number(value float64, digits int) string {
	if value == 0 {
		return "0"
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
	if size := math.Abs(rounded); size >= 1e-4 && size < 1e9 {
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	return strconv.FormatFloat(rounded, 'g', -1, 64)
}
