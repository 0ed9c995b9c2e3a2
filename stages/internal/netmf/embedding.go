package netmf

import (
	"errors"
	"fmt"
	"math"
	"slices"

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
		for k, row := 0, vectors.Row(i); k < len(row); k++ {
			row[k] *= float32(scales[k] / math.Sqrt(degree))
		}
	}
	m := linalg.NewSymmetric(n)
	if err := m.AddGram(loop, span(0, n), vectors); err != nil {
		return nil, err
	}
	return m, loop(n, func(i int) { truncatedLog(m.Row(i)) })
}

// isBlank reports whether M is zero but for rounding, as that of a star is.
func isBlank(m *linalg.Symmetric) bool {
	for i := range m.N {
		if slices.Max(m.Row(i)) > 1e-3 {
			return false
		}
	}
	return true
}

// leastShare is the squared length below which a gene's row of the unit vectors is only the solver's error.
const leastShare = 1e-9

// Embed returns M's top d left singular vectors times the roots of its singular values, each with
// its largest entry positive. It counts the genes that none of them reaches, whose rows are zero. It uses M up.
func Embed(loop linalg.Loop, m *linalg.Symmetric, d int) (vectors linalg.Matrix, unreached int, err error) {
	if isBlank(m) {
		return vectors, 0, errors.New("no two genes meet on walks more often than chance times negatives, so there is nothing to embed; lower negatives")
	}
	values, vectors, err := m.Dominant(loop, d)
	if err != nil {
		return vectors, 0, err
	}
	largest := make([]float64, d)
	for i := range m.N {
		row, share := vectors.Row(i), 0.0
		for k, v := range row {
			if math.Abs(values[k]) <= linalg.KrylovNoise*math.Abs(values[0]) {
				clear(row[k:])
				break
			}
			if share += float64(v) * float64(v); math.Abs(float64(v)) > math.Abs(largest[k]) {
				largest[k] = float64(v)
			}
		}
		if share < leastShare {
			clear(row)
			unreached++
		}
	}
	for i := range m.N {
		for k, v := range vectors.Row(i) {
			if v != 0 { // which stays without a sign
				vectors.Set(i, k, v*float32(math.Copysign(math.Sqrt(math.Abs(values[k])), largest[k])))
			}
		}
	}
	return vectors, unreached, nil
}
