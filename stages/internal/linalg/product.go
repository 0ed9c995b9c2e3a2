package linalg

import (
	"sync"

	"gonum.org/v1/gonum/blas/gonum"

	"github.com/pollux/pollux/stages/internal/simd"
)

// A strip of a stays in the first-level cache while it meets a packed block of
// b, blockDepth by blockCols, which stays in the second.
const (
	blockDepth = 256
	blockCols  = 6 * simd.TileCols
)

type tileFunc = func(depth, cols int, a []float32, aRow, aCol int, b []float32, bRow int, c []float32, cRow int, scale float32, add bool)

// A workspace holds b's packed block, and stand-ins for the ragged edges of a and c.
type workspace struct {
	b [blockDepth * blockCols]float32
	a [simd.TileRows * blockDepth]float32
	c [simd.TileRows * simd.TileCols]float32
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// Dot returns the dot product of x and as much of y.
func Dot(x, y []float32) float32 { return gonum.Implementation{}.Sdot(len(x), x, 1, y, 1) }

// Mul sets c to a·b, on one thread.
func Mul(c, a, b Matrix) { product(simd.Tile, c, a, b, 1, false) }

// MulAdd adds scale·a·b to c, on one thread.
func MulAdd(c, a, b Matrix, scale float32) { product(simd.Tile, c, a, b, scale, true) }

func parallelProduct(loop Loop, c, a, b Matrix, scale float32, add bool) error {
	// Each piece packs b afresh, so pieces are tall; but a small c still makes several.
	height := RoundUp(min(1024, max(96, c.Rows/4)), simd.TileRows)
	across := (c.Cols + blockCols - 1) / blockCols
	return loop((c.Rows+height-1)/height*across, func(piece int) {
		i, j := piece/across*height, piece%across*blockCols
		iEnd, jEnd := min(c.Rows, i+height), min(c.Cols, j+blockCols)
		product(simd.Tile, c.RowRange(i, iEnd).ColRange(j, jEnd), a.RowRange(i, iEnd), b.ColRange(j, jEnd), scale, add)
	})
}

func product(tile tileFunc, c, a, b Matrix, scale float32, add bool) {
	if a.Rows != c.Rows || b.Cols != c.Cols || a.Cols != b.Rows || c.ColStep != 1 {
		panic("linalg: shapes do not fit")
	}
	if a.Cols == 0 && !add {
		c.Clear()
	}
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	var panels [blockCols / simd.TileCols]Matrix
	for j := 0; j < c.Cols; j += blockCols {
		jEnd := min(c.Cols, j+blockCols)
		for k := 0; k < a.Cols; k += blockDepth {
			kEnd := min(a.Cols, k+blockDepth)
			packed := w.pack(panels[:0], b.RowRange(k, kEnd).ColRange(j, jEnd))
			w.multiply(tile, c.ColRange(j, jEnd), a.ColRange(k, kEnd), packed, scale, add || k > 0)
		}
	}
}

// pack cuts b into panels one tile wide, each compact and filled out to whole vectors.
func (w *workspace) pack(panels []Matrix, b Matrix) []Matrix {
	compact := b.ColStep == 1 && b.RowStep <= 4*simd.TileCols && b.Cols%simd.Lanes == 0
	for j := 0; j < b.Cols; j += simd.TileCols {
		panel := b.ColRange(j, min(b.Cols, j+simd.TileCols))
		if !compact {
			cols := RoundUp(panel.Cols, simd.Lanes)
			packed := Matrix{b.Rows, cols, cols, 1, w.b[j*b.Rows:]}
			packed.ColRange(0, panel.Cols).CopyFrom(panel)
			if panel.Cols < cols {
				packed.ColRange(panel.Cols, cols).Clear()
			}
			panel = packed
		}
		panels = append(panels, panel)
	}
	return panels
}

func (w *workspace) multiply(tile tileFunc, c, a Matrix, panels []Matrix, scale float32, add bool) {
	for i := 0; i < c.Rows; i += simd.TileRows {
		iEnd := min(c.Rows, i+simd.TileRows)
		strip, short := a.RowRange(i, iEnd), iEnd-i < simd.TileRows
		if short {
			clear(w.a[:simd.TileRows*a.Cols])
			padded := Matrix{strip.Rows, a.Cols, a.Cols, 1, w.a[:]}
			padded.CopyFrom(strip)
			strip = padded
		}
		for p := range panels {
			b, j := &panels[p], p*simd.TileCols
			if !short && j+b.Cols <= c.Cols {
				tile(a.Cols, b.Cols, strip.Data, strip.RowStep, strip.ColStep, b.Data, b.RowStep, c.Data[i*c.RowStep+j:], c.RowStep, scale, add)
				continue
			}
			edge := c.RowRange(i, iEnd).ColRange(j, min(c.Cols, j+b.Cols))
			padded := Matrix{edge.Rows, edge.Cols, simd.TileCols, 1, w.c[:]}
			padded.CopyFrom(edge)
			tile(a.Cols, b.Cols, strip.Data, strip.RowStep, strip.ColStep, b.Data, b.RowStep, padded.Data, padded.RowStep, scale, add)
			edge.CopyFrom(padded)
		}
	}
}
