package netmf

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
)

// Approximate returns M from the rank largest eigenpairs of D^-½·A·D^-½, as the paper does for large windows.
func Approximate(loop linalg.Loop, g *network.Graph, window int, negatives float64, rank int) (*linalg.Symmetric, error) {
	if _, pieces := g.Components(); pieces >= rank {
		return nil, fmt.Errorf("the network falls into %d pieces, and each takes up an eigenvector; raise eigenvectors, or leave it out", pieces)
	}
	n, degrees := len(g.Genes), g.Degrees()
	normalised := newSparse(g, func(from, to int32, weight float32) float64 {
		return float64(weight) / math.Sqrt(degrees[from]*degrees[to])
	})
	values, vectors, err := linalg.Operator{N: n, Mul: normalised.mul}.Leading(loop, min(rank, n), func(value float64) float64 { return value })
	if err != nil {
		return nil, err
	}
	scales, volume := make([]float64, len(values)), floats.Sum(degrees)
	for k, value := range values {
		for r := range window {
			scales[k] += math.Pow(value, float64(r+1)) / float64(window)
		}
		scales[k] = math.Sqrt(max(0, scales[k]) * volume / negatives)
	}
	for i, degree := range degrees {
		row := vectors.Row(i)
		for k := range row {
			row[k] *= float32(scales[k] / math.Sqrt(degree))
		}
	}
	cpu, m := linalg.NewCPU(loop), linalg.NewSymmetric(n)
	cpu.AddGram(m, linalg.Span(n), vectors)
	return m, cpu.Loop(n, func(i int) { truncatedLog(m.Row(i)) })
}
