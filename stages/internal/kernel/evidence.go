package kernel

import (
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// The rows of the evidence for a label, which has a column for each gene of a block.
// A training gene's are what they would be, under the same kernel, if it were not one.
const (
	// The regression's score, its logarithm, and the largest weight of one of the label's genes.
	logScore = iota
	score
	bestWeight
	// How like the gene's predicted labels are to the known ones of the label's genes: on average
	// and at best, by either rarity. This is how a label borrows from its parents and siblings.
	meanLikeness
	_
	bestLikeness
	_
	// The logarithm of its size, and a step that sets the labels of up to about four genes apart.
	labelSize
	smallness
	// Of the gene alone: how uncertain it is, how well covered, and how many labels it seems to have.
	variance
	coverage
	weightSum
	scoreSum
	scoreSquares
	clues
)

// rarities weigh the labels when two genes' are compared. One heeds the smallest labels, and one heeds all.
var rarities = [2]func(size, genes float32) float32{
	func(size, _ float32) float32 { return 1 / size },
	func(size, genes float32) float32 { return log((genes + 1) / size) },
}

// compare finds the cosines between the labelled genes' labels and the block's scores.
func (b *Block) compare(likeness linalg.Matrix, rarity func(size, genes float32) float32) {
	m, squares, sum := b.model, b.spare.Row(0), b.spare.Row(1)
	b.rare = b.rare.Reshape(len(m.members), len(b.Genes))
	for label := range m.members {
		b.bySize(b.rare.Row(label), label, func(size float32) float32 { return rarity(size, float32(len(m.order))) })
	}
	// For now, likeness holds the squared lengths of the genes' labels.
	for gene := range m.labelled {
		sumRows(likeness.Row(gene), b.rare, m.labelsOf[gene])
	}
	fill(squares, 1e-4)
	for label := range m.members {
		row := b.rare.Row(label)
		for j, v := range b.clipped.Row(label) {
			row[j] *= v
			squares[j] += row[j] * v
		}
	}
	for gene := range m.labelled {
		sumRows(sum, b.rare, m.labelsOf[gene])
		row := likeness.Row(gene)
		for j, length := range row {
			row[j] = sum[j] / sqrt(length*squares[j])
		}
		if own := gene - b.from; own >= 0 && own < len(row) {
			row[own] = 0
		}
	}
}

func sumRows(sum []float32, m linalg.Matrix, rows []int32) {
	clear(sum)
	for _, i := range rows {
		simd.Axpy(sum, m.Row(int(i)), 1)
	}
}

// geneEvidence returns the evidence with the gene's own clues alone.
func (b *Block) geneEvidence() linalg.Matrix {
	b.evidence.RowRange(0, variance).Clear()
	return b.evidence
}

// evidenceFor returns what the second stage sees of a label.
func (b *Block) evidenceFor(label int) linalg.Matrix {
	e, genes := b.geneEvidence(), b.model.members[label]
	copy(e.Row(score), b.Logits.Row(label))
	simd.Axpy(e.Row(logScore), b.clipped.Row(label), 100)
	best := b.spare.Row(0)
	clear(best)
	for _, gene := range genes {
		simd.Raise(best, b.weights.Row(int(gene)))
	}
	simd.Axpy(e.Row(bestWeight), best, 30)
	shares := b.spare.Row(1)
	b.bySize(shares, label, func(size float32) float32 { return 10 / size })
	for i, likeness := range b.likeness {
		mean, best := e.Row(meanLikeness+i), e.Row(bestLikeness+i)
		for _, gene := range genes {
			row := likeness.Row(int(gene))
			simd.Axpy(mean, row, 1)
			simd.Raise(best, row)
		}
		multiply(mean, shares)
	}
	for _, row := range []int{logScore, bestWeight, meanLikeness, meanLikeness + 1} {
		simd.Log1p(e.Row(row))
	}
	b.bySize(e.Row(labelSize), label, func(size float32) float32 { return log(size + 1) })
	b.bySize(e.Row(smallness), label, func(size float32) float32 { return 1 / (1 + size*size/16) })
	return e
}
