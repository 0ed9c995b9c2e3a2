package nn

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// checkProduct fails unless got is scale·a·b.
func checkProduct(t *testing.T, name string, got, a, b linalg.Matrix, scale float64) {
	t.Helper()
	for i := range a.Rows {
		for j := range b.Cols {
			var want float64
			for k := range a.Cols {
				want += scale * float64(a.At(i, k)) * float64(b.At(k, j))
			}
			if !(math.Abs(float64(got.At(i, j))-want) < 1e-4) {
				t.Fatalf("%s has %g at (%d, %d), want %g", name, got.At(i, j), i, j, want)
			}
		}
	}
}

// The sizes leave a ragged chunk and a ragged panel, and give a shard several chunks.
const manyRows, manyCols = 2*ChunkRows + 5, panelCols + 7

func TestDense(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	l := NewDense(linalg.Core, rng, Shape{Inputs: manyCols, Units: manyRows, Bias: true, Shards: 2}, 1, 1)
	for _, samples := range []int{5, 3} {
		in, byOut, out := linalg.Random(rng, manyCols+1, samples, 1), linalg.Random(rng, manyRows, samples, 1), linalg.New(manyRows, samples)
		for sample := range samples {
			in.Set(manyCols, sample, 1)
		}
		l.Input(samples).CopyFrom(in.RowRange(0, manyCols))
		l.Forward(out)
		checkProduct(t, "the output", out, l.Weights.ColRange(0, manyCols+1), in, 1)
		adam := NewAdam(0, l.Weights)
		adam.Begin()
		checkProduct(t, "the input's gradient", l.Backward(adam, true, byOut), l.Weights.ColRange(0, manyCols).T(), byOut, 1)
		checkProduct(t, "the momentum", adam.Momentum(l.Weights), byOut, in.T(), 1-simd.AdamBeta1)
	}
}

func TestWide(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	l, in, byOut := NewWide(linalg.Core, rng, manyRows, manyCols, 1), linalg.Random(rng, 5, manyRows, 1), linalg.Random(rng, manyCols, 5, 1)
	checkProduct(t, "the output", l.Forward(in), l.Weights.ColRange(0, manyCols).T(), in.T(), 1)
	adam := NewAdam(0, l.Weights)
	adam.Begin()
	l.Backward(adam, byOut)
	checkProduct(t, "the momentum", adam.Momentum(l.Weights), in.T(), byOut.T(), 1-simd.AdamBeta1)
}

func TestAdamWithAPenaltyOnAllButTheLastColumn(t *testing.T) {
	const rate, penalty, scale = 0.1, 0.5, 1000
	rng := rand.New(rand.NewPCG(1, 0))
	p := &Parameter{Matrix: linalg.Random(rng, 1, 3, 1)}
	p.Penalise(2)
	adam := NewAdam(rate, p)
	adam.Penalty, adam.Scale = penalty, scale
	w := [3]float64{float64(p.Data[0]), float64(p.Data[1]), float64(p.Data[2])}
	var m, v [3]float64
	for step := 1.0; step <= 5; step++ {
		gradient, norm := linalg.Random(rng, 1, 3, scale), math.Hypot(w[0], w[1])
		for i := range w {
			g := float64(gradient.Data[i]) / scale
			if i < 2 {
				g += penalty * w[i] / norm
			}
			m[i], v[i] = 0.9*m[i]+0.1*g, 0.999*v[i]+0.001*g*g
			w[i] -= rate * m[i] / (1 - math.Pow(0.9, step)) / (math.Sqrt(v[i]/(1-math.Pow(0.999, step))) + 1e-8)
		}
		loss := adam.Begin()
		adam.Update(p, 0, gradient)
		for i, want := range w {
			if math.Abs(float64(p.Data[i])-want) > 1e-5 || math.Abs(loss-penalty*norm) > 1e-5 {
				t.Fatalf("step %g: the loss is %g and the weights %g, want %g and %g", step, loss, p.Row(0), penalty*norm, w)
			}
		}
	}
}

func TestNormRemembersTheBatches(t *testing.T) {
	l, x := NewNorm(linalg.Core, 1), linalg.New(1, 2)
	// Ten batches with means of 1 to 10 count alike, and an eleventh a tenth. Each has a variance of 2.
	for mean := float32(1); mean <= 11; mean++ {
		copy(x.Data, []float32{mean - 1, mean + 1})
		l.Forward(x, x, true)
	}
	const mean = 0.9*5.5 + 0.1*11
	copy(x.Data, []float32{mean + math.Sqrt2, mean - math.Sqrt2})
	l.Forward(x, x, false)
	if math.Abs(float64(x.Data[0])-1) > 1e-4 || math.Abs(float64(x.Data[1])+Slope) > 1e-4 {
		t.Error(x.Row(0))
	}
}
