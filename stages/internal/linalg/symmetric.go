package linalg

import (
	"io"
	"math"
	"sync"
	"unsafe"

	"github.com/pollux/pollux/stages/internal/simd"
)

// bandRows is the height of the bands in which a Symmetric is stored.
const bandRows = 384

// A Symmetric matrix keeps its lower triangle only, in bands of rows that each
// end with their diagonal block.
type Symmetric struct {
	N     int
	bands []Matrix
}

// NewSymmetric returns an n by n matrix of zeros.
func NewSymmetric(n int) *Symmetric {
	s := &Symmetric{N: n}
	for i := 0; i < n; i += bandRows {
		end := min(n, i+bandRows)
		s.bands = append(s.bands, New(end-i, end))
	}
	return s
}

// SymmetricBytes is the memory of an n by n Symmetric.
func SymmetricBytes(n int) int64 { return 2 * int64(n) * int64(n+bandRows+4*simd.Lanes) }

// Row returns row i up to and including the diagonal, sharing s's memory.
func (s *Symmetric) Row(i int) []float32 { return s.bands[i/bandRows].Row(i % bandRows)[:i+1] }

// Bytes views numbers as their bytes, which are little-endian on every supported processor.
func Bytes[T float32 | float64 | ~[4]float64](x []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(x))), len(x)*int(unsafe.Sizeof(x[0])))
}

// Write writes the triangle row by row.
func (s *Symmetric) Write(w io.Writer) error {
	for i := range s.N {
		if _, err := w.Write(Bytes(s.Row(i))); err != nil {
			return err
		}
	}
	return nil
}

// AddFrom adds a matrix that Write wrote.
func (s *Symmetric) AddFrom(r io.Reader) error {
	row := make([]float32, s.N)
	for i := range s.N {
		if _, err := io.ReadFull(r, Bytes(row[:i+1])); err != nil {
			return err
		}
		simd.Axpy(s.Row(i), row, 1)
	}
	return nil
}

// Mul sets y to s·x.
func (s *Symmetric) Mul(loop Loop, y, x Matrix) error {
	return loop(len(s.bands), func(b int) {
		band := s.bands[b]
		from, to := b*bandRows, band.Cols
		for i := range band.Rows { // mirror the diagonal block, which no other band reads
			for j := range i {
				band.Set(j, from+i, band.At(i, from+j))
			}
		}
		out := y.RowRange(from, to)
		Mul(out, band, x.RowRange(0, to))
		for _, below := range s.bands[b+1:] {
			MulAdd(out, below.ColRange(from, to).T(), x.RowRange(below.Cols-below.Rows, below.Cols), 1)
		}
	})
}

// NarrowRun is the number of consecutive columns that AddNarrowGram sums in integers.
const NarrowRun = 2 * blockDepth

// NarrowScale returns the largest scale for simd.Narrow that cannot overflow in
// AddNarrowGram, given bounds on a value, and on the sum of squares of NarrowRun
// values of one row.
func NarrowScale(largest, squares float64) float32 {
	const margin = 0.97 // rounding may lengthen a row
	return float32(margin * min(math.MaxInt16/largest, math.Sqrt(math.MaxInt32/squares)))
}

// AddGram adds p·pᵀ to the rows and columns of s named by index, which ascends.
func (s *Symmetric) AddGram(loop Loop, index []int32, p Matrix) error {
	return s.addGram(loop, simd.Tile, index, p, 1)
}

// AddNarrowGram is AddGram for a p whose rows simd.Narrow has packed with the given scale.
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
