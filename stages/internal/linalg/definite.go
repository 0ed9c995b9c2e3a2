package linalg

import (
	"cmp"
	"errors"
	"math"

	"github.com/pollux/pollux/stages/internal/simd"
)

// ErrNotDefinite reports a matrix that is not positive definite, as far as float32 can tell.
var ErrNotDefinite = errors.New("the matrix is not positive definite")

// EachBand visits s as bands of rows, each from its first row up to the end of its diagonal
// block. What a band holds above the diagonal means nothing.
func (s *Symmetric) EachBand(loop Loop, visit func(first int, band Matrix)) error {
	return loop(len(s.bands), func(i int) {
		band := s.bands[len(s.bands)-1-i] // the longest first, so that the threads finish together
		visit(band.Cols-band.Rows, band)
	})
}

// Columns copies s's columns from the given one on into out.
func (s *Symmetric) Columns(out Matrix, from int) {
	s.above(from, from+out.Cols, func(first int, rows Matrix) {
		out.RowRange(0, rows.Cols).ColRange(first-from, first-from+rows.Rows).CopyFrom(rows.T())
	})
	for i := from; i < s.N; i++ {
		copy(out.Row(i), s.Row(i)[from:])
	}
}

// setColumns reverses Columns.
func (s *Symmetric) setColumns(in Matrix, from int) {
	s.above(from, from+in.Cols, func(first int, rows Matrix) {
		rows.CopyFrom(in.RowRange(0, rows.Cols).ColRange(first-from, first-from+rows.Rows).T())
	})
	for i := from; i < s.N; i++ {
		copy(s.Row(i)[from:], in.Row(i))
	}
}

// above visits the rows that mirror the upper part of some columns, in one piece for each band.
func (s *Symmetric) above(from, to int, visit func(first int, rows Matrix)) {
	for from < to {
		band := s.bands[from/bandRows]
		end := min(to, band.Cols)
		visit(from, band.RowRange(from%bandRows, from%bandRows+end-from).ColRange(0, end))
		from = end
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
func (s *Symmetric) Sweep(loop Loop, pivots int) error {
	width := min(pivots, blockDepth)
	columns, whitened := New(s.N, width), New(s.N, width)
	for from := 0; from < pivots; from += width {
		to := min(pivots, from+width)
		columns, whitened := columns.ColRange(0, to-from), whitened.ColRange(0, to-from)
		s.Columns(columns, from)
		pivot := columns.RowRange(from, to)
		root, err := inverseRoot(pivot)
		if err != nil {
			return err
		}
		// With −I in its place, the products below turn the pivot into minus its inverse.
		pivot.Clear()
		for i := range pivot.Rows {
			pivot.Set(i, i, -1)
		}
		err = cmp.Or(
			ParallelMul(loop, whitened, columns, root.T()),
			s.EachBand(loop, func(first int, band Matrix) {
				rows := whitened.RowRange(first, band.Cols)
				MulAdd(band, rows, whitened.RowRange(0, band.Cols).T(), -1)
				Mul(columns.RowRange(first, band.Cols), rows, root)
			}))
		if err != nil {
			return err
		}
		s.setColumns(columns, from)
	}
	return nil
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
