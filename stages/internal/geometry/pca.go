// Package geometry arranges the rows of a matrix for the eye: in a plane, or in a tree.
package geometry

import (
	"math"

	"github.com/pollux/pollux/stages/internal/linalg"
)

// A Point is a place in the plane.
type Point [2]float64

// PCA returns the rows' scores on the first two principal components, and each component's share of the
// variance. A missing value, NaN, counts as its column's mean. Each component's largest score is positive.
func PCA(loop linalg.Loop, m linalg.Matrix) (scores []Point, shares [2]float64, err error) {
	x, _ := m.Centred()
	short := x // the Gram matrices of the rows and of the columns have the same eigenvalues
	if x.Rows > x.Cols {
		short = x.T()
	}
	cpu, gram, total := linalg.NewCPU(loop), linalg.NewSymmetric(short.Rows), 0.0
	cpu.AddGram(gram, linalg.Span(short.Rows), short)
	if err := cpu.Err(); err != nil {
		return nil, shares, err
	}
	for i := range gram.N {
		total += float64(gram.Row(i)[i])
	}
	scores = make([]Point, x.Rows)
	if total == 0 {
		return scores, shares, nil
	}
	values, vectors, err := linalg.TopEigen(cpu, gram, min(2, gram.N))
	if err != nil {
		return nil, shares, err
	}
	if x.Rows > x.Cols {
		axes := vectors
		vectors = linalg.New(x.Rows, axes.Cols)
		linalg.Mul(vectors, x, axes)
	}
	for k, value := range values {
		scale, largest := 1.0, 0.0
		shares[k] = max(0, value) / total
		if x.Rows <= x.Cols {
			scale = math.Sqrt(max(0, value))
		}
		for i := range scores {
			if v := float64(vectors.At(i, k)); math.Abs(v) > math.Abs(largest) {
				largest = v
			}
		}
		for i := range scores {
			scores[i][k] = math.Copysign(scale, largest) * float64(vectors.At(i, k))
		}
	}
	return scores, shares, nil
}
