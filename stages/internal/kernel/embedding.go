package kernel

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// sharpnesses are the γ of the embedding's terms.
var sharpnesses = []float32{0.5, 2, 8}

// An embedding gives the terms exp(γ(c − 1)), where c is the cosine of two centred vectors.
// A gene without a direction is in none of them, as if it were missing from a network.
type embedding struct {
	units linalg.Matrix
	// present is 1 for the genes with a direction, and otherwise 0.
	present []float32
}

func newEmbedding(vectors linalg.Matrix, order []int) *embedding {
	centred, means := vectors.Centred()
	e := &embedding{linalg.New(len(order), vectors.Cols), make([]float32, len(order))}
	// A vector within rounding of the mean has no direction.
	least := 1e-6 * floats.Norm(means, 2)
	for place, gene := range order {
		row := centred.Row(gene)
		if norm := float64(blas32.Nrm2(blas32.Vector{N: len(row), Inc: 1, Data: row})); norm > least {
			e.present[place] = 1
			for j, v := range row {
				e.units.Set(place, j, float32(float64(v)/norm))
			}
		}
	}
	return e
}

func (e *embedding) traces() []float64 {
	return slices.Repeat([]float64{float64(linalg.Dot(e.present, e.present))}, len(sharpnesses))
}

func (e *embedding) add(loop linalg.Loop, k *linalg.Symmetric, from int, weights []float64) error {
	return rowSource(e.eachRow).add(loop, k, from, weights)
}

func (e *embedding) dots(loop linalg.Loop, k *linalg.Symmetric, from int) ([]float64, error) {
	return rowSource(e.eachRow).dots(loop, k, from, len(sharpnesses))
}

func (e *embedding) eachRow(loop linalg.Loop, n, from int, visit func(i, term int, values []float32)) error {
	return eachProduct(loop, e.units.RowRange(from, from+n), func(i int, cosines, values []float32) {
		if e.present[from+i] == 0 {
			return
		}
		cosines[i] = 1
		for term, sharpness := range sharpnesses {
			for j, c := range cosines {
				values[j] = sharpness * (c - 1)
			}
			simd.Exp(values)
			multiply(values, e.present[from:])
			visit(i, term, values)
		}
	})
}
