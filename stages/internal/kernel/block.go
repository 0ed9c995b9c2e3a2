package kernel

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// blockGenes is how many genes are scored side by side.
const blockGenes = 128

// The rows of the evidence for a label, which has a column for each gene of a block.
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

	clipped, evidence, spare linalg.Matrix
}

// A rarity weighs the labels when two genes' are compared. lengths are the labelled genes' norms under it.
type rarity struct{ weights, lengths []float32 }

// weighLabels returns a rarity that heeds the smallest labels, and one that heeds all.
func (m *Model) weighLabels() (rarities [2]rarity) {
	for i, weigh := range [2]func(size float64) float64{
		func(size float64) float64 { return 1 / size },
		func(size float64) float64 { return math.Log(float64(m.trained+1) / size) },
	} {
		r := rarity{make([]float32, len(m.members)), make([]float32, m.labelled)}
		for label, genes := range m.members {
			for _, gene := range genes {
				r.weights[label] = float32(weigh(float64(len(genes))))
				r.lengths[gene] += r.weights[label]
			}
		}
		for gene, squares := range r.lengths {
			r.lengths[gene] = sqrt(squares)
		}
		rarities[i] = r
	}
	return rarities
}

// eachBlock visits blocks whose Logits hold the regression's scores.
func (m *Model) eachBlock(loop linalg.Loop, from, to int, visit func(*Block)) error {
	blocks := sync.Pool{New: func() any { return &Block{model: m} }}
	return linalg.Blocks(loop, to-from, blockGenes, func(first, end int) {
		b := blocks.Get().(*Block)
		defer blocks.Put(b)
		b.from, b.Genes = from+first, m.order[from+first:from+end]
		b.evidence, b.spare = b.zeros(b.evidence, clues), b.zeros(b.spare, 2*(clues+1))
		b.weigh()
		b.score()
		for i, r := range m.rarities {
			b.likeness[i] = b.zeros(b.likeness[i], m.labelled)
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
		sums[j], squares[j] = log(sums[j]+0.1), log(squares[j]+0.01)
	}
}

// compare finds the cosines between the labelled genes' labels and the block's scores.
func (b *Block) compare(likeness linalg.Matrix, r rarity) {
	scales := b.spare.Row(0)
	clear(scales)
	for label, weight := range r.weights {
		for j, v := range b.clipped.Row(label) {
			scales[j] += weight * v * v
		}
	}
	for j, squares := range scales {
		scales[j] = 1 / sqrt(squares+1e-4)
	}
	for gene, length := range r.lengths {
		row := likeness.Row(gene)
		for _, label := range b.model.labelsOf[gene] {
			simd.Axpy(row, b.clipped.Row(int(label)), r.weights[label]/length)
		}
		if multiply(row, scales); b.has(int32(gene)) {
			row[gene-b.from] = 0
		}
	}
}

func (b *Block) has(place int32) bool {
	return int(place) >= b.from && int(place) < b.from+len(b.Genes)
}

// evidenceFor returns what the second stage sees of a label.
func (b *Block) evidenceFor(label int) linalg.Matrix {
	e, genes := b.evidence, b.model.members[label]
	e.RowRange(0, labelSize).Clear()
	copy(e.Row(score), b.Logits.Row(label))
	simd.Axpy(e.Row(logScore), b.clipped.Row(label), 100)
	best := b.spare.Row(0)
	clear(best)
	for _, gene := range genes {
		simd.Raise(best, b.weights.Row(int(gene)))
	}
	simd.Axpy(e.Row(bestWeight), best, 30)
	for i, likeness := range b.likeness {
		mean, best := e.Row(meanLikeness+i), e.Row(bestLikeness+i)
		for _, gene := range genes {
			row := likeness.Row(int(gene))
			simd.Axpy(mean, row, 10/float32(len(genes)))
			simd.Raise(best, row)
		}
		for _, gene := range genes {
			if b.has(gene) && len(genes) > 1 { // its mean is over the others
				mean[int(gene)-b.from] *= float32(len(genes)) / float32(len(genes)-1)
			}
		}
	}
	for _, row := range []int{logScore, bestWeight, meanLikeness, meanLikeness + 1} {
		simd.Log1p(e.Row(row))
	}
	// The size counts the gene itself: without it, the size would tell whether the gene has the label.
	fill(e.Row(labelSize), log(float32(len(genes)+1)))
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
