package netmf

import (
	"cmp"
	"slices"
	"sync"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/simd"
)

// A sparse matrix has a graph's pattern, and multiplies panels. Its rows are in order
// of falling degree, which keeps the hubs' rows of a panel together in cache.
type sparse struct {
	rowOf   []int32
	starts  []int32
	offsets [2][]int32 // into either side of a panel
	weights []float32
	panels  sync.Pool
}

func newSparse(g *network.Graph, value func(from, to int32, weight float32) float64) *sparse {
	n := len(g.Genes)
	genes := span(0, n)
	count := func(gene int32) int32 { return g.Starts[gene+1] - g.Starts[gene] }
	slices.SortStableFunc(genes, func(a, b int32) int { return cmp.Compare(count(b), count(a)) })
	arcs := len(g.Neighbours)
	s := &sparse{rowOf: make([]int32, n), starts: make([]int32, n+1), offsets: [2][]int32{make([]int32, arcs), make([]int32, arcs)}, weights: make([]float32, arcs)}
	for row, gene := range genes {
		s.rowOf[gene], s.starts[row+1] = int32(row), s.starts[row]+count(gene)
	}
	next := slices.Clone(s.starts)
	for row, to := range genes { // the pattern is symmetric, so this fills each row in ascending order
		neighbours, weights := g.Row(to)
		for k, from := range neighbours {
			at := next[s.rowOf[from]]
			next[s.rowOf[from]]++
			s.offsets[0][at], s.offsets[1][at] = int32(row*simd.PanelCols), int32((n+row)*simd.PanelCols)
			s.weights[at] = float32(value(from, to, weights[k]))
		}
	}
	s.panels.New = func() any { return &panel{of: s, data: make([]float32, 2*n*simd.PanelCols)} }
	return s
}

// A panel is simd.PanelCols vectors, side by side. A product goes from one side of data to the other.
type panel struct {
	of   *sparse
	data []float32
	side int
}

func (s *sparse) withBlock(use func(block)) {
	p := s.panels.Get().(*panel)
	defer s.panels.Put(p)
	clear(p.data)
	use(p)
}

func (s *sparse) width() int { return simd.PanelCols }

func (p *panel) row(gene int32) []float32 {
	return p.data[(p.side*len(p.of.rowOf)+int(p.of.rowOf[gene]))*simd.PanelCols:][:simd.PanelCols]
}

func (p *panel) multiply() {
	var nothing [simd.PanelCols]float32
	s := p.of
	simd.Sweep(p.data, (1-p.side)*len(s.rowOf), s.starts, s.offsets[p.side], s.weights, &nothing, 0, 0)
	p.side = 1 - p.side
}

// mul sets y to s·x.
func (s *sparse) mul(loop linalg.Loop, y, x linalg.Matrix) error {
	return linalg.Blocks(loop, x.Cols, simd.PanelCols, func(from, to int) {
		s.withBlock(func(p block) {
			for gene := range x.Rows {
				copy(p.row(int32(gene)), x.Row(gene)[from:to])
			}
			p.multiply()
			for gene := range y.Rows {
				copy(y.Row(gene)[from:to], p.row(int32(gene)))
			}
		})
	})
}
