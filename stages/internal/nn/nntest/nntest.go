// Package nntest checks models' gradients against the slopes of their losses.
package nntest

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/pollux/pollux/stages/internal/nn"
	"github.com/pollux/pollux/stages/internal/simd"
)

// Shake moves the first so many columns of p a little, so that no test rests on a value of 0 or 1.
func Shake(rng *rand.Rand, p *nn.Parameter, columns int) {
	for i := range p.Rows {
		for j := range columns {
			p.Row(i)[j] += 0.3 * (rng.Float32() - 0.5)
		}
	}
}

// CheckGradient takes an adam that has made one step at a rate of 0, and the loss of that step by
// its definition, in float64. It tries weights among the first so many columns of p.
func CheckGradient(t *testing.T, name string, adam *nn.Adam, p *nn.Parameter, columns int, loss func() float64) {
	t.Helper()
	rng := rand.New(rand.NewPCG(1, 0))
	var got, want [12]float64
	var largest float64
	for k := range got {
		i, j := rng.IntN(p.Rows), rng.IntN(columns)
		w := p.At(i, j)
		lossAt := func(v float32) float64 {
			p.Set(i, j, v)
			defer p.Set(i, j, w)
			return loss()
		}
		up, down := w+1e-6, w-1e-6
		got[k] = float64(adam.Momentum(p).At(i, j)) / (1 - simd.AdamBeta1) / adam.Scale
		want[k] = (lossAt(up) - lossAt(down)) / (float64(up) - float64(down))
		largest = max(largest, math.Abs(want[k]))
	}
	for k := range got {
		if !(math.Abs(got[k]-want[k]) < 1e-3*largest) {
			t.Fatalf("%s has the gradients %.5g, want %.5g", name, got, want)
		}
	}
}
