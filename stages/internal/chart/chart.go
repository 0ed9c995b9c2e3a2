// Package chart draws plots as SVG. A value that is not finite is left out, never drawn as zero.
package chart

import (
	"bytes"
	"image/color"
	"math"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// A Chart can be drawn.
type Chart interface{ SVG() []byte }

// Lengths are in points.
const (
	margin, lineHeight           = 10, 13
	smallText, bodyText, bigText = 8, 9, 10
)

// render returns the svg element of what paint draws within the margins.
func render(width, height vg.Length, paint func(c draw.Canvas)) []byte {
	canvas := vgsvg.New(width+2*margin, height+2*margin)
	c := draw.New(canvas)
	fill(c, color.White, c.Path())
	paint(draw.Crop(c, margin, -margin, margin, -margin))
	var out bytes.Buffer
	_, _ = canvas.WriteTo(&out)                          // a Buffer never fails
	_, svg, _ := bytes.Cut(out.Bytes(), []byte("-->\n")) // HTML allows no XML declaration
	// These have the same widths. A name cannot hold this text, as its quotes are escaped.
	return bytes.ReplaceAll(svg, []byte(`"font-family:Liberation Sans;font-variant:normal;font-weight:normal;font-style:normal`), []byte(`"font-family:Liberation Sans,Arial,Helvetica,sans-serif`))
}

func lettering(size vg.Length) text.Style {
	return text.Style{Color: ink, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}, YAlign: text.YCenter, Handler: plot.DefaultTextHandler}
}

// fit makes a name one line that XML allows, and cuts out its middle if it is wider than room.
func fit(name string, size, room vg.Length) string {
	letters := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, name))
	name = string(letters)
	for keep := min(len(letters)-1, int(room)/2); keep > 1 && widthOf(name, size) > room; keep-- {
		name = string(letters[:keep-keep/3]) + "…" + string(letters[len(letters)-keep/3:])
	}
	return name
}

// widthOf allows for wide letters, which the font lacks and the viewer takes from another.
func widthOf(name string, size vg.Length) vg.Length {
	width := lettering(size).Width(name)
	for _, r := range name {
		if r >= 0x2E80 {
			width += size * 0.3
		}
	}
	return width
}

// fitAll fits names, and returns the width of the widest.
func fitAll(names []string, size, room vg.Length) (fitted []string, width vg.Length) {
	for _, name := range names {
		name = fit(name, size, room)
		fitted, width = append(fitted, name), max(width, widthOf(name, size))
	}
	return fitted, width
}

// write puts text to the right of a place.
func write(c draw.Canvas, size, x, y vg.Length, line string) {
	c.FillText(lettering(size), vg.Point{X: x, Y: y}, line)
}

func fill(c draw.Canvas, colour color.Color, path vg.Path) {
	if len(path) > 0 {
		c.SetColor(colour)
		c.Fill(path)
	}
}

func box(x, y, width, height vg.Length) vg.Path {
	return vg.Rectangle{Min: vg.Point{X: x, Y: y}, Max: vg.Point{X: x + width, Y: y + height}}.Path()
}

func pen(colour color.Color, width vg.Length) draw.LineStyle {
	return draw.LineStyle{Color: colour, Width: width}
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// cover widens an axis to take in a value and its error bar.
func cover(axis *plot.Axis, value, err float64) {
	for _, v := range []float64{value, value - err, value + err} {
		if finite(v) {
			axis.Min, axis.Max = min(axis.Min, v), max(axis.Max, v)
		}
	}
}

// loosen keeps the marks off the ends of an axis.
func loosen(axis *plot.Axis) {
	if axis.Min > axis.Max {
		axis.Min, axis.Max = 0, 1
	}
	slack := (axis.Max - axis.Min) / 20
	if slack <= 1e-9*math.Abs(axis.Max) {
		slack = max(math.Abs(axis.Max)/20, 0.01)
	}
	axis.Min, axis.Max = axis.Min-slack, axis.Max+slack
}

// roundTicks marks a few multiples of 1, 2 or 5 times a power of ten.
func roundTicks(low, high float64) (ticks []plot.Tick) {
	most := 6.0
	if max(-low, high) > 1e5 || max(-low, high) > 300*(high-low) { // the labels are long
		most = 4
	}
	step := math.Pow(10, math.Floor(math.Log10((high-low)/most)))
	for _, factor := range []float64{2, 2.5, 2} {
		if (high-low)/step > most {
			step *= factor
		}
	}
	for k := range int(math.Floor(high/step)-math.Ceil(low/step)) + 1 {
		value := (math.Ceil(low/step) + float64(k)) * step
		ticks = append(ticks, plot.Tick{Value: value, Label: Number(value, 9)})
	}
	return ticks
}

func newPlot(title, x, y string, width vg.Length) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	p.Title.Text, p.Title.TextStyle.Font, p.Title.Padding = fit(title, bigText, width), lettering(bigText).Font, 4
	p.X.Label.Text, p.Y.Label.Text = fit(x, bodyText, width), fit(y, bodyText, width*0.7)
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = lettering(bodyText).Font, lettering(smallText).Font
		axis.Padding, axis.Label.Padding, axis.Tick.Length, axis.Tick.Marker = 0, 4, 3, plot.TickerFunc(roundTicks)
	}
	return p
}

// A layer is a function that draws in a plot's area.
type layer func(c draw.Canvas, p *plot.Plot)

func (l layer) Plot(c draw.Canvas, p *plot.Plot) { l(c, p) }

// grid lays panels out in rows of up to columns.
func grid(panels, columns int) draw.Tiles {
	columns = max(1, min(columns, panels))
	return draw.Tiles{Cols: columns, Rows: max(1, (panels+columns-1)/columns), PadX: 14, PadY: 14}
}
