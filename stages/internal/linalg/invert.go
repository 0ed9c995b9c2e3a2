package linalg

import "github.com/pollux/pollux/stages/internal/simd"

// wideDepth is how many pivots a wide device eliminates in one pass over a matrix.
const wideDepth = 1024

// WideInvertBytes is the memory that Invert needs on a wide device beside its matrix, with that of the device's products.
func WideInvertBytes(n int) int64 { return 24 * int64(n+wideDepth) * int64(min(n, wideDepth)) }

// Invert replaces a with its inverse by block Gauss-Jordan elimination. It does
// not pivot, so a must be diagonally dominant or positive definite.
func Invert(dev Device, a Matrix) {
	smallest, unit, depth := 32, simd.Lanes, blockDepth
	if dev.IsWide() {
		smallest, unit, depth = SmallOrder, SmallOrder, wideDepth
	}
	n := a.Rows
	if n <= smallest {
		dev.InvertSmall(a)
		return
	}
	width := min(depth, RoundUp(n/4, unit))
	column, row := dev.New(n, width), dev.New(width, n)
	defer dev.Free(column, row)
	for k := 0; k < n && dev.Err() == nil; k += width {
		end := min(n, k+width)
		pivotRows, pivotCols := a.RowRange(k, end), a.ColRange(k, end)
		column, row := column.ColRange(0, end-k), row.RowRange(0, end-k)
		dev.Copy(column, pivotCols)
		pivot := column.RowRange(k, end)
		dev.Share(1, func(_ int, own Device) { Invert(own, pivot) })
		dev.Mul(row, pivot, pivotRows)
		// The eliminated columns make room for those of the inverse.
		dev.Copy(row.ColRange(k, end), pivot)
		dev.Clear(pivotCols)
		dev.MulAdd(a, column, row, -1)
		dev.Copy(pivotRows, row)
	}
}
