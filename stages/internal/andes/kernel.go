package andes

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/simd"
)

// radius bounds the spectrum of A, or with degrees of D + A, from above (Collatz and Wielandt).
func radius(g *network.Graph, degrees []float64, withDegrees bool) (bound float64) {
	x := slices.Repeat([]float64{1}, len(degrees))
	for range 40 {
		next := make([]float64, len(x))
		bound = 0
		for i := range x {
			for e := g.Starts[i]; e < g.Starts[i+1]; e++ {
				next[i] += float64(g.Weights[e]) * x[g.Neighbours[e]]
			}
			if withDegrees {
				next[i] += degrees[i] * x[i]
			}
			bound = max(bound, next[i]/x[i])
		}
		floats.AddScaled(next, bound/4, x) // keeps every entry positive, and a bipartite graph from oscillating
		floats.ScaleTo(x, 1/floats.Max(next), next)
	}
	return bound
}

// graphKernel writes the exponent as reach·(M + shift), with M's spectrum in [−1, 1], and sums M's Chebyshev series.
func graphKernel(loop linalg.Loop, out linalg.Matrix, g *network.Graph, heat bool, rows, cols Pool) error {
	const time = 0.1
	degrees := g.Degrees()
	n, half, shift := len(degrees), radius(g, degrees, heat), 0.0
	if heat {
		half, shift = half/2, -1
	}
	if reach := time * half; !heat && reach > 30 || reach > 1e6 {
		return errors.New("the network's weights or degrees are too large for this kernel; scale the weights down")
	}
	series := chebyshevSeries(func(x float64) float64 { return math.Exp(time * half * (x + shift)) }, 40+int(8*math.Sqrt(time*half)))
	// Two panels lie one above the other. Sweeping either with keep −1 gives 2M·Tₖ − Tₖ₋₁ from the other.
	starts, offsets := []int32{0}, [2][]int32{}
	var weights []float32
	for i := range n {
		add := func(to int32, weight float64) {
			offsets[0], offsets[1] = append(offsets[0], (to+int32(n))*simd.PanelCols), append(offsets[1], to*simd.PanelCols)
			weights = append(weights, float32(2*weight))
		}
		for e := g.Starts[i]; e < g.Starts[i+1]; e++ {
			add(g.Neighbours[e], float64(g.Weights[e])/half)
		}
		if heat {
			add(int32(i), 1-degrees[i]/half)
		}
		starts = append(starts, int32(len(weights)))
	}
	return linalg.Blocks(loop, len(cols), simd.PanelCols, func(from, to int) {
		panels, release := borrow(3*n, simd.PanelCols)
		defer release()
		clear(panels.Data)
		panel := func(k int) []float32 { return panels.Data[k*n*simd.PanelCols:][:n*simd.PanelCols] }
		for lane, gene := range cols[from:to] {
			panels.Set(int(gene), lane, 1)
		}
		for k, coefficient := range series {
			if k > 0 {
				simd.Sweep(panels.Data, k%2*n, starts, offsets[k%2], weights, new([simd.PanelCols]float32), -1, 0)
			}
			if k == 1 {
				simd.Axpy(panel(1), panel(1), -0.5)
			}
			simd.Axpy(panel(2), panel(k%2), float32(coefficient))
		}
		gather(out.ColRange(from, to), panels.RowRange(2*n, 3*n), rows)
	})
}

// chebyshevSeries returns f's coefficients on [−1, 1], for as long as float32 could notice them.
func chebyshevSeries(f func(float64) float64, most int) []float64 {
	series := make([]float64, most)
	for node := range 2 * most {
		angle := math.Pi * (float64(node) + 0.5) / float64(2*most)
		value := f(math.Cos(angle)) / float64(most)
		for k := range series {
			series[k] += value * math.Cos(float64(k)*angle)
		}
	}
	series[0] /= 2
	for len(series) > 2 && math.Abs(series[len(series)-1]) < 1e-8*series[0] {
		series = series[:len(series)-1]
	}
	return series
}
