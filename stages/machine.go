package stages

import (
	"time"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// Pace times a small matrix product, and returns how many times longer that took than on
// the processor that the stages' estimates are for.
func Pace() float64 {
	const size, reference = 384, 230e9 // operations a second, on one core
	a, product, best := linalg.New(size, size), linalg.New(size, size), time.Hour
	for range 5 {
		started := time.Now()
		linalg.Mul(product, a, a)
		best = min(best, time.Since(started))
	}
	pace := best.Seconds() * reference / (2 * size * size * size)
	if !simd.CanNarrow() { // which doubles the speed of about a third of the work
		pace *= 1.3
	}
	return pace
}

// Kernels names the instruction set that the stages use on this processor.
func Kernels() string { return simd.Name() }
