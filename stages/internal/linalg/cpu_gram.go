package linalg

import (
	"math"
	"math/rand/v2"
	"sync"

	"github.com/pollux/pollux/stages/internal/simd"
)

func (c *CPU) AddGram(s *Symmetric, index []int32, p Matrix) { c.addGram(simd.Tile, s, index, p, 1) }

func (c *CPU) AddLogGram(s *Symmetric, index []int32, p Matrix, total float64) []float64 {
	// Narrowing pays only on large batches, where its rounding also averages out.
	narrow, scale, sums := simd.CanNarrow() && p.Rows >= 512, narrowScale(total), make([]float64, p.Rows)
	c.byRows(p.Rows, p.Cols, func(from, to int) {
		for i := from; i < to; i++ {
			sums[i] = float64(simd.Log1p(p.Row(i)))
			if narrow {
				sums[i] = float64(simd.Narrow(p.Row(i), dither[i*2731%(len(dither)/2):], scale)) / float64(scale)
			}
		}
	})
	if narrow {
		c.addGram(simd.NarrowTile, s, index, p.ColRange(0, p.Cols/2), 1/(scale*scale))
	} else {
		c.AddGram(s, index, p)
	}
	return sums
}

// Networks have great runs of equal values, whose errors would add up if each went
// to the nearest integer. So each goes up or down by a fixed lottery that is right on average.
var dither = Random(rand.New(rand.NewPCG(1, 1)), 1, 1<<14, 0.499).Row(0)

// narrowScale is the largest factor at which the logarithms, and a run of their products, fit their integers.
// The squares of k logarithms are largest when the k are equal, and k·log²(1 + total/k) peaks at total/k = 3.92.
func narrowScale(total float64) float32 {
	const run, margin = 2 * blockDepth, 0.95 // rounding may lengthen a row
	k := min(run, total/3.92)
	each := math.Log1p(total / k)
	return float32(margin * min(math.MaxInt16/math.Log1p(total), math.Sqrt(math.MaxInt32/(k*each*each))))
}

var gramBlocks = sync.Pool{New: func() any { return new(Matrix) }}

func (c *CPU) addGram(tile tileFunc, s *Symmetric, index []int32, p Matrix, scale float32) {
	const width = 3 * simd.TileCols // narrow, as half of each diagonal block is wasted
	c.Blocks(p.Rows, width, func(from, to int) {
		block := gramBlocks.Get().(*Matrix)
		defer gramBlocks.Put(block)
		*block = block.Reshape(p.Rows-from, to-from)
		product(tile, *block, p.RowRange(from, p.Rows), p.RowRange(from, to).T(), scale, false)
		for i := from; i < p.Rows; i++ {
			row, columns := s.Row(int(index[i])), index[from:min(to, i+1)]
			for j, v := range block.Row(i - from)[:len(columns)] {
				row[columns[j]] += v
			}
		}
	})
}
