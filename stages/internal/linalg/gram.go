package linalg

import (
	"math"
	"math/rand/v2"
	"sync"

	"github.com/pollux/pollux/stages/internal/simd"
)

// NarrowRun is the number of consecutive columns that AddNarrowGram sums in integers.
const NarrowRun = 2 * blockDepth

// NarrowScale returns the largest scale for NarrowRow that cannot overflow in
// AddNarrowGram, given bounds on a value, and on the sum of squares of NarrowRun
// values of one row.
func NarrowScale(largest, squares float64) float32 {
	const margin = 0.95 // rounding may lengthen a row
	return float32(margin * min(math.MaxInt16/largest, math.Sqrt(math.MaxInt32/squares)))
}

var dither = Random(rand.New(rand.NewPCG(1, 1)), 1, 1<<14, 0.499).Row(0)

// NarrowRow rounds row i of p to multiples of 1/scale, packs it for AddNarrowGram,
// and returns the sum of the rounded values. p has up to 8,192 columns, a multiple of simd.Lanes.
//
// Networks have great runs of equal values, whose errors would add up if each went
// to the nearest multiple. So each goes up or down by a fixed lottery that is right on average.
func NarrowRow(p Matrix, i int, scale float32) float64 {
	return float64(simd.Narrow(p.Row(i), dither[i*2731%(len(dither)/2):], scale)) / float64(scale)
}

// AddGram adds p·pᵀ to the rows and columns of s named by index, which ascends.
func (s *Symmetric) AddGram(loop Loop, index []int32, p Matrix) error {
	return s.addGram(loop, simd.Tile, index, p, 1)
}

// AddNarrowGram is AddGram for a p whose rows NarrowRow has packed with the given scale.
func (s *Symmetric) AddNarrowGram(loop Loop, index []int32, p Matrix, scale float32) error {
	return s.addGram(loop, simd.NarrowTile, index, p.ColRange(0, p.Cols/2), 1/(scale*scale))
}

var gramBlocks = sync.Pool{New: func() any { return new(Matrix) }}

func (s *Symmetric) addGram(loop Loop, tile tileFunc, index []int32, p Matrix, scale float32) error {
	const width = 3 * simd.TileCols // narrow, as half of each diagonal block is wasted
	return Blocks(loop, p.Rows, width, func(from, to int) {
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
