package kernel

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
)

// samplePositives is about the most true pairs of gene and label that the second stage learns from. Some six times as many false ones join them.
const samplePositives = 60_000

// A calibration is the second stage: a logistic regression on the clues and their products in pairs,
// which corrects a fixed guess. With little to learn from, it stays near the guess.
type calibration struct {
	// A clue is held to the range that was learned from, and standardised.
	low, high, mean, scale [clues]float32
	// The correction is xᵀ·form·x, where x is the clues and a 1.
	form linalg.Matrix
}

// guess is the logit of a probability that is about the score, and 1 in 250 at the least.
func guess(logScore float32) float32 { return 1.5*logScore - 5.5 }

// apply turns a label's evidence into logits. spare has twice as many rows as the form.
func (c *calibration) apply(logits []float32, evidence, spare linalg.Matrix) {
	x, y := spare.RowRange(0, clues+1), spare.RowRange(clues+1, spare.Rows)
	c.standardise(x, evidence)
	linalg.Mul(y, c.form, x)
	for j, v := range evidence.Row(logScore) {
		logits[j] = guess(v)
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

// An example is a training gene and a label. Its offset makes up for false pairs being drawn less often than true ones.
type example struct {
	evidence [clues]float32
	offset   float32
	isTrue   bool
}

func (m *Model) calibrate(loop linalg.Loop, seed uint64) error {
	examples, err := m.drawExamples(loop, seed)
	if err != nil {
		return err
	}
	c, evidence := &m.second, linalg.New(clues, len(examples))
	if c.form = linalg.New(clues+1, clues+1); len(examples) == 0 {
		return nil
	}
	fit := logistic{x: linalg.New(clues+1, len(examples))}
	for j, e := range examples {
		for i, v := range e.evidence {
			evidence.Set(i, j, v)
		}
		fit.offsets, fit.truth = append(fit.offsets, e.offset+guess(e.evidence[logScore])), append(fit.truth, e.isTrue)
	}
	for i := range clues {
		var sum, squares float64
		for _, v := range evidence.Row(i) {
			sum, squares = sum+float64(v), squares+float64(v)*float64(v)
		}
		mean := sum / float64(len(examples))
		// A clue that hardly varies is not blown up.
		c.mean[i], c.scale[i] = float32(mean), float32(1/math.Sqrt(squares/float64(len(examples))-mean*mean+1e-3))
		c.low[i], c.high[i] = slices.Min(evidence.Row(i)), slices.Max(evidence.Row(i))
	}
	c.standardise(fit.x, evidence)
	return fit.solve(loop, c.form)
}

// drawExamples favours small labels, and false pairs with high scores, which teach the most.
func (m *Model) drawExamples(loop linalg.Loop, seed uint64) ([]example, error) {
	rates, least := m.sampling()
	byBlock := make([][]example, m.trained/blockGenes+1)
	err := m.eachBlock(loop, 0, m.trained, func(b *Block) {
		rng, drawn := rand.New(rand.NewPCG(seed, uint64(b.from))), &byBlock[b.from/blockGenes]
		for label, rate := range rates {
			if rate == 0 {
				continue
			}
			var isTrue [blockGenes]bool
			for _, gene := range m.members[label] {
				if b.has(gene) {
					isTrue[int(gene)-b.from] = true
				}
			}
			var evidence linalg.Matrix
			for j, s := range b.Logits.Row(label) {
				chance, draw := min(1, max(least, 8*s)), rng.Float32()
				if draw >= rate || !isTrue[j] && draw >= rate*chance {
					continue
				}
				if evidence.Rows == 0 {
					evidence = b.evidenceFor(label)
				}
				e := example{offset: -log(chance), isTrue: isTrue[j]}
				for i := range clues {
					e.evidence[i] = evidence.At(i, j)
				}
				*drawn = append(*drawn, e)
			}
		}
	})
	return slices.Concat(byBlock...), err
}

// sampling returns the share of each label's pairs to look at, and the least chance of a false one among those.
// A label's only gene cannot be predicted, and so teaches nothing.
func (m *Model) sampling() (rates []float32, least float32) {
	var positives, pairs float32
	rates = make([]float32, len(m.members))
	for label, genes := range m.members {
		if size := float32(len(genes)); size > 1 {
			rates[label] = 1 / sqrt(sqrt(size))
			positives += rates[label] * size
		}
	}
	for label, rate := range rates {
		rates[label] = min(1, rate*samplePositives/(positives+1))
		pairs += rates[label] * float32(m.trained)
	}
	return rates, 2 * samplePositives / (pairs + 1)
}
