package cuda

import (
	"cmp"
	"context"
	"fmt"
	"unsafe"

	"github.com/pollux/pollux/stages/internal/linalg"
)

// A GPU is one task's use of a Card.
type GPU struct {
	*stream
	ctx     context.Context
	host    *linalg.CPU
	kernels map[string]uintptr
	// held has the size of each allocation.
	held        map[pointer]int
	bytes, peak int64
}

// Use lends work a device, for the calling goroutine alone, and then frees all that it holds.
// Tasks on other goroutines may use the card at the same time. Once ctx ends, the device's Err says so.
func (c *Card) Use(ctx context.Context, host *linalg.CPU, work func(*GPU) error) error {
	var result error
	err := attempt(func() {
		g := &GPU{stream: c.borrow(), ctx: ctx, host: host, kernels: c.kernels, held: map[pointer]int{}}
		defer c.giveBack(g.stream)
		defer g.releaseAll()
		result = cmp.Or(work(g), g.Err())
		g.wait() // a kernel's failure shows only now
	})
	if err != nil {
		return fmt.Errorf("on the %s: %w", c.Name, err)
	}
	return result
}

func (g *GPU) releaseAll() {
	for p := range g.held {
		g.release(p)
	}
	_ = attempt(g.wait) // so that other streams can have the memory
}

// Peak is the most memory that the task has held.
func (g *GPU) Peak() int64 { return g.peak }

func (g *GPU) Host() *linalg.CPU { return g.host }

func (*GPU) IsWide() bool { return true }

func (g *GPU) Share(n int, body func(i int, own linalg.Device)) {
	for i := range n {
		body(i, g)
	}
}

func (g *GPU) Err() error { return cmp.Or(context.Cause(g.ctx), g.host.Err()) }

// hold returns memory of unspecified content.
func (g *GPU) hold(size int) pointer {
	p := g.allocate(size)
	g.held[p] = size
	g.bytes += int64(size)
	g.peak = max(g.peak, g.bytes)
	return p
}

func (g *GPU) release(p pointer) {
	g.bytes -= int64(g.held[p])
	delete(g.held, p)
	g.free(p)
}

func address(m linalg.Matrix) pointer { return unsafe.Pointer(unsafe.SliceData(m.Data)) }

// room is New without the zeros. The card's addresses are apart from the host's, so a slice can stand for them.
func (g *GPU) room(rows, cols int) linalg.Matrix {
	size := rows * linalg.RowStep(cols)
	return linalg.Matrix{Data: unsafe.Slice((*float32)(g.hold(4*size)), size)}.Reshape(rows, cols)
}

func (g *GPU) New(rows, cols int) linalg.Matrix {
	m := g.room(rows, cols)
	g.zero(address(m), 4*len(m.Data))
	return m
}

func (g *GPU) Free(matrices ...linalg.Matrix) {
	for _, m := range matrices {
		if m.Data != nil {
			g.release(address(m))
		}
	}
}

// isCompact reports whether m is laid out like a new matrix, so that one copy can move it.
func isCompact(m linalg.Matrix) bool {
	return m.ColStep == 1 && m.RowStep == linalg.RowStep(m.Cols) && len(m.Data) >= m.Rows*m.RowStep
}

func (g *GPU) Put(m linalg.Matrix) linalg.Matrix {
	if !isCompact(m) {
		compact := linalg.New(m.Rows, m.Cols)
		g.host.Copy(compact, m)
		m = compact
	}
	on := g.room(m.Rows, m.Cols)
	g.upload(address(on), linalg.Bytes(m.Data[:len(on.Data)]))
	return on
}

func (g *GPU) Get(m linalg.Matrix) linalg.Matrix {
	if !isCompact(m) {
		compact := g.New(m.Rows, m.Cols)
		defer g.Free(compact)
		g.Copy(compact, m)
		m = compact
	}
	host := linalg.New(m.Rows, m.Cols)
	g.download(linalg.Bytes(host.Data), address(m))
	return host
}

// collect returns the n values that a kernel writes.
func collect[T float64 | [4]float64](g *GPU, n int, write func(pointer)) []T {
	values := make([]T, n)
	p := g.hold(len(linalg.Bytes(values)))
	defer g.release(p)
	write(p)
	g.download(linalg.Bytes(values), p)
	return values
}
