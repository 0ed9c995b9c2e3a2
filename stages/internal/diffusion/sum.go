package diffusion

import (
	"math"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// A Sum is a Gram in the making, on a device.
type Sum struct {
	dev  linalg.Device
	gram Gram
	// alone counts the members in which each gene has no edge.
	alone   []int
	columns linalg.Matrix // room for a batch
}

// NewSum returns the empty sum over n genes.
func NewSum(dev linalg.Device, n int) *Sum {
	return &Sum{
		dev: dev, gram: Gram{linalg.NewSymmetricOn(dev, n), make([]float64, n+1)},
		alone: make([]int, n), columns: dev.New(n, min(n, batchCols)),
	}
}

// AddBytes is the memory that a Sum needs beside the Gram and the walks.
func AddBytes(n int) int64 { return 4 * int64(n) * int64(min(n, batchCols)+1024) }

// WideAddBytes is the same on a wide device, which makes its products in blocks half as wide as a batch.
func WideAddBytes(n int) int64 {
	return 4 * int64(n) * int64(linalg.RowStep(min(n, batchCols))+linalg.RowStep(min(n, batchCols/2)))
}

// Add adds the member R = Σ share·R over one or two parts, whose walks are on the sum's device. The shares sum to 1.
func (s *Sum) Add(parts ...Part) error {
	n := len(s.alone)
	m := newMixture(n, parts)
	for gene := range int32(n) {
		if m.blocks(gene) == (blockPair{}) {
			s.alone[gene]++
		}
	}
	s.gram.sums[n]++
	for b := range m.batches() {
		columns := s.columns.Reshape(len(b.rows), linalg.RoundUp(len(b.columns), simd.Lanes))
		s.dev.Clear(columns)
		m.addColumns(s.dev, columns, b.columns)
		// R's rows add up to 1.
		for i, sum := range s.dev.AddLogGram(s.gram.products, b.rows, columns, float64(n)) {
			s.gram.sums[b.rows[i]] += sum
		}
		if err := s.dev.Err(); err != nil {
			return err
		}
	}
	return nil
}

// Finish returns the Gram on the host, and uses s up.
func (s *Sum) Finish() *Gram {
	s.dev.Free(s.columns)
	g, entry := s.gram, math.Log1p(float64(len(s.alone)))
	g.products.MoveFrom(s.dev)
	for gene, count := range s.alone {
		g.sums[gene] += float64(count) * entry
		g.products.Row(gene)[gene] += float32(float64(count) * entry * entry)
	}
	return &g
}
