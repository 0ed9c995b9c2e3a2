package linalg

import (
	"errors"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestSweepMatchesTheBlockInverse(t *testing.T) {
	for _, size := range [][2]int{{1, 1}, {20, 7}, {bandRows + 150, bandRows + 141}} {
		n, pivots := size[0], size[1]
		// A few large eigenvalues over a ridge, as kernels have.
		x := dense(Random(rand.New(rand.NewPCG(1, 2)), n, 5, 4))
		whole := times(x, x.T())
		whole.Add(whole, identity(n))
		s, got := symmetric(whole), New(n, n)
		must(t, s.Sweep(NewCPU(threaded), pivots))
		must(t, Blocks(Serial, n, 100, func(from, to int) { s.Columns(got.ColRange(from, to), from) }))

		var inverse mat.Dense
		must(t, inverse.Inverse(whole.Slice(0, pivots, 0, pivots)))
		rows := whole.Slice(0, pivots, 0, n)
		weights, want := times(&inverse, rows), mat.NewDense(n, n, nil)
		want.Sub(whole, times(rows.T(), weights))
		want.Copy(weights)
		want.Copy(weights.T())
		inverse.Scale(-1, &inverse)
		want.Copy(&inverse)
		wantClose(t, dense(got), want, 1e-3)
	}
}

func TestSweepRefusesAnIndefiniteMatrix(t *testing.T) {
	if err := symmetric(mat.NewDense(2, 2, []float64{1, 2, 2, 1})).Sweep(Core, 2); !errors.Is(err, ErrNotDefinite) {
		t.Error(err)
	}
}
