package diffusion

import (
	"math"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
)

// AdjacencyGram returns A·Aᵀ for a network's adjacency A, after centring its columns if asked.
func AdjacencyGram(loop linalg.Loop, net *network.Network, centred bool) (*linalg.Symmetric, error) {
	n := len(net.Genes)
	gram, rows, batch := linalg.NewSymmetric(n), make([]int32, n), linalg.New(n, min(n, batchCols))
	for i := range rows {
		rows[i] = int32(i)
	}
	for first := 0; first < n; first += batchCols {
		columns := batch.ColRange(0, min(batchCols, n-first))
		columns.Clear()
		totals := make([]float64, columns.Cols)
		net.EachArc(func(from, to int32, weight float32) {
			if j := int(to) - first; j >= 0 && j < columns.Cols {
				columns.Set(int(from), j, weight)
				totals[j] += float64(weight)
			}
		})
		for i := 0; centred && i < n; i++ {
			for j, row := 0, columns.Row(i); j < len(row); j++ {
				row[j] -= float32(totals[j] / float64(n))
			}
		}
		if err := gram.AddGram(loop, rows, columns); err != nil {
			return nil, err
		}
	}
	return gram, nil
}

// Components returns the top d eigenvalues of A·Aᵀ, and A's left singular vectors times its singular values.
func Components(loop linalg.Loop, gram *linalg.Symmetric, d int) ([]float64, linalg.Matrix, error) {
	values, vectors, err := linalg.TopEigen(loop, gram, d)
	if err != nil {
		return nil, linalg.Matrix{}, err
	}
	return values, scaled(gram.N, values, func(i, k int) float64 { return float64(vectors.At(i, k)) }, math.Sqrt), nil
}
