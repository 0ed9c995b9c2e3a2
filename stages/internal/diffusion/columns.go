package diffusion

import (
	"math"
	"slices"
	"sync"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// addColumns adds scale times R's column for each of the genes to out, where a gene of −1 adds nothing.
// rowOf gives the row of out for any gene that shares a block with one of them.
func (w *Walk) addColumns(out linalg.Matrix, genes []int32, rowOf func(gene int32) int32, scale float32) {
	wanted := map[*block][]linalg.Pick{}
	for j, gene := range genes {
		if gene >= 0 {
			b := w.blockOf[gene]
			wanted[b] = append(wanted[b], linalg.Pick{From: w.rowOf[gene], To: int32(j)})
		}
	}
	for b, picks := range wanted { // in any order, as no two have the same column
		rows := make([]int32, len(b.genes))
		for i, gene := range b.genes {
			rows[i] = rowOf(gene)
		}
		if b.isInverted() {
			w.dev.AddPicked(out, b.inverse, rows, picks, scale)
			continue
		}
		w.eachPanel(b, picks, func(panel linalg.Matrix, lanes []linalg.Pick) { linalg.Core.AddPicked(out, panel, rows, lanes, scale) })
	}
}

func (b *block) isInverted() bool { return b.inverse.Rows > 0 }

var panels = sync.Pool{New: func() any { return new(linalg.Matrix) }}

// eachPanel solves for some columns of a block, a panel at a time, and perhaps several at once. lanes say where the panel's columns go.
func (w *Walk) eachPanel(b *block, picks []linalg.Pick, visit func(panel linalg.Matrix, lanes []linalg.Pick)) {
	w.dev.Host().Blocks(len(picks), simd.PanelCols, func(from, to int) {
		panel := panels.Get().(*linalg.Matrix)
		defer panels.Put(panel)
		*panel = panel.Reshape(len(b.genes), simd.PanelCols)
		clear(panel.Data)
		var wanted, lanes []linalg.Pick
		for lane, p := range picks[from:to] {
			wanted, lanes = append(wanted, linalg.Pick{From: p.From, To: int32(lane)}), append(lanes, linalg.Pick{From: int32(lane), To: p.To})
		}
		w.solve(b, *panel, wanted)
		visit(panel.ColRange(0, to-from), lanes)
	})
}

// solve finds x = αeₖ + (1−α)Tx for each wanted k by successive over-relaxation.
// That needs one panel in cache where Chebyshev iteration needs three, and fewer sweeps.
func (w *Walk) solve(b *block, x linalg.Matrix, wanted []linalg.Pick) {
	const rounding = 0x1p-20
	slices.SortFunc(wanted, func(a, b linalg.Pick) int { return int(a.From - b.From) })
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
			change = sweep(0, wanted[0].From)
		}
		for i, u := range wanted {
			end := int32(len(b.genes))
			if i+1 < len(wanted) {
				end = wanted[i+1].From
			}
			source[u.To] = float32(w.relaxation * w.source(b, u.From))
			change = max(change, sweep(u.From, end))
			source[u.To] = 0
		}
		if change <= w.tolerance {
			return
		}
	}
}
