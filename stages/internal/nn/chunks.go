package nn

import (
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// ChunkRows is how many rows of a layer's weights go through a whole step together. A wide device takes all.
const ChunkRows = 16 * simd.TileRows

// MaxShards is the most cores that one layer can use. It sets the order of sums, so it cannot follow the machine.
const MaxShards = 16

// A shard is a run of chunks that one core takes in order, with its own part of any sum over them.
type shard struct {
	dev                linalg.Device // for its own use
	sum, out, gradient linalg.Matrix
	loss               float64
}

// shards cover the rows of a layer's weights.
type shards struct {
	dev         linalg.Device
	rows, chunk int
	all         []*shard
}

// newShards returns up to limit shards for some weights.
func newShards(dev linalg.Device, weights linalg.Matrix, limit int) shards {
	s := shards{dev: dev, rows: weights.Rows, chunk: min(ChunkRows, weights.Rows)}
	if dev.IsWide() {
		s.chunk = s.rows
	}
	for range min(limit, s.chunks()) {
		s.all = append(s.all, &shard{gradient: dev.New(s.chunk, weights.Cols)})
	}
	return s
}

func (s shards) chunks() int { return (s.rows + s.chunk - 1) / s.chunk }

// each calls body on every chunk.
func (s shards) each(body func(s *shard, from, to int)) {
	s.dev.Share(len(s.all), func(i int, own linalg.Device) {
		s.all[i].dev = own
		for chunk := i * s.chunks() / len(s.all); chunk < (i+1)*s.chunks()/len(s.all); chunk++ {
			body(s.all[i], chunk*s.chunk, min(s.rows, (chunk+1)*s.chunk))
		}
	})
}

// sum is each for a body that adds to its shard's sum, which starts as zeros of the given size. It returns their total.
func (s shards) sum(rows, cols int, body func(s *shard, from, to int)) linalg.Matrix {
	for _, part := range s.all {
		part.sum = linalg.Resize(s.dev, part.sum, rows, cols)
	}
	s.dev.Share(len(s.all), func(i int, own linalg.Device) { own.Clear(s.all[i].sum) })
	s.each(body)
	total, height := s.all[0].sum, 1<<14/cols+1
	if len(s.all) > 1 {
		s.dev.Share((rows+height-1)/height, func(i int, own linalg.Device) {
			from, to := i*height, min(rows, (i+1)*height)
			for _, part := range s.all[1:] {
				own.AddScaled(total.RowRange(from, to), part.sum.RowRange(from, to), 1)
			}
		})
	}
	return total
}

// panelCols is narrow enough for a product to read a panel in place.
const panelCols = 3 * simd.TileCols

// panels hold the right factor of every chunk's gradient, packed once for all.
type panels []linalg.Matrix

// transposeOf fills the panels with mᵀ, and zeros up to whole vectors. A wide device needs no packing.
func (p panels) transposeOf(dev linalg.Device, m linalg.Matrix) panels {
	if dev.IsWide() {
		return append(p[:0], m.T())
	}
	if p == nil {
		p = make(panels, (m.Rows+panelCols-1)/panelCols)
	}
	dev.Host().Blocks(m.Rows, panelCols, func(from, to int) {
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
		s.dev.Mul(gradient.ColRange(i*panelCols, i*panelCols+panel.Cols), left, panel)
	}
	adam.Update(weights, from, gradient)
}
