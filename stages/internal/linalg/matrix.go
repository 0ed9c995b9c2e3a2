// Package linalg is dense float32 linear algebra on one matrix product, and the Device that it runs on.
//
// Results go into the first argument. No result depends on how many threads a
// Loop uses: every sum has a fixed order.
package linalg

import (
	"math/rand/v2"

	"github.com/pollux/pollux/stages/internal/simd"
)

// A Loop calls body(0) to body(n-1), perhaps several at once, and waits for
// them. It may stop early, and then says why.
type Loop = func(n int, body func(i int)) error

// Serial is the Loop that uses the calling goroutine alone.
func Serial(n int, body func(i int)) error {
	for i := range n {
		body(i)
	}
	return nil
}

// Blocks runs a Loop over [0, n) cut into ranges of the given size.
func Blocks(loop Loop, n, size int, body func(from, to int)) error {
	return loop((n+size-1)/size, func(i int) { body(i*size, min(n, (i+1)*size)) })
}

// A Matrix is a view of Data: element (i, j) is Data[i*RowStep+j*ColStep].
// ColStep is 1 except in a transposed view, which only products accept.
type Matrix struct {
	Rows, Cols       int
	RowStep, ColStep int
	Data             []float32
}

// New returns a matrix of zeros.
func New(rows, cols int) Matrix { return Matrix{}.Reshape(rows, cols) }

// Random returns a matrix of values uniform on (-bound, bound).
func Random(rng *rand.Rand, rows, cols int, bound float32) Matrix {
	m := New(rows, cols)
	for i := range rows {
		for j := range cols {
			m.Set(i, j, bound*(2*rng.Float32()-1))
		}
	}
	return m
}

// RoundUp returns the first multiple of unit from n on.
func RoundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// RowStep is that of every new matrix with so many columns.
func RowStep(cols int) int {
	step := RoundUp(cols, simd.Lanes)
	if step%256 == 0 {
		step += simd.Lanes // else a column falls into few cache sets
	}
	return step
}

// Reshape returns a matrix of the given size and unspecified content, in m's
// memory if that is large enough.
func (m Matrix) Reshape(rows, cols int) Matrix {
	step := RowStep(cols)
	if cap(m.Data) < rows*step {
		m.Data = make([]float32, rows*step)
		adviseHugePages(m.Data)
	}
	return Matrix{rows, cols, step, 1, m.Data[:rows*step]}
}

// At returns element (i, j).
func (m Matrix) At(i, j int) float32 { return m.Data[i*m.RowStep+j*m.ColStep] }

// Set sets element (i, j).
func (m Matrix) Set(i, j int, v float32) { m.Data[i*m.RowStep+j*m.ColStep] = v }

// Row returns row i, sharing m's memory.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.RowStep:][:m.Cols] }

// T returns the transposed view.
func (m Matrix) T() Matrix { return Matrix{m.Cols, m.Rows, m.ColStep, m.RowStep, m.Data} }

// RowRange returns the view of rows from up to to.
func (m Matrix) RowRange(from, to int) Matrix {
	m.Rows, m.Data = to-from, m.Data[min(from*m.RowStep, len(m.Data)):]
	return m
}

// ColRange returns the view of columns from up to to.
func (m Matrix) ColRange(from, to int) Matrix { return m.T().RowRange(from, to).T() }

// CopyFrom overwrites m with src, which has the same shape and may be transposed.
func (m Matrix) CopyFrom(src Matrix) {
	if src.ColStep == 1 {
		for i := range m.Rows {
			copy(m.Row(i), src.Row(i))
		}
		return
	}
	j, columns := 0, src.T()
	for ; j+4 <= m.Cols; j += 4 {
		a := columns.Row(j)
		b, c, d := columns.Row(j + 1)[:len(a)], columns.Row(j + 2)[:len(a)], columns.Row(j + 3)[:len(a)]
		for i := range a {
			*(*[4]float32)(m.Data[i*m.RowStep+j:]) = [4]float32{a[i], b[i], c[i], d[i]}
		}
	}
	for ; j < m.Cols; j++ {
		for i, v := range columns.Row(j) {
			m.Set(i, j, v)
		}
	}
}

// ColumnSums adds up each column, in float64.
func (m Matrix) ColumnSums() []float64 {
	sums := make([]float64, m.Cols)
	for i := range m.Rows {
		for j, v := range m.Row(i) {
			sums[j] += float64(v)
		}
	}
	return sums
}

// Clear sets every element to zero.
func (m Matrix) Clear() {
	for i := range m.Rows {
		clear(m.Row(i))
	}
}
