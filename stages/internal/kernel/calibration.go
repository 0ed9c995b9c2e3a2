package kernel

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// samplePositives is about the most true pairs of gene and label that the second stage learns from. Some six times as many false ones join them.
const samplePositives = 60_000

// A calibration is the second stage: a logistic regression on the clues and their products in pairs,
// which corrects a fixed guess. With little to learn from, it stays near the guess.
type calibration struct {
	// base is the guess for a score of 0.
	base float32
	// A clue is held to the range that was learned from, and standardised.
	low, high, mean, scale [clues]float32
	// The correction is xᵀ·form·x, where x is the clues and a 1.
	form linalg.Matrix
}

// leastGuess is the base of a pair's guess: 1 in 250. From it, the probability rises to about the score.
const leastGuess = -5.5

func (c *calibration) guess(logScore float32) float32 { return c.base + 1.5*logScore }

// setUnseen sets a label's logits where no other gene has it, to those of one more membership, which falls to a gene as
// the rest seem to. They cannot be learned, since the training genes show such a label only when they have it.
func (b *Block) setUnseen(logits []float32, label int) {
	m := b.model
	if size := len(m.members[label]); size <= 1 {
		total := log(float32(m.memberships) + leastSum*float32(m.trained) + 1)
		for j, own := range b.evidence.Row(scoreSum) {
			if size == 0 || int(m.members[label][0]) == b.from+j {
				logits[j] = own - total
			}
		}
	}
}

// apply turns a label's evidence into logits. spare has twice as many rows as the form.
func (c *calibration) apply(logits []float32, evidence, spare linalg.Matrix) {
	x, y := spare.RowRange(0, clues+1), spare.RowRange(clues+1, spare.Rows)
	c.standardise(x, evidence)
	linalg.Mul(y, c.form, x)
	for j, v := range evidence.Row(logScore) {
		logits[j] = c.guess(v)
	}
	for i := range x.Rows {
		ys := y.Row(i)[:len(logits)]
		for j, v := range x.Row(i)[:len(logits)] {
			logits[j] += v * ys[j]
		}
	}
}

func (c *calibration) standardise(x, evidence linalg.Matrix) {
	for i := range clues {
		out, low, high, mean, scale := x.Row(i), c.low[i], c.high[i], c.mean[i], c.scale[i]
		for j, v := range evidence.Row(i)[:len(out)] {
			if v < low {
				v = low
			} else if v > high {
				v = high
			}
			out[j] = (v - mean) * scale
		}
	}
	fill(x.Row(clues), 1)
}

// An example is a training gene, alone or with a label. Its offset is added to the guess.
type example struct {
	evidence [clues]float32
	offset   float32
	place    int32
	isTrue   bool
}

// jointWith returns a function that multiplies logits' probabilities by those of others.
func jointWith(others []float32) func(logits []float32) {
	// With a for the other, the product's logit is a − log(1 + (1 + eᵃ)/eᵇ).
	lifts := slices.Clone(others)
	simd.Exp(lifts)
	simd.Log1p(lifts)
	return func(logits []float32) {
		for j, lift := range lifts {
			logits[j] = lift - logits[j]
		}
		simd.Exp(logits)
		simd.Log1p(logits)
		for j, other := range others {
			logits[j] = other - logits[j]
		}
	}
}

func (m *Model) calibrate(loop linalg.Loop, seed uint64) error {
	genes, pairs, err := m.drawExamples(loop, seed)
	if err != nil {
		return err
	}
	// For a gene alone, the guess is the share that have labels.
	m.hasAny.base, m.hasThis.base = log((float32(m.labelled)+0.5)/(float32(m.trained-m.labelled)+0.5)), leastGuess
	return cmp.Or(m.hasAny.fit(loop, genes, 1), m.hasThis.fit(loop, pairs, m.clumping(pairs)))
}

func (c *calibration) fit(loop linalg.Loop, examples []example, clumping float64) error {
	evidence := linalg.New(clues, len(examples))
	if c.form = linalg.New(clues+1, clues+1); len(examples) == 0 {
		return nil
	}
	fit := logistic{x: linalg.New(clues+1, len(examples)), clumping: clumping}
	for j, e := range examples {
		for i, v := range e.evidence {
			evidence.Set(i, j, v)
		}
		fit.offsets, fit.truth = append(fit.offsets, e.offset+c.guess(e.evidence[logScore])), append(fit.truth, e.isTrue)
	}
	for i := range clues {
		var sum, squares float64
		for _, v := range evidence.Row(i) {
			sum, squares = sum+float64(v), squares+float64(v)*float64(v)
		}
		mean := sum / float64(len(examples))
		// A clue that hardly varies is not blown up. Least of all the size, which among a few labels
		// would tell their own genes, for which it is one less, from the rest.
		floor := 1e-3
		if i == labelSize {
			floor = 1
		}
		c.mean[i], c.scale[i] = float32(mean), float32(1/math.Sqrt(squares/float64(len(examples))-mean*mean+floor))
		c.low[i], c.high[i] = slices.Min(evidence.Row(i)), slices.Max(evidence.Row(i))
	}
	c.standardise(fit.x, evidence)
	return fit.solve(loop, c.form)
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
