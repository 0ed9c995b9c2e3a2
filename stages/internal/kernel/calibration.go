package kernel

import (
	"cmp"
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// A calibration is the second stage: a logistic regression on the clues and their products in pairs,
// which corrects a fixed guess. With little to learn from, it stays near the guess.
type calibration struct {
	// base is the guess for a score of 0.
	base float32
	// A clue is held to the range that was learned from, and standardised.
	low, high, mean, scale [clues]float32
	// The correction is xᵀ·form·x, where x is the clues and a 1.
	form linalg.Matrix
	knee knee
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
	for j, logit := range logits {
		logits[j] = c.knee.bend(logit)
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
	c.form = linalg.New(clues+1, clues+1)
	if len(examples) == 0 {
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
		c.mean[i], c.scale[i] = float32(mean), float32(1/math.Sqrt(squares/float64(len(examples))-mean*mean+leastVariance(i)))
		c.low[i], c.high[i] = slices.Min(evidence.Row(i)), slices.Max(evidence.Row(i))
	}
	c.standardise(fit.x, evidence)
	if err := fit.solve(loop, c.form); err != nil {
		return err
	}
	logits, spare := make([]float32, len(examples)), linalg.New(2*(clues+1), blockGenes)
	for from := 0; from < len(logits); from += blockGenes {
		to := min(len(logits), from+blockGenes)
		c.apply(logits[from:to], evidence.ColRange(from, to), spare.ColRange(0, to-from))
	}
	c.knee = findKnee(logits, examples)
	return nil
}

// leastVariance keeps a clue that hardly varies from being blown up. Least of all the size, which
// among a few labels would tell their own genes, for which it is one less, from the rest.
func leastVariance(clue int) float64 {
	switch clue {
	case labelSize:
		return 1
	case smallness:
		return 0.1
	}
	return 1e-3
}
