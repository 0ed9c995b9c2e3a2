package kernel

import (
	"cmp"
	"slices"
	"sync"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// blockGenes is how many genes are scored side by side.
const blockGenes = 128

// leastSum is added to the sum of a gene's scores before its logarithm is taken.
const leastSum = 0.1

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
	labelSize
	// Of the gene alone: how uncertain it is, how well covered, and how many labels it seems to have.
	variance
	coverage
	weightSum
	scoreSum
	scoreSquares
	clues
)

// A Block is the predictions for some genes. It is valid during a visit only.
type Block struct {
	Genes []int
	// Logits has a row for each label and a column for each of the Genes.
	Logits linalg.Matrix

	model *Model
	from  int
	// These have a row for each labelled gene. A gene's score for a label is the sum of the weights of the label's genes.
	weights  linalg.Matrix
	likeness [2]linalg.Matrix

	// owners has, for each label, the columns of the genes that have it.
	owners [][]int32

	clipped, rare, evidence, spare linalg.Matrix
}

// rarities weigh the labels when two genes' are compared. One heeds the smallest labels, and one heeds all.
var rarities = [2]func(size, genes float32) float32{
	func(size, _ float32) float32 { return 1 / size },
	func(size, genes float32) float32 { return log((genes + 1) / size) },
}

// eachBlock visits blocks whose Logits hold the regression's scores.
func (m *Model) eachBlock(loop linalg.Loop, from, to int, visit func(*Block)) error {
	blocks := sync.Pool{New: func() any { return &Block{model: m, owners: make([][]int32, len(m.members))} }}
	return linalg.Blocks(loop, to-from, blockGenes, func(first, end int) {
		b := blocks.Get().(*Block)
		defer blocks.Put(b)
		b.from, b.Genes = from+first, m.order[from+first:from+end]
		b.evidence, b.spare = b.zeros(b.evidence, clues), b.zeros(b.spare, 2*(clues+1))
		b.findOwners()
		b.weigh()
		b.score()
		for i, r := range rarities {
			b.likeness[i] = b.likeness[i].Reshape(m.labelled, len(b.Genes))
			b.compare(b.likeness[i], r)
		}
		visit(b)
	})
}

func (b *Block) zeros(room linalg.Matrix, rows int) linalg.Matrix {
	room = room.Reshape(rows, len(b.Genes))
	clear(room.Data)
	return room
}

func (b *Block) findOwners() {
	for label := range b.owners {
		b.owners[label] = b.owners[label][:0]
	}
	for place := b.from; place < min(b.from+len(b.Genes), b.model.labelled); place++ {
		for _, label := range b.model.labelsOf[place] {
			b.owners[label] = append(b.owners[label], int32(place-b.from))
		}
	}
}

// bySize fills a row with a function of how many genes, other than the column's own, have a label. Where none has, it is 0.
func (b *Block) bySize(row []float32, label int, of func(size float32) float32) {
	var values [2]float32
	for own := range values {
		if size := len(b.model.members[label]) - own; size > 0 {
			values[own] = of(float32(size))
		}
	}
	fill(row, values[0])
	for _, column := range b.owners[label] {
		row[column] = values[1]
	}
}

// weigh reads the weights off the swept kernel. A training gene's are those that it would get if it were left out.
func (b *Block) weigh() {
	m, scales := b.model, b.spare.Row(0)
	b.weights = b.weights.Reshape(len(m.order), len(b.Genes))
	m.swept.Columns(b.weights, b.from)
	for j := range b.Genes {
		own := b.weights.At(b.from+j, j)
		if scales[j] = 1; b.from < m.trained {
			own = -1 / own
			scales[j] = own
		}
		b.weights.Set(b.from+j, j, 0)
		b.evidence.Set(variance, j, log(own))
		b.evidence.Set(coverage, j, log(m.diagonal[b.from+j]))
	}
	for i := range m.labelled {
		multiply(b.weights.Row(i), scales)
		simd.Axpy(b.evidence.Row(weightSum), b.weights.Row(i), 1)
	}
}

func multiply(y, x []float32) {
	for j, v := range x[:len(y)] {
		y[j] *= v
	}
}

func (b *Block) score() {
	members := b.model.members
	b.Logits, b.clipped = b.zeros(b.Logits, len(members)), b.zeros(b.clipped, len(members))
	sums, squares := b.evidence.Row(scoreSum), b.evidence.Row(scoreSquares)
	for label, genes := range members {
		scores, clipped := b.Logits.Row(label), b.clipped.Row(label)
		for _, gene := range genes {
			simd.Axpy(scores, b.weights.Row(int(gene)), 1)
		}
		simd.Raise(clipped, scores)
		for j, v := range clipped {
			sums[j], squares[j] = sums[j]+v, squares[j]+v*v
		}
	}
	for j := range sums {
		sums[j], squares[j] = log(sums[j]+leastSum), log(squares[j]+0.01)
	}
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
	return e
}

func fill(x []float32, v float32) {
	for j := range x {
		x[j] = v
	}
}

// IsSupported reports whether a label's genes give a column a higher score than the label's frequency would.
func (b *Block) IsSupported(label, column int) bool {
	return b.clipped.At(label, column)*float32(b.model.trained) > float32(len(b.model.members[label]))
}

// Support returns up to so many genes with the label that add most to its score in a column, the strongest first.
func (b *Block) Support(label, column, most int) (genes []int) {
	weight := func(place int32) float32 { return b.weights.At(int(place), column) }
	var best []int32
	for _, place := range b.model.members[label] {
		if w := weight(place); w > 0 && (len(best) < most || most > 0 && w > weight(best[most-1])) {
			best = append(best, place)
			slices.SortStableFunc(best, func(a, b int32) int { return cmp.Compare(weight(b), weight(a)) })
			best = best[:min(len(best), most)]
		}
	}
	for _, place := range best {
		genes = append(genes, b.model.order[place])
	}
	return genes
}
