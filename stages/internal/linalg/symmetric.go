package linalg

import (
	"io"
	"unsafe"

	"github.com/pollux/pollux/stages/internal/simd"
)

// bandRows is the height of the bands in which a Symmetric is stored.
const bandRows = 384

// A Symmetric matrix keeps its lower triangle, in bands of rows that each end with their diagonal block.
type Symmetric struct {
	N     int
	bands []Matrix
}

// NewSymmetric returns an n by n matrix of zeros on the host.
func NewSymmetric(n int) *Symmetric { return NewSymmetricOn(Core, n) }

// NewSymmetricOn returns an n by n matrix of zeros on a device.
func NewSymmetricOn(dev Device, n int) *Symmetric {
	s := &Symmetric{N: n}
	for i := 0; i < n; i += bandRows {
		end := min(n, i+bandRows)
		s.bands = append(s.bands, dev.New(end-i, end))
	}
	return s
}

// MoveTo takes s from the host to a device. It mirrors the diagonal blocks, so that products can take whole bands.
func (s *Symmetric) MoveTo(dev Device) {
	for b, band := range s.bands {
		block := band.ColRange(b*bandRows, band.Cols)
		for i := range block.Rows {
			for j, v := range block.Row(i)[:i] {
				block.Set(j, i, v)
			}
		}
		s.bands[b] = dev.Put(band)
	}
}

// MoveFrom brings s back to the host.
func (s *Symmetric) MoveFrom(dev Device) {
	for b, band := range s.bands {
		s.bands[b] = dev.Get(band)
		dev.Free(band)
	}
}

// SymmetricBytes is the memory of an n by n Symmetric.
func SymmetricBytes(n int) int64 { return 2 * int64(n) * int64(n+bandRows+4*simd.Lanes) }

// Row returns row i up to and including the diagonal, sharing s's memory.
func (s *Symmetric) Row(i int) []float32 { return s.bands[i/bandRows].Row(i % bandRows)[:i+1] }

// Bytes views numbers as their bytes, which are little-endian on every supported processor.
func Bytes[T int32 | uintptr | float32 | float64 | ~[4]float64 | Entry | Pick](x []T) []byte {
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

// EachBand visits the bands of s, which is on the device.
func (s *Symmetric) EachBand(dev Device, visit func(own Device, first int, band Matrix)) {
	dev.Share(len(s.bands), func(i int, own Device) {
		band := s.bands[len(s.bands)-1-i] // the longest first, so that the threads finish together
		visit(own, band.Cols-band.Rows, band)
	})
}

// mul sets y to s·x, after MoveTo.
func (s *Symmetric) mul(dev Device, y, x Matrix) {
	s.EachBand(dev, func(own Device, first int, band Matrix) {
		out := y.RowRange(first, band.Cols)
		own.Mul(out, band, x.RowRange(0, band.Cols))
		for _, below := range s.bands[first/bandRows+1:] {
			own.MulAdd(out, below.ColRange(first, band.Cols).T(), x.RowRange(below.Cols-below.Rows, below.Cols), 1)
		}
	})
}
