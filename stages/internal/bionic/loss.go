package bionic

import (
	"sync"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// score replaces the batch's F with its gradient, and returns the loss: the sum over the networks
// of the mean of (FFᵀ − A)², counting 0 where a network lacks either gene. A has a diagonal of ones.
func (m *Model) score(f linalg.Matrix) (loss float64) {
	scale := 1 / (float64(f.Rows) * float64(f.Rows))
	m.cpu.Each(len(m.encoders), func(k int) { m.encoders[k].score(f) })
	clear(f.Data)
	for _, e := range m.encoders {
		loss += scale * e.loss
		m.cpu.Blocks(len(e.members), blockRows, func(from, to int) {
			for i := from; i < to; i++ {
				simd.Axpy(f.Row(int(e.members[i].place)), e.residual.Row(i), float32(4*scale))
			}
		})
	}
	return loss
}

// A workspace is what an encoder needs only while it runs, so that many networks share a few.
type workspace struct{ features, gram, byOperator, byWeights linalg.Matrix }

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// score sets loss to ‖FFᵀ − A‖², and residual to (FFᵀ − A)F, over the network's members of the batch.
// As A is sparse, neither needs FFᵀ: the loss is ‖FᵀF‖² − 2·Σ Aᵢⱼ fᵢ·fⱼ + ‖A‖².
func (e *encoder) score(all linalg.Matrix) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	w.features, e.residual = w.features.Reshape(len(e.members), all.Cols), e.residual.Reshape(len(e.members), all.Cols)
	f := w.features
	for i, gene := range e.members {
		copy(f.Row(i), all.Row(int(gene.place)))
		e.rowOf[gene.own] = int32(i)
	}
	left, right := f.T(), f
	if f.Rows < f.Cols { // then FFᵀ is the smaller, and has the same norm
		left, right = right, left
	}
	w.gram = w.gram.Reshape(left.Rows, left.Rows)
	e.cpu.Mul(w.gram, left, right)
	if f.Rows < f.Cols {
		e.cpu.Mul(e.residual, w.gram, f)
	} else {
		e.cpu.Mul(e.residual, f, w.gram)
	}
	e.loss = 0
	for i := range w.gram.Rows {
		e.loss += float64(linalg.Dot(w.gram.Row(i), w.gram.Row(i)))
	}
	for i, gene := range e.members {
		subtract := func(j int, weight float32) {
			e.loss += float64(weight * (weight - 2*linalg.Dot(f.Row(i), f.Row(j))))
			simd.Axpy(e.residual.Row(i), f.Row(j), -weight)
		}
		subtract(i, 1)
		neighbours, weights := e.graph.Row(gene.own)
		for k, neighbour := range neighbours {
			if j := e.rowOf[neighbour]; j >= 0 {
				subtract(int(j), weights[k])
			}
		}
	}
	for _, gene := range e.members {
		e.rowOf[gene.own] = -1
	}
}
