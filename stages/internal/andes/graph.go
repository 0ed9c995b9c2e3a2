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

// A graphSpace holds the similarities, in a network, of the genes of one pool with those of another.
type graphSpace struct {
	values       linalg.Matrix
	rowOf, colOf []int32 // -1 outside the pool
}

// NewGraphSpace compares the genes of two pools in an undirected network: by jaccard, the index of their
// neighbours; degree, the sum of theirs; heat, exp(−0.1(D − A)); or exponential, exp(0.1A).
func NewGraphSpace(loop linalg.Loop, net *network.Network, similarity string, rows, cols Pool) (Space, error) {
	g := newGraph(net)
	s := &graphSpace{values: linalg.New(len(rows), len(cols)), rowOf: slices.Repeat([]int32{-1}, len(g.degrees)), colOf: slices.Repeat([]int32{-1}, len(g.degrees))}
	for i, gene := range rows {
		s.rowOf[gene] = int32(i)
	}
	for j, gene := range cols {
		s.colOf[gene] = int32(j)
	}
	switch similarity {
	case "heat", "exponential":
		return s, g.kernel(loop, s.values, similarity == "heat", rows, cols)
	case "degree":
		return s, loop(len(rows), func(i int) {
			for j, other := range cols {
				s.values.Set(i, j, float32(g.degrees[rows[i]]+g.degrees[other]))
			}
		})
	}
	return s, loop(len(rows), func(i int) {
		shared, own := s.values.Row(i), g.neighbours(rows[i])
		for _, neighbour := range own {
			for _, other := range g.neighbours(neighbour) {
				if j := s.colOf[other]; j >= 0 {
					shared[j]++
				}
			}
		}
		for j, other := range cols {
			shared[j] /= float32(len(own)+len(g.neighbours(other))) - shared[j]
		}
	})
}

func (s *graphSpace) Rows(genes []int32) Rows {
	return func(out linalg.Matrix, from int, cols []int32) {
		some := genes[from:][:out.Rows]
		if !slices.ContainsFunc(some, func(gene int32) bool { return s.rowOf[gene] < 0 }) && !slices.ContainsFunc(cols, func(gene int32) bool { return s.colOf[gene] < 0 }) {
			for i, gene := range some {
				values := s.values.Row(int(s.rowOf[gene]))
				for j, other := range cols {
					out.Row(i)[j] = values[s.colOf[other]]
				}
			}
			return
		}
		for j, other := range cols { // the pools are the other way round
			values := s.values.Row(int(s.rowOf[other]))
			for i, gene := range some {
				out.Set(i, j, values[s.colOf[gene]])
			}
		}
	}
}

// A graph is a network in compressed rows.
type graph struct {
	starts, targets []int32
	weights         []float32
	degrees         []float64
}

func newGraph(net *network.Network) *graph {
	g := &graph{starts: make([]int32, len(net.Genes)+1), degrees: make([]float64, len(net.Genes))}
	net.EachArc(func(from, _ int32, weight float32) {
		g.starts[from+1]++
		g.degrees[from] += float64(weight)
	})
	for i := range net.Genes {
		g.starts[i+1] += g.starts[i]
	}
	next := slices.Clone(g.starts)
	g.targets, g.weights = make([]int32, next[len(net.Genes)]), make([]float32, next[len(net.Genes)])
	net.EachArc(func(from, to int32, weight float32) {
		g.targets[next[from]], g.weights[next[from]] = to, weight
		next[from]++
	})
	return g
}

func (g *graph) neighbours(gene int32) []int32 { return g.targets[g.starts[gene]:g.starts[gene+1]] }

// radius bounds the spectrum of A, or with degrees of D + A, from above (Collatz and Wielandt).
func (g *graph) radius(withDegrees bool) (bound float64) {
	x := slices.Repeat([]float64{1}, len(g.degrees))
	for range 40 {
		next := make([]float64, len(x))
		bound = 0
		for i := range x {
			for e := g.starts[i]; e < g.starts[i+1]; e++ {
				next[i] += float64(g.weights[e]) * x[g.targets[e]]
			}
			if withDegrees {
				next[i] += g.degrees[i] * x[i]
			}
			bound = max(bound, next[i]/x[i])
		}
		floats.AddScaled(next, bound/4, x) // keeps every entry positive, and a bipartite graph from oscillating
		floats.ScaleTo(x, 1/floats.Max(next), next)
	}
	return bound
}

// kernel writes the exponent as reach·(M + shift), with M's spectrum in [−1, 1], and sums M's Chebyshev series.
func (g *graph) kernel(loop linalg.Loop, out linalg.Matrix, heat bool, rows, cols Pool) error {
	const time = 0.1
	n, half, shift := len(g.degrees), g.radius(heat), 0.0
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
		for e := g.starts[i]; e < g.starts[i+1]; e++ {
			add(g.targets[e], float64(g.weights[e])/half)
		}
		if heat {
			add(int32(i), 1-g.degrees[i]/half)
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
	for series[0] /= 2; len(series) > 2 && math.Abs(series[len(series)-1]) < 1e-8*series[0]; {
		series = series[:len(series)-1]
	}
	return series
}
