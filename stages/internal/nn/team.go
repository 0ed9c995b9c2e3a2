// Package nn has the layers and the optimiser of every neural method, as PyTorch defines them.
//
// Activations have a row for each unit and a column for each sample, so that a usual batch is
// a tile or two wide and needs no packing. A gradient is never stored whole: a layer makes it for
// a chunk of its weights, and Adam uses it at once, while both are in cache.
package nn

import (
	"sync/atomic"

	"github.com/pollux/pollux/stages/internal/linalg"
)

// A Team runs the many short loops of a step. Once one has stopped early it runs no
// more, so a caller need only ask Err before it trusts a result.
type Team struct {
	loop linalg.Loop
	err  atomic.Pointer[error]
}

// NewTeam returns a team that runs on the given Loop.
func NewTeam(loop linalg.Loop) *Team { return &Team{loop: loop} }

// Err says why a loop stopped early, if one did.
func (t *Team) Err() error {
	if err := t.err.Load(); err != nil {
		return *err
	}
	return nil
}

func (t *Team) run(n int, body func(i int)) error {
	if t.Err() == nil {
		if err := t.loop(n, body); err != nil {
			t.err.CompareAndSwap(nil, new(err))
		}
	}
	return nil
}

// Each calls body(0) to body(n-1).
func (t *Team) Each(n int, body func(i int)) { _ = t.run(n, body) }

// Blocks calls body on [0, n) cut into ranges of the given size.
func (t *Team) Blocks(n, size int, body func(from, to int)) { _ = linalg.Blocks(t.run, n, size, body) }

// Mul sets c to a·b.
func (t *Team) Mul(c, a, b linalg.Matrix) { _ = linalg.ParallelMul(t.run, c, a, b) }

// MulAdd adds a·b to c.
func (t *Team) MulAdd(c, a, b linalg.Matrix) { _ = linalg.ParallelMulAdd(t.run, c, a, b, 1) }

// Copy overwrites dst with src, which may be transposed.
func (t *Team) Copy(dst, src linalg.Matrix) {
	t.Blocks(dst.Rows, 64, func(from, to int) { dst.RowRange(from, to).CopyFrom(src.RowRange(from, to)) })
}
