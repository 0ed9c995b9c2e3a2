package netmf

import (
	"sync"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/simd"
)

// denseWidth is enough vectors to hide the time of reading the matrix.
const denseWidth = 6 * simd.TileCols

// A dense matrix has a graph's values among zeros.
type dense struct {
	values linalg.Matrix
	slabs  sync.Pool
}

func newDense(g *network.Graph, value func(from, to int32, weight float32) float64) *dense {
	n := len(g.Genes)
	d := &dense{values: linalg.New(n, n)}
	for from := range int32(n) {
		neighbours, weights := g.Row(from)
		for k, to := range neighbours {
			d.values.Set(int(from), int(to), float32(value(from, to, weights[k])))
		}
	}
	d.slabs.New = func() any { return &slab{d.values, linalg.New(n, denseWidth), linalg.New(n, denseWidth)} }
	return d
}

func (d *dense) width() int { return denseWidth }

func (d *dense) withBlock(use func(block)) {
	s := d.slabs.Get().(*slab)
	defer d.slabs.Put(s)
	s.vectors.Clear()
	use(s)
}

// A slab is a dense matrix's block.
type slab struct{ of, vectors, room linalg.Matrix }

func (s *slab) row(gene int32) []float32 { return s.vectors.Row(int(gene)) }

func (s *slab) multiply() {
	linalg.Mul(s.room, s.of, s.vectors)
	s.vectors, s.room = s.room, s.vectors
}
