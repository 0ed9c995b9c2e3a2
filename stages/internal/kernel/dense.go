package kernel

import (
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// denseShare is the share of all partners that the mean gene must have for matrix products to be quicker than meetings.
const denseShare = 1.0 / 8

// denseProfiles are profiles that are spread out into a matrix whenever they are used.
type denseProfiles struct{ *profiles }

func (p *profiles) quickest(places int) source {
	if float64(len(p.entries)) > denseShare*float64(places)*float64(len(p.starts)) {
		return denseProfiles{p}
	}
	return p
}

func (p denseProfiles) add(loop linalg.Loop, k *linalg.Symmetric, from int, weights []float64) error {
	return rowSource(p.eachRow).add(loop, k, from, weights)
}

func (p denseProfiles) dots(loop linalg.Loop, k *linalg.Symmetric, from int) ([]float64, error) {
	return rowSource(p.eachRow).dots(loop, k, from, 2)
}

func (p denseProfiles) eachRow(loop linalg.Loop, n, from int, visit func(i, term int, values []float32)) error {
	byPartner := linalg.New(len(p.starts)-1, n)
	for term := range 2 {
		for partner := range byPartner.Rows {
			for _, e := range p.entries[p.starts[partner]:p.starts[partner+1]] {
				if i := int(e.place) - from; i >= 0 && i < n {
					byPartner.Set(partner, i, e.values[term])
				}
			}
		}
		if err := eachProduct(loop, byPartner.T(), func(i int, row, _ []float32) { visit(i, term, row) }); err != nil {
			return err
		}
	}
	return nil
}

// eachProduct visits the rows of m·mᵀ, up to the diagonal, each with as much spare room.
func eachProduct(loop linalg.Loop, m linalg.Matrix, visit func(i int, row, spare []float32)) error {
	return linalg.Blocks(loop, m.Rows, 32*simd.TileRows, func(first, end int) {
		own, products, spare := linalg.New(end-first, m.Cols), linalg.New(end-first, end), make([]float32, end)
		own.CopyFrom(m.RowRange(first, end))
		linalg.Mul(products, own, m.RowRange(0, end).T())
		for i := first; i < end; i++ {
			visit(i, products.Row(i - first)[:i+1], spare[:i+1])
		}
	})
}

// A rowSource visits each of its terms' rows, up to the diagonal, among n places.
type rowSource func(loop linalg.Loop, n, from int, visit func(i, term int, values []float32)) error

func (eachRow rowSource) add(loop linalg.Loop, k *linalg.Symmetric, from int, weights []float64) error {
	return eachRow(loop, k.N, from, func(i, term int, values []float32) { simd.Axpy(k.Row(i), values, float32(weights[term])) })
}

func (eachRow rowSource) dots(loop linalg.Loop, k *linalg.Symmetric, from, terms int) ([]float64, error) {
	byRow := linalg.New(k.N, terms)
	err := eachRow(loop, k.N, from, func(i, term int, values []float32) { byRow.Set(i, term, linalg.Dot(k.Row(i), values)) })
	return byRow.ColumnSums(), err
}
