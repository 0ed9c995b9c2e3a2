package linalg

import "github.com/pollux/pollux/stages/internal/simd"

// Invert replaces a with its inverse by block Gauss-Jordan elimination. It does
// not pivot, so a must be diagonally dominant or positive definite.
func Invert(loop Loop, a Matrix) error {
	const smallest = 32
	n := a.Rows
	if n <= smallest {
		invertSmall(a)
		return nil
	}
	width := min(blockDepth, RoundUp(n/4, simd.Lanes))
	column, row := New(n, width), New(width, n)
	for k := 0; k < n; k += width {
		end := min(n, k+width)
		pivotRows, pivotCols := a.RowRange(k, end), a.ColRange(k, end)
		column, row := column.ColRange(0, end-k), row.RowRange(0, end-k)
		column.CopyFrom(pivotCols)
		pivot := column.RowRange(k, end)
		if err := Invert(Serial, pivot); err != nil {
			return err
		}
		// The eliminated columns make room for those of the inverse, which start as the identity's.
		pivotCols.Clear()
		for i := k; i < end; i++ {
			a.Set(i, i, 1)
		}
		Mul(row, pivot, pivotRows)
		pivot.Clear()
		if err := ParallelMulAdd(loop, a, column, row, -1); err != nil {
			return err
		}
		pivotRows.CopyFrom(row)
	}
	return nil
}

func invertSmall(a Matrix) {
	for k := range a.Rows {
		pivotRow, scale := a.Row(k), 1/a.At(k, k)
		pivotRow[k] = 1
		for j := range pivotRow {
			pivotRow[j] *= scale
		}
		for i := range a.Rows {
			if factor := a.At(i, k); i != k {
				a.Set(i, k, 0)
				simd.Axpy(a.Row(i), pivotRow, -factor)
			}
		}
	}
}
