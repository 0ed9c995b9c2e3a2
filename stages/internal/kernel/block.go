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
		scales[j] = 1
		if b.from < m.trained {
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
