package kernel

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/pollux/pollux/stages/internal/linalg"
)

// samplePositives is about the most true pairs of gene and label that the second stage learns from. Some six times as many false ones join them.
const samplePositives = 60_000

// An example is a training gene, alone or with a label. Its offset is added to the guess.
type example struct {
	evidence [clues]float32
	offset   float32
	place    int32
	isTrue   bool
}

// clumping is how many true examples the gene of a true example has, on average.
// They stand or fall together, and so prove less than their number says.
func (m *Model) clumping(examples []example) float64 {
	counts := make([]float64, m.labelled)
	for _, e := range examples {
		if e.isTrue {
			counts[e.place]++
		}
	}
	return (floats.Dot(counts, counts) + 1) / (floats.Sum(counts) + 1)
}

// drawExamples returns all training genes, and some pairs of a labelled gene and a label.
func (m *Model) drawExamples(loop linalg.Loop, seed uint64) (genes, pairs []example, err error) {
	rate, least := m.sampling()
	genes, byBlock := make([]example, m.trained), make([][]example, m.trained/blockGenes+1)
	err = m.eachBlock(loop, 0, m.trained, func(b *Block) {
		evidence := b.geneEvidence()
		for j := range b.Genes {
			genes[b.from+j] = b.example(evidence, j, 0, b.from+j < m.labelled)
		}
		if b.from < m.labelled {
			byBlock[b.from/blockGenes] = b.drawPairs(rand.New(rand.NewPCG(seed, uint64(b.from))), rate, least)
		}
	})
	return genes, slices.Concat(byBlock...), err
}

func (b *Block) example(evidence linalg.Matrix, column int, offset float32, isTrue bool) example {
	e := example{offset: offset, place: int32(b.from + column), isTrue: isTrue}
	for i := range clues {
		e.evidence[i] = evidence.At(i, column)
	}
	return e
}

// drawPairs favours small labels, and false pairs with high scores, which teach the most.
// The offsets make up for false pairs being drawn less often than true ones.
func (b *Block) drawPairs(rng *rand.Rand, rate func(size float32) float32, least float32) (drawn []example) {
	rates := make([]float32, len(b.Genes))
	for label, genes := range b.model.members {
		if len(genes) == 0 { // other genes' labels put it there, so it must not even take draws
			continue
		}
		var isTrue [blockGenes]bool
		for _, column := range b.owners[label] {
			isTrue[column] = true
		}
		b.bySize(rates, label, rate)
		var evidence linalg.Matrix
		for j, s := range b.Logits.Row(label)[:min(len(b.Genes), b.model.labelled-b.from)] {
			chance, draw := min(1, max(least, 8*s)), rng.Float32()
			if draw >= rates[j] || !isTrue[j] && draw >= rates[j]*chance {
				continue
			}
			if evidence.Rows == 0 {
				evidence = b.evidenceFor(label)
			}
			drawn = append(drawn, b.example(evidence, j, -log(chance), isTrue[j]))
		}
	}
	return drawn
}

// sampling returns the share of pairs to look at, by their label's size, and the least chance of a false one among those.
func (m *Model) sampling() (rate func(size float32) float32, least float32) {
	var positives, pairs float32
	for _, genes := range m.members {
		if size := float32(len(genes)); size > 1 {
			positives += size / sqrt(sqrt(size-1))
		}
	}
	rate = func(size float32) float32 { return min(1, samplePositives/(positives+1)/sqrt(sqrt(size))) }
	for _, genes := range m.members {
		if len(genes) > 0 {
			pairs += rate(float32(len(genes))) * float32(m.labelled)
		}
	}
	return rate, 2 * samplePositives / (pairs + 1)
}
