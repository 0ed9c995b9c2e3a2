// Package netmf is NetMF (Qiu et al. 2018). With A a graph's adjacency, D its degrees,
// vol their sum, T the window and b the negative samples, it factorises the symmetric
//
//	M = log max(P, 1),  P = vol/(bT) · Σ (D⁻¹A)ʳ D⁻¹ for r = 1..T.
package netmf

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/simd"
)

// Exact yields M, a block of columns at a time.
type Exact struct {
	graph   *network.Graph
	degrees []float64
	walk    walk
	window  int
	scale   float64 // vol/(bT)
}

// A walk is D⁻¹A.
type walk interface {
	// width is the number of vectors in a block.
	width() int
	// withBlock lends a block of zeros.
	withBlock(use func(block))
}

// A block is vectors side by side, which multiply replaces with the walk's product with them.
type block interface {
	row(gene int32) []float32
	multiply()
}

// NewExact prepares M. The authors' defaults are a window of 10 and 1 negative sample.
func NewExact(g *network.Graph, window int, negatives float64) *Exact {
	degrees := g.Degrees()
	m := &Exact{graph: g, degrees: degrees, window: window, scale: floats.Sum(degrees) / (negatives * float64(window))}
	step := func(from, _ int32, weight float32) float64 { return float64(weight) / degrees[from] }
	if isDense(len(degrees), len(g.Neighbours)/2) {
		m.walk = newDense(g, step)
	} else {
		m.walk = newSparse(g, step)
	}
	return m
}

// These are the edges and the entries that a product with one vector gets through in a second.
const sparsePace, densePace = 8e9, 100e9

func isDense(genes, edges int) bool {
	return float64(edges)/sparsePace > float64(genes)*float64(genes)/densePace
}

// ExactBytes is the memory of an Exact at work on a few cores, beside its graph and what it fills.
func ExactBytes(genes, edges int) int64 {
	if isDense(genes, edges) {
		return int64(genes) * (4*int64(genes) + 4*8*denseWidth)
	}
	return 24*int64(edges) + 4*8*simd.PanelCols*int64(genes)
}

// ExactSeconds is about how long all of M takes on one core.
func ExactSeconds(genes, edges, window int) float64 {
	n := float64(genes)
	return n * (float64(window-1)*min(float64(edges)/sparsePace, n*n/densePace) + n/1e8)
}

// Whole returns all of M, in 4n² bytes.
func (m *Exact) Whole(loop linalg.Loop) (linalg.Matrix, error) {
	n := len(m.degrees)
	whole := linalg.New(n, n)
	return whole, linalg.Blocks(loop, n, m.walk.width(), func(from, to int) {
		m.columns(span(from, to), 0, func(gene int, values []float32) { copy(whole.Row(gene)[from:], values) })
	})
}

// Triangle returns all of M, in half the memory of Whole.
func (m *Exact) Triangle(loop linalg.Loop) (*linalg.Symmetric, error) {
	triangle := linalg.NewSymmetric(len(m.degrees))
	return triangle, linalg.Blocks(loop, triangle.N, m.walk.width(), func(from, to int) {
		m.columns(span(from, to), from, func(gene int, values []float32) { copy(triangle.Row(gene)[from:], values) })
	})
}

func span(from, to int) []int32 {
	genes := make([]int32, to-from)
	for i := range genes {
		genes[i] = int32(from + i)
	}
	return genes
}

// columns finds M's columns for up to a block of genes by Horner's rule, and emits their rows from first on.
func (m *Exact) columns(genes []int32, first int, emit func(gene int, values []float32)) {
	m.walk.withBlock(func(p block) {
		for lane, gene := range genes { // the first product touches only neighbours
			neighbours, weights := m.graph.Row(gene)
			for k, other := range neighbours {
				p.row(other)[lane] = float32(m.scale * float64(weights[k]) / (m.degrees[gene] * m.degrees[other]))
			}
		}
		for range m.window - 1 {
			for lane, gene := range genes {
				p.row(gene)[lane] += float32(m.scale / m.degrees[gene])
			}
			p.multiply()
		}
		for gene := first; gene < len(m.degrees); gene++ {
			row := p.row(int32(gene))
			truncatedLog(row)
			emit(gene, row[:len(genes)])
		}
	})
}

var ones = slices.Repeat([]float32{1}, simd.PanelCols)

// truncatedLog replaces each x with log max(x, 1).
func truncatedLog(x []float32) {
	for part := range slices.Chunk(x, len(ones)) {
		simd.Raise(part, ones)
		simd.Axpy(part, ones, -1)
		simd.Log1p(part)
	}
}
