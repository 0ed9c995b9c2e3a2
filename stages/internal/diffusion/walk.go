// Package diffusion computes what Gemini (Woicik et al. 2023) needs of random
// walks with restart, without ever storing the diffusion matrices.
//
// T is a network's row-normalised adjacency, with a loop on each gene that has
// no outgoing edge, and R = α(I − (1−α)T)⁻¹. R is block diagonal by connected
// component, and the identity on the collection's genes that the network lacks.
package diffusion

import (
	"cmp"
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/simd"
)

// A Walk yields columns of one network's R. Genes are the network's own positions.
type Walk struct {
	dev        linalg.Device
	restart    float64
	relaxation float64 // ω of successive over-relaxation
	tolerance  float32
	blocks     []*block
	blockOf    []*block
	rowOf      []int32 // in its block
}

// A block is a connected component, or on a wide device all of them.
type block struct {
	genes []int32
	// T in compressed rows, as simd.Sweep takes it, with weights scaled by ω(1−α).
	starts, offsets []int32
	weights         []float32
	// The block of R itself, on the device, where that is cheaper than sweeping.
	inverse linalg.Matrix
}

// A component is inverted if it fits one panel, or has an edge for one pair in denseRatio.
const denseRatio = 20

// WalkBytes bounds the memory of a network and its Walk.
func WalkBytes(genes, edges int) int64 {
	return SparseWalkBytes(genes, edges) + 4*min(int64(genes)*int64(genes), 2*denseRatio*int64(edges))
}

// SparseWalkBytes is that without the inverses.
func SparseWalkBytes(genes, edges int) int64 { return 400*int64(genes) + 40*int64(edges) }

// WideWalkBytes is the memory that a Walk holds on a wide device. Making it takes linalg.WideInvertBytes more.
func WideWalkBytes(genes int) int64 { return 4 * int64(genes) * int64(linalg.RowStep(genes)) }

// NewWalk prepares the walk on a network in a collection of n genes.
func NewWalk(dev linalg.Device, net *network.Network, n int, restart float64) (*Walk, error) {
	w := &Walk{dev: dev, restart: restart, relaxation: 1}
	// What matters is the error beside 1/n, and a change understates it more as α falls.
	w.tolerance = float32(min(1e-6, 5e-3/float64(n)) * min(1, restart/(1-restart)))
	if !net.Directed { // T's spectrum is then real, and Young's choice of ω applies
		w.relaxation = 2 / (1 + math.Sqrt(1-(1-restart)*(1-restart)))
	}
	degrees, totals := make([]int32, len(net.Genes)), make([]float64, len(net.Genes))
	net.EachArc(func(from, _ int32, weight float32) {
		degrees[from]++
		totals[from] += float64(weight)
	})
	w.findBlocks(net, degrees)
	filled := make([]int32, len(net.Genes))
	net.EachArc(func(from, to int32, weight float32) {
		b := w.blockOf[from]
		at := b.starts[w.rowOf[from]] + filled[from]
		b.offsets[at] = w.rowOf[to] * simd.PanelCols
		b.weights[at] = float32(w.relaxation * (1 - restart) * float64(weight) / totals[from])
		filled[from]++
	})
	for _, b := range w.blocks {
		if m := len(b.genes); dev.IsWide() || m <= simd.PanelCols || denseRatio*len(b.offsets) >= m*m {
			w.invert(b)
		}
	}
	return w, dev.Err()
}

// Free gives the walk's memory back to its device.
func (w *Walk) Free() {
	for _, b := range w.blocks {
		w.dev.Free(b.inverse)
	}
}

// findBlocks orders each component by falling degree, which keeps the hubs' rows
// together in cache and makes the length of the next row predictable.
func (w *Walk) findBlocks(net *network.Network, degrees []int32) {
	order, components := linalg.Span(len(degrees)), make([]int32, len(degrees))
	if !w.dev.IsWide() {
		slices.SortFunc(order, func(a, b int32) int { return cmp.Or(int(degrees[b]-degrees[a]), int(a-b)) })
		components, _ = net.Components()
	}
	w.blockOf, w.rowOf = make([]*block, len(degrees)), make([]int32, len(degrees))
	blocks := make([]*block, len(degrees))
	for _, gene := range order {
		b := blocks[components[gene]]
		if b == nil {
			b = &block{starts: []int32{0}}
			blocks[components[gene]], w.blocks = b, append(w.blocks, b)
		}
		w.blockOf[gene], w.rowOf[gene] = b, int32(len(b.genes))
		b.starts, b.genes = append(b.starts, b.starts[len(b.genes)]+degrees[gene]), append(b.genes, gene)
	}
	for _, b := range w.blocks {
		arcs := b.starts[len(b.genes)]
		b.offsets, b.weights = make([]int32, arcs), make([]float32, arcs)
	}
}

// source is the right-hand side of a row's equation. A gene with no way out keeps its whole walk.
func (w *Walk) source(b *block, row int32) float64 {
	if b.starts[row] == b.starts[row+1] {
		return 1
	}
	return w.restart
}

func (w *Walk) invert(b *block) {
	const batch = 1 << 16
	m := int32(len(b.genes))
	b.inverse = w.dev.New(len(b.genes), len(b.genes))
	var entries []linalg.Entry
	for i := range m {
		entries = append(entries, linalg.Entry{Row: i, Col: i, Value: float32(1 / w.source(b, i))})
		for e := b.starts[i]; e < b.starts[i+1]; e++ {
			entries = append(entries, linalg.Entry{Row: i, Col: b.offsets[e] / simd.PanelCols, Value: -b.weights[e] / float32(w.relaxation*w.restart)})
		}
		if len(entries) >= batch || i == m-1 {
			w.dev.AddAt(b.inverse, entries)
			entries = entries[:0]
		}
	}
	linalg.Invert(w.dev, b.inverse)
}
