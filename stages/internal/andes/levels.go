package andes

import (
	"math"

	"github.com/pollux/pollux/stages/internal/simd"
	"github.com/pollux/pollux/stages/internal/stats"
)

// A distribution is the shifted log-normal with the mean, deviation and skewness of some random pairs' scores.
// The best match is a sum of maxima, and leans to the right, so z's normal tail would be far too thin.
// Under this one, (log(1 + spread·z) + σ²/2)/σ is standard normal, where σ² = log(1 + spread²).
type distribution struct {
	mean, inverseDeviation      float64
	spread, inverseSigma, shift float32
}

// spreadOf solves spread³ + 3·spread = skewness.
func spreadOf(skewness float64) float64 { return 2 * math.Sinh(math.Asinh(skewness/2)/3) }

// newDistribution leans further where the scores have more excess kurtosis than such a log-normal.
func newDistribution(m moments, skewness, kurtosis float64) distribution {
	const (
		// By Cornish and Fisher's expansion, a unit of kurtosis moves the point with p = 10⁻⁴ as far as this much skewness.
		perKurtosis = 0.8
		// Skewed the other way, it would rule out scores that do occur. This much is as good as normal.
		leastSkewness = 0.01
	)
	v := math.Pow(spreadOf(skewness), 2)
	skewness += perKurtosis * max(0, kurtosis-v*(16+v*(15+v*(6+v))))
	spread := spreadOf(max(skewness, leastSkewness))
	sigma := math.Sqrt(math.Log1p(spread * spread))
	return distribution{m.mean(), m.inverseDeviation(), float32(spread), float32(1 / sigma), float32(sigma / 2)}
}

// A Level is a score's place in its null, as a standard normal value in thousandths. Unlike z, it means
// the same for sets of any sizes. There are few enough of them to count millions of pairs by.
type Level int16

// NoLevel goes with a z of NaN.
const NoLevel Level = math.MinInt16

// P is the chance that a random pair reaches the level. The null's moments come from so many draws, and far out a small
// error in them matters, so the tail is about that of Student's t. Of the degrees of freedom, the shape takes two thirds.
func (l Level) P(draws int) float64 {
	freedom, v := float64(min(draws, shapeDraws))/3, float64(l)/1000
	return stats.NormalTail(math.Copysign(math.Sqrt(freedom*math.Log1p(v*v/freedom)), v))
}

// judge sets the z and the level of each score of one set of A, given its size and those of the others.
// z is rounded to thousandths, far below the error from the draws. It is NaN if the draws all scored the same.
func (n *null) judge(z []float32, levels []Level, scores []float32, size int, others []int) {
	const edge = -0.999 // of the distribution, below which p is 1
	room, release := borrow(1, len(z))
	defer release()
	row, logs := n.rows[size], room.Row(0)
	for j, score := range scores {
		d := &row[n.column[others[j]]]
		z[j] = float32(math.RoundToEven(1000*(float64(score)-d.mean)*d.inverseDeviation) * 0.001)
		logs[j] = d.spread * z[j]
		if logs[j] < edge {
			logs[j] = edge
		}
	}
	simd.Log1p(logs)
	for j, log := range logs {
		d := &row[n.column[others[j]]]
		switch level := 1000 * (log*d.inverseSigma + d.shift); {
		case math.IsNaN(float64(z[j])):
			levels[j] = NoLevel
		case level > math.MaxInt16:
			levels[j] = math.MaxInt16
		case level < -math.MaxInt16:
			levels[j] = -math.MaxInt16
		default:
			levels[j] = Level(level)
		}
	}
}
