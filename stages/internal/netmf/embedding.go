package netmf

import (
	"errors"
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
)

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
			share += float64(v) * float64(v)
			if math.Abs(float64(v)) > math.Abs(largest[k]) {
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
