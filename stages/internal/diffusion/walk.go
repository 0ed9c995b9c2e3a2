// Package diffusion computes what Gemini (Woicik et al. 2023) needs of random
// walks with restart, without ever holding a whole diffusion matrix.
//
// T is a network's row-normalised adjacency, with a loop on each gene that has
// no outgoing edge, and R = α(I − (1−α)T)⁻¹. R is block diagonal by connected
// component, and the identity on the collection's genes that the network lacks.
package diffusion

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/simd"
)

// A Walk yields columns of one network's R. Genes are the network's own positions.
type Walk struct {
	restart    float64
	relaxation float64 // ω of successive over-relaxation
	tolerance  float32
	blocks     []*block
	blockOf    []*block
	rowOf      []int32 // in its block
}

// A block is a connected component.
type block struct {
	genes []int32
	// T in compressed rows, as simd.Sweep takes it, with weights scaled by ω(1−α).
	starts, offsets []int32
	weights         []float32
	// The block of R itself, where that is cheaper than sweeping.
	inverse linalg.Matrix
}

// A component is inverted if it fits one panel, or has an edge for one pair in denseRatio.
const denseRatio = 20

// WalkBytes bounds the memory of a network and its Walk.
func WalkBytes(genes, edges int) int64 {
	return 400*int64(genes) + 40*int64(edges) + 4*min(int64(genes)*int64(genes), 2*denseRatio*int64(edges))
}

// NewWalk prepares the walk on a network in a collection of n genes.
func NewWalk(loop linalg.Loop, net *network.Network, n int, restart float64) (*Walk, error) {
	w := &Walk{restart: restart, relaxation: 1}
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
		if m := len(b.genes); m <= simd.PanelCols || denseRatio*len(b.offsets) >= m*m {
			if err := w.invert(loop, b); err != nil {
				return nil, err
			}
		}
	}
	return w, nil
}

// findBlocks orders each component by falling degree, which keeps the hubs' rows
// together in cache and makes the length of the next row predictable.
func (w *Walk) findBlocks(net *network.Network, degrees []int32) {
	parent := make([]int32, len(degrees))
	for i := range parent {
		parent[i] = int32(i)
	}
	byDegree := slices.Clone(parent)
	slices.SortFunc(byDegree, func(a, b int32) int { return cmp.Or(int(degrees[b]-degrees[a]), int(a-b)) })
	root := func(i int32) int32 {
		for parent[i] != i {
			parent[i] = parent[parent[i]]
			i = parent[i]
		}
		return i
	}
	for _, e := range net.Edges {
		parent[root(e.To)] = root(e.From)
	}
	w.blockOf, w.rowOf = make([]*block, len(degrees)), make([]int32, len(degrees))
	for _, gene := range byDegree {
		b := w.blockOf[root(gene)]
		if b == nil {
			b = &block{starts: []int32{0}}
			w.blockOf[root(gene)], w.blocks = b, append(w.blocks, b)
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

func (w *Walk) invert(loop linalg.Loop, b *block) error {
	b.inverse = linalg.New(len(b.genes), len(b.genes))
	for i := range int32(len(b.genes)) {
		row := b.inverse.Row(int(i))
		row[i] = float32(1 / w.source(b, i))
		for e := b.starts[i]; e < b.starts[i+1]; e++ {
			row[b.offsets[e]/simd.PanelCols] = -b.weights[e] / float32(w.relaxation*w.restart)
		}
	}
	return linalg.Invert(loop, b.inverse)
}

var panels = sync.Pool{New: func() any { return new(linalg.Matrix) }}

// Columns computes R's columns for up to simd.PanelCols genes; -1 leaves a column
// empty. It calls emit once for each component involved, with the component's
// genes and their rows of those columns. All other rows are zero.
func (w *Walk) Columns(columns []int32, emit func(genes []int32, rows linalg.Matrix)) {
	panel := panels.Get().(*linalg.Matrix)
	defer panels.Put(panel)
	var done [simd.PanelCols]bool
	var room [simd.PanelCols]unknown
	for first, gene := range columns {
		if gene < 0 || done[first] {
			continue
		}
		b, wanted := w.blockOf[gene], room[:0]
		for lane := first; lane < len(columns); lane++ {
			if other := columns[lane]; other >= 0 && w.blockOf[other] == b {
				done[lane], wanted = true, append(wanted, unknown{lane, w.rowOf[other]})
			}
		}
		*panel = panel.Reshape(len(b.genes), simd.PanelCols)
		clear(panel.Data)
		if b.inverse.Rows == 0 {
			w.solve(b, *panel, wanted)
		}
		for i := range b.inverse.Rows {
			from, to := b.inverse.Row(i), panel.Row(i)
			for _, u := range wanted {
				to[u.lane] = from[u.row]
			}
		}
		emit(b.genes, panel.ColRange(0, len(columns)))
	}
}

// An unknown is a column of a block, and the lane of the panel that it is solved in.
type unknown struct {
	lane int
	row  int32
}

// solve finds x = αeₖ + (1−α)Tx for each wanted k by successive over-relaxation.
// That needs one panel in cache where Chebyshev iteration needs three, and fewer sweeps.
func (w *Walk) solve(b *block, x linalg.Matrix, wanted []unknown) {
	const rounding = 0x1p-20
	slices.SortFunc(wanted, func(a, b unknown) int { return int(a.row - b.row) })
	// Over-relaxation is never slower than the plain series, which gains 1−α a step.
	// So twice its steps are enough, even if rounding keeps the change above the tolerance.
	limit := 2 * math.Log(float64(w.tolerance)) / math.Log(1-w.restart)
	var source [simd.PanelCols]float32
	for round := range int(limit) + 2 {
		sweep := func(from, to int32) float32 {
			return simd.Sweep(x.Data, int(from), b.starts[from:to+1], b.offsets, b.weights, &source, float32(1-w.relaxation), rounding)
		}
		var change float32
		if round > 0 { // at first, the rows before any source stay zero
			change = sweep(0, wanted[0].row)
		}
		for i, u := range wanted {
			end := int32(len(b.genes))
			if i+1 < len(wanted) {
				end = wanted[i+1].row
			}
			source[u.lane] = float32(w.relaxation * w.source(b, u.row))
			change = max(change, sweep(u.row, end))
			source[u.lane] = 0
		}
		if change <= w.tolerance {
			return
		}
	}
}
