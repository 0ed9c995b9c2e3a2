package linalg

import (
	"sync/atomic"

	"github.com/pollux/pollux/stages/internal/simd"
)

// A CPU is the Device of a Loop's threads, and any of them may call it. Once one loop
// has stopped early it runs no more, so a caller need only ask Err before it trusts a result.
type CPU struct {
	loop Loop
	err  atomic.Pointer[error]
}

// NewCPU returns the device that runs on the given Loop.
func NewCPU(loop Loop) *CPU { return &CPU{loop: loop} }

// Core is the CPU that uses the calling goroutine alone. It never stops early.
var Core = NewCPU(Serial)

// Loop is the CPU's Loop.
func (c *CPU) Loop(n int, body func(i int)) error {
	if c.Err() == nil {
		if err := c.loop(n, body); err != nil {
			c.err.CompareAndSwap(nil, new(err))
		}
	}
	return c.Err()
}

// Each is Loop for a caller that will ask Err.
func (c *CPU) Each(n int, body func(i int)) { _ = c.Loop(n, body) }

// Blocks calls body on [0, n) cut into ranges of the given size.
func (c *CPU) Blocks(n, size int, body func(from, to int)) { _ = Blocks(c.Loop, n, size, body) }

func (c *CPU) Err() error {
	if err := c.err.Load(); err != nil {
		return *err
	}
	return nil
}

func (c *CPU) Host() *CPU { return c }

func (*CPU) IsWide() bool { return false }

func (c *CPU) Share(n int, body func(i int, own Device)) { c.Each(n, func(i int) { body(i, Core) }) }

func (*CPU) New(rows, cols int) Matrix { return New(rows, cols) }

func (*CPU) Put(m Matrix) Matrix { return m }

func (*CPU) Get(m Matrix) Matrix { return m }

func (*CPU) Free(...Matrix) {}

func (*CPU) Clear(m Matrix) {
	if m.Cols == m.RowStep {
		clear(m.padded())
	} else {
		m.Clear()
	}
}

func (c *CPU) Copy(dst, src Matrix) {
	if dst.ColStep != 1 {
		dst, src = dst.T(), src.T()
	}
	c.byRows(dst.Rows, dst.Cols, func(from, to int) { dst.RowRange(from, to).CopyFrom(src.RowRange(from, to)) })
}

// byRows shares out a pass over memory, in pieces that are worth waking a thread for.
func (c *CPU) byRows(rows, cols int, body func(from, to int)) {
	if height := RoundUp(1<<16/(cols+1)+1, simd.Lanes); c != Core && rows > height {
		c.Blocks(rows, height, body)
	} else {
		body(0, rows)
	}
}

func (c *CPU) AddScaled(y, x Matrix, scale float32) {
	c.byRows(y.Rows, y.Cols, func(from, to int) {
		for i := from; i < to; i++ {
			simd.Axpy(y.Row(i), x.Row(i), scale)
		}
	})
}

func (*CPU) AddAt(m Matrix, entries []Entry) {
	for _, e := range entries {
		m.Data[int(e.Row)*m.RowStep+int(e.Col)] += e.Value
	}
}

func (c *CPU) AddPicked(dst, src Matrix, rows []int32, columns []Pick, scale float32) {
	isRun := src.ColStep == 1 && len(columns) >= simd.Lanes
	for j, p := range columns {
		isRun = isRun && p == Pick{columns[0].From + int32(j), columns[0].To + int32(j)}
	}
	c.byRows(len(rows), len(columns), func(from, to int) {
		for i := from; i < to; i++ {
			out, in := dst.Row(int(rows[i])), src.Data[i*src.RowStep:]
			if isRun {
				simd.Axpy(out[columns[0].To:][:len(columns)], in[columns[0].From:], scale)
				continue
			}
			for _, p := range columns {
				out[p.To] += scale * in[int(p.From)*src.ColStep]
			}
		}
	})
}

func (c *CPU) PowerSums(m Matrix) [][4]float64 {
	all := make([][4]float64, m.Cols)
	c.Blocks(m.Cols, simd.PanelCols, func(from, to int) {
		sums := all[from:to]
		for i := range m.Rows {
			for j, v := range m.Row(i)[from:to][:len(sums)] {
				x, sum := float64(v), &sums[j]
				square := x * x
				sum[0], sum[1], sum[2], sum[3] = sum[0]+x, sum[1]+square, sum[2]+square*x, sum[3]+square*square
			}
		}
	})
	return all
}

func (c *CPU) Mul(out, a, b Matrix) { c.product(out, a, b, 1, false) }

func (c *CPU) MulAdd(out, a, b Matrix, scale float32) { c.product(out, a, b, scale, true) }

func (c *CPU) product(out, a, b Matrix, scale float32, add bool) {
	if c == Core {
		product(simd.Tile, out, a, b, scale, add)
	} else {
		_ = parallelProduct(c.Loop, out, a, b, scale, add)
	}
}

func (*CPU) InvertSmall(a Matrix) {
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
