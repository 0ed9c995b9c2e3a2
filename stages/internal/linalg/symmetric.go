package linalg

import (
	"io"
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

// Read reads what Write wrote.
func (s *Symmetric) Read(r io.Reader) error {
	for i := range s.N {
		if _, err := io.ReadFull(r, Bytes(s.Row(i))); err != nil {
			return err
		}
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
