package diffusion

import (
	"math"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
)

// AdjacencyGram returns A·Aᵀ for a network's adjacency A, after centring its columns if asked.
func AdjacencyGram(dev linalg.Device, net *network.Network, centred bool) (*linalg.Symmetric, error) {
	n := len(net.Genes)
	gram, rows, batch := linalg.NewSymmetricOn(dev, n), linalg.Span(n), linalg.New(n, min(n, batchCols))
	for first := 0; first < n && dev.Err() == nil; first += batchCols {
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
		columns = dev.Put(columns)
		dev.AddGram(gram, rows, columns)
		dev.Free(columns)
	}
	gram.MoveFrom(dev)
	return gram, dev.Err()
}

// Components returns the top d eigenvalues of A·Aᵀ, and A's left singular vectors times its singular values.
func Components(dev linalg.Device, gram *linalg.Symmetric, d int) ([]float64, linalg.Matrix, error) {
	values, vectors, err := linalg.TopEigen(dev, gram, d)
	if err != nil {
		return nil, linalg.Matrix{}, err
	}
	return values, scaled(gram.N, values, func(i, k int) float64 { return float64(vectors.At(i, k)) }, math.Sqrt), nil
}
