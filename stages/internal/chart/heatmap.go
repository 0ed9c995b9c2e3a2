package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/pollux/pollux/stages/internal/geometry"
	"github.com/pollux/pollux/stages/internal/linalg"
)

// A HeatMap is a matrix in colours, from blue at −Limit through white to red at Limit. NaN is grey.
type HeatMap struct {
	Values        linalg.Matrix
	Rows, Columns Side
	Limit         float64
	// Scale names the values, and Legend the styles of the sides.
	Scale  string
	Legend []Key
}

// A Side describes the rows or the columns, which are drawn in the order of the Tree.
type Side struct {
	Names []string
	// Styles may be nil. The Muted ones get no mark.
	Styles []Style
	Tree   *geometry.Tree
}

const (
	treeRoom, markRoom, scaleRoom = 45, 10, 42
	// shades is the number of colours on each side of white.
	shades = 32
)

func shade(level int) color.Color {
	stops := [3][3]float64{{255, 255, 255}, {239, 138, 98}, {150, 10, 35}}
	if level < 0 {
		stops, level = [3][3]float64{{255, 255, 255}, {103, 169, 207}, {20, 75, 145}}, -level
	}
	at := min(1, 2*level/shades)
	part := 2*float64(level)/shades - float64(at)
	mix := func(k int) uint8 { return uint8(math.Round(stops[at][k]*(1-part) + stops[at+1][k]*part)) }
	return color.NRGBA{mix(0), mix(1), mix(2), 255}
}

// SVG implements Chart.
func (h HeatMap) SVG() []byte {
	rows, right := fitAll(h.Rows.Names, smallText, 230)
	columns, below := fitAll(h.Columns.Names, smallText, 230)
	cell := vg.Length(max(9, min(22, 400/max(len(rows), len(columns)))))
	width, height := cell*vg.Length(len(columns)), cell*vg.Length(len(rows))
	keysWide, keysTall := legend(h.Legend).size()
	const edge = treeRoom + markRoom
	return render(edge+max(width+4+right, 190+keysWide), max(scaleRoom, keysTall+6)+edge+height+4+below, func(c draw.Canvas) {
		left, bottom := c.Min.X+edge, c.Min.Y+below+4
		top := bottom + height
		h.drawScale(c, left, c.Max.Y)
		legend(h.Legend).draw(c, left+190, c.Max.Y)
		h.drawCells(c, left, top, cell)
		h.Rows.draw(c, func(along, out vg.Length) vg.Point { return vg.Point{X: left - out, Y: top - along*cell} })
		h.Columns.draw(c, func(along, out vg.Length) vg.Point { return vg.Point{X: left + along*cell, Y: top + out} })
		for at, i := range h.Rows.Tree.Rows {
			write(c, smallText, left+width+4, top-(vg.Length(at)+0.5)*cell, rows[i])
		}
		downwards := lettering(smallText)
		downwards.Rotation = -math.Pi / 2
		for at, j := range h.Columns.Tree.Rows {
			c.FillText(downwards, vg.Point{X: left + (vg.Length(at)+0.5)*cell, Y: bottom - 4}, columns[j])
		}
	})
}

func (h HeatMap) drawCells(c draw.Canvas, left, top, cell vg.Length) {
	var missing vg.Path
	var byShade [2*shades + 1]vg.Path
	for y, i := range h.Rows.Tree.Rows {
		for x, j := range h.Columns.Tree.Rows {
			path := &missing
			if v := float64(h.Values.At(i, j)); finite(v) {
				path = &byShade[shades+int(math.Round(shades*max(-1, min(1, v/h.Limit))))]
			}
			*path = append(*path, box(left+vg.Length(x)*cell, top-vg.Length(y+1)*cell, cell, cell)...)
		}
	}
	fill(c, color.Gray{Y: 140}, missing)
	for level, path := range byShade {
		fill(c, shade(level-shades), path)
	}
}

func (h HeatMap) drawScale(c draw.Canvas, left, top vg.Length) {
	const step = 2.5
	write(c, bodyText, left, top-5, h.Scale)
	for level := range 2*shades + 1 {
		fill(c, shade(level-shades), box(left+step*vg.Length(level), top-22, step+0.4, 9))
	}
	for k := range 3 {
		label := Number(float64(k-1)*h.Limit, 3)
		write(c, smallText, left+step*vg.Length(k*shades)+(step-widthOf(label, smallText))/2, top-29, label)
	}
}

// draw puts the marks and the tree beside the cells. place turns cells along the side, and points away from it, into a position.
func (s Side) draw(c draw.Canvas, place func(along, out vg.Length) vg.Point) {
	for at, i := range s.Tree.Rows {
		if p := place(vg.Length(at)+0.5, markRoom/2); s.Styles != nil && s.Styles[i] != Muted {
			s.Styles[i].draw(c, p.X, p.Y, 3)
		}
	}
	var branch func(t *geometry.Tree, first int) (along, out vg.Length)
	branch = func(t *geometry.Tree, first int) (along, out vg.Length) {
		if t.Left == nil {
			return vg.Length(first) + 0.5, markRoom
		}
		a, outA := branch(t.Left, first)
		b, outB := branch(t.Right, first+len(t.Left.Rows))
		out = markRoom + (treeRoom-2)*vg.Length(t.Height/max(s.Tree.Height, math.SmallestNonzeroFloat32))
		c.StrokeLines(pen(ink, 0.5), []vg.Point{place(a, outA), place(a, out), place(b, out), place(b, outB)})
		return (a + b) / 2, out
	}
	branch(s.Tree, 0)
}
