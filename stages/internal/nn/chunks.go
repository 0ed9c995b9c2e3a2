package nn

import (
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// ChunkRows is how many rows of a layer's weights go through a whole step together.
const ChunkRows = 16 * simd.TileRows

// MaxShards is the most cores that one layer can use. It sets the order of sums, so it cannot follow the machine.
const MaxShards = 16

// A shard is a run of chunks that one core takes in order, with its own part of any sum over them.
type shard struct {
	sum, out, gradient linalg.Matrix
	loss               float64
}

type shards []shard

// newShards returns up to limit shards for some weights.
func newShards(weights linalg.Matrix, limit int) shards {
	all := make(shards, min(limit, (weights.Rows+ChunkRows-1)/ChunkRows))
	for i := range all {
		all[i].gradient = linalg.New(min(ChunkRows, weights.Rows), weights.Cols)
	}
	return all
}

// each calls body on every chunk of so many rows.
func (all shards) each(team *Team, rows int, body func(s *shard, from, to int)) {
	chunks := (rows + ChunkRows - 1) / ChunkRows
	team.Each(len(all), func(i int) {
		for chunk := i * chunks / len(all); chunk < (i+1)*chunks/len(all); chunk++ {
			body(&all[i], chunk*ChunkRows, min(rows, (chunk+1)*ChunkRows))
		}
	})
}

// sum is each for a body that adds to its shard's sum, which starts as zeros of the given size. It returns their total.
func (all shards) sum(team *Team, rows, sumRows, sumCols int, body func(s *shard, from, to int)) linalg.Matrix {
	for i := range all {
		all[i].sum = all[i].sum.Reshape(sumRows, sumCols)
	}
	team.Each(len(all), func(i int) { clear(all[i].sum.Data) })
	all.each(team, rows, body)
	total := all[0].sum
	if len(all) > 1 {
		team.Blocks(len(total.Data), 1<<14, func(from, to int) {
			for _, s := range all[1:] {
				simd.Axpy(total.Data[from:to], s.sum.Data[from:], 1)
			}
		})
	}
	return total
}

// panelCols is narrow enough for a product to read a panel in place.
const panelCols = 3 * simd.TileCols

// panels hold the right factor of every chunk's gradient, packed once for all.
type panels []linalg.Matrix

// transposeOf fills the panels with mᵀ, and zeros up to whole vectors.
func (p panels) transposeOf(team *Team, m linalg.Matrix) panels {
	if p == nil {
		p = make(panels, (m.Rows+panelCols-1)/panelCols)
	}
	team.Blocks(m.Rows, panelCols, func(from, to int) {
		panel := &p[from/panelCols]
		*panel = panel.Reshape(m.Cols, linalg.RoundUp(to-from, simd.Lanes))
		panel.ColRange(0, to-from).CopyFrom(m.RowRange(from, to).T())
	})
	return p
}

// update moves a chunk of the weights, whose gradient is left times the panels.
func (s *shard) update(adam *Adam, weights *Parameter, from int, left linalg.Matrix, right panels) {
	gradient := s.gradient.RowRange(0, left.Rows)
	for i, panel := range right {
		linalg.Mul(gradient.ColRange(i*panelCols, i*panelCols+panel.Cols), left, panel)
	}
	adam.Update(weights, from, gradient)
}
