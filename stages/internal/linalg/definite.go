package linalg

import (
	"cmp"
	"errors"
	"math"

	"github.com/pollux/pollux/stages/internal/simd"
)

// ErrNotDefinite reports a matrix that is not positive definite, as far as float32 can tell.
var ErrNotDefinite = errors.New("the matrix is not positive definite")

// Columns copies the columns from the given one on into out, after Sweep.
func (s *Symmetric) Columns(out Matrix, from int) {
	s.crossing(out, from, func(stored, piece Matrix) { Core.Copy(piece, stored) })
}

// crossing visits all that s stores of some columns, and of the rows that mirror them, each beside its piece of the columns.
func (s *Symmetric) crossing(columns Matrix, from int, visit func(stored, piece Matrix)) {
	for _, band := range s.bands[from/bandRows:] {
		first, end := band.Cols-band.Rows, min(from+columns.Cols, band.Cols)
		visit(band.ColRange(from, end), columns.RowRange(first, band.Cols).ColRange(0, end-from))
		if start := max(from, first); start < end {
			visit(band.RowRange(start-first, end-first), columns.RowRange(0, band.Cols).ColRange(start-from, end-from).T())
		}
	}
}

// SweepBytes is the memory that Sweep needs beside its matrix.
func SweepBytes(n int) int64 { return 2 * 4 * int64(n) * (blockDepth + simd.Lanes) }

// Sweep applies the sweep operator to the first so many rows and columns, in place and in
// n²·pivots operations. With A positive definite, it turns
//
//	A  Bᵀ        −A⁻¹   A⁻¹·Bᵀ
//	B  C   into  B·A⁻¹  C − B·A⁻¹·Bᵀ.
//
// Each block of pivots goes through its Cholesky factor, whose rounding errors are the square root of its inverse's.
// s starts and ends on the host.
func (s *Symmetric) Sweep(dev Device, pivots int) error {
	s.MoveTo(dev)
	defer s.MoveFrom(dev)
	width := min(pivots, blockDepth)
	columns, whitened := dev.New(s.N, width), dev.New(s.N, width)
	defer dev.Free(columns, whitened)
	var diagonal []Entry
	for i := range int32(width) {
		diagonal = append(diagonal, Entry{i, i, -1})
	}
	for from := 0; from < pivots; from += width {
		to := min(pivots, from+width)
		columns, whitened := columns.ColRange(0, to-from), whitened.ColRange(0, to-from)
		s.crossing(columns, from, func(stored, piece Matrix) { dev.Copy(piece, stored) })
		pivot := columns.RowRange(from, to)
		root, err := inverseRoot(dev.Get(pivot))
		if err := cmp.Or(dev.Err(), err); err != nil {
			return err
		}
		root = dev.Put(root)
		// With −I in its place, the products below turn the pivot into minus its inverse.
		dev.Clear(pivot)
		dev.AddAt(pivot, diagonal[:to-from])
		dev.Mul(whitened, columns, root.T())
		s.EachBand(dev, func(own Device, first int, band Matrix) {
			rows := whitened.RowRange(first, band.Cols)
			own.MulAdd(band, rows, whitened.RowRange(0, band.Cols).T(), -1)
			own.Mul(columns.RowRange(first, band.Cols), rows, root)
		})
		s.crossing(columns, from, dev.Copy)
		dev.Free(root)
	}
	return dev.Err()
}

// inverseRoot returns the inverse of a's lower Cholesky factor, by elimination beside the identity. It uses a up.
func inverseRoot(a Matrix) (Matrix, error) {
	root := New(a.Rows, RoundUp(a.Rows, simd.Lanes))
	for k := range a.Rows {
		pivot := a.At(k, k)
		if !(pivot > 0) {
			return Matrix{}, ErrNotDefinite
		}
		root.Set(k, k, 1)
		done, rest := root.Row(k)[:RoundUp(k+1, simd.Lanes)], k&^(simd.Lanes-1)
		for i := k + 1; i < a.Rows; i++ {
			factor := -a.At(k, i) / pivot
			simd.Axpy(a.Row(i)[rest:], a.Row(k)[rest:], factor)
			simd.Axpy(root.Row(i)[:len(done)], done, factor)
		}
		scale := float32(1 / math.Sqrt(float64(pivot)))
		for j := range done {
			done[j] *= scale
		}
	}
	return root.ColRange(0, a.Rows), nil
}
