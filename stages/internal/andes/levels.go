package andes

import (
	"math"

	"github.com/pollux/pollux/stages/internal/simd"
	"github.com/pollux/pollux/stages/internal/stats"
)

// A Level is a p-value as a standard normal value, in thousandths. There are few enough of them to count millions of pairs by.
type Level int16

const (
	// NoLevel goes with a z of NaN.
	NoLevel     Level = math.MinInt16
	bottomLevel Level = -math.MaxInt16
	topLevel    Level = math.MaxInt16
)

// P is the p-value.
func (l Level) P() float64 { return stats.NormalTail(float64(l) / 1000) }

// A saddle is Barndorff-Nielsen's saddlepoint approximation at one mean. The chance
// that n random values have such a mean or more is the normal tail of root·√n + shift/√n.
type saddle struct{ root, shift float32 }

func (s saddle) towards(other saddle, share float32) saddle {
	return saddle{s.root + share*(other.root-s.root), s.shift + share*(other.shift-s.shift)}
}

const saddleSteps = 128

// A meanTail gives the chance that a random sample of some values has a high mean, for any size of sample and with no draws.
// Step k is at mean + k²/scale, as a few outliers among the values bend the curve most near their mean.
type meanTail struct {
	mean, scale float32
	rounding    float32 // how far above the mean an average sample may come out
	steps       [saddleSteps + 2]saddle
}

// A sampleSize has what a meanTail needs of one.
type sampleSize struct{ inverse, root, inverseRoot float32 }

// newSampleSize counts a sample without replacement as the larger one with replacement whose mean varies as much.
func newSampleSize(n, of int) sampleSize {
	root := math.Sqrt(float64(n) * float64(of-1) / float64(of-n))
	return sampleSize{1 / float32(n), float32(root), float32(1 / root)}
}

// level is that of a sample with this sum. One that is no better than average has p = 1.
func (t *meanTail) level(sum float32, n sampleSize) Level {
	excess := sum*n.inverse - t.mean
	square := excess * t.scale
	if excess <= t.rounding || !(square > 0) {
		return bottomLevel
	}
	at := float32(math.Sqrt(float64(square)))
	step := min(int(at), saddleSteps)
	s := t.steps[step].towards(t.steps[step+1], at-float32(step))
	return Level(max(int(bottomLevel), min(int(topLevel), int(1000*(s.root*n.root+s.shift*n.inverseRoot)))))
}

// fit tilts the values ever more towards the highest, and fills in the steps that their mean passes.
func (t *meanTail) fit(values []float32) {
	const firstTilt, growth, lastTilt = 0.25, 1.15, 2000
	*t = meanTail{}
	h, low, width := newHistogram(values)
	if width == 0 {
		return
	}
	mean, _ := h.tilted(0)
	t.mean, t.scale = low+width*float32(mean), saddleSteps*saddleSteps/(width*float32(1-mean))
	t.rounding = 1e-4 * (max(low, -low) + width*float32(mean))
	step, before, last := 0, mean, saddle{}
	for tilt := firstTilt; tilt < lastTilt && before < h.highest()-1e-4; tilt *= growth {
		reached, next := h.tilted(tilt)
		if step == 0 {
			last.shift = next.shift
		}
		for ; step <= saddleSteps; step++ {
			at := mean + (1-mean)*float64(step*step)/(saddleSteps*saddleSteps)
			if at >= reached {
				break
			}
			t.steps[step] = last.towards(next, float32((at-before)/(reached-before)))
		}
		before, last = reached, next
	}
	for ; step < len(t.steps); step++ {
		t.steps[step] = last
	}
}

const bins = 128

// A histogram has the share and the mean of the values in each bin that has any. They are scaled to run from 0 to 1.
type histogram struct {
	shares, means []float32
	room          *[bins]float32
}

// newHistogram also returns the least value and the range, which is 0 if they differ by no more than rounding.
func newHistogram(values []float32) (h histogram, low, width float32) {
	low, high := values[0], values[0]
	for _, v := range values {
		if v < low {
			low = v
		}
		if v > high {
			high = v
		}
	}
	if high-low <= 1e-5*max(high, -low, 1e-20) {
		return h, low, 0
	}
	var all [bins]struct{ count, sum float32 }
	scale := (bins - 1) / (high - low)
	for _, v := range values {
		at := (v - low) * scale
		bin := &all[uint(int(at))%bins]
		bin.count, bin.sum = bin.count+1, bin.sum+at
	}
	h = histogram{make([]float32, 0, bins), make([]float32, 0, bins), new([bins]float32)}
	for _, bin := range all {
		if bin.count > 0 {
			h.shares, h.means = append(h.shares, bin.count/float32(len(values))), append(h.means, bin.sum/bin.count/(bins-1))
		}
	}
	return h, low, high - low
}

func (h histogram) highest() float64 { return float64(h.means[len(h.means)-1]) }

// tilted returns the mean once each value x is weighted by exp(tilt·x), and the saddle there.
func (h histogram) tilted(tilt float64) (mean float64, s saddle) {
	weights, top := h.room[:len(h.means)], h.means[len(h.means)-1]
	for i, x := range h.means {
		weights[i] = float32(tilt) * (x - top)
	}
	simd.Exp(h.room[:])
	var total, sum, squares, cubes float64
	for i, weight := range weights {
		w, x := float64(weight*h.shares[i]), float64(h.means[i]-top)
		total, sum, squares, cubes = total+w, sum+w*x, squares+w*x*x, cubes+w*x*x*x
	}
	mean = sum / total
	variance := squares/total - mean*mean
	third := cubes/total - mean*(3*variance+mean*mean)
	root := math.Sqrt(2 * (tilt*mean - math.Log(total)))
	// A set's own genes stand far above the rest, so a sum rises in jumps, and the smooth formula would give too small a p.
	// This is the formula for a lattice, whose jump is between the two values that would have the same variance and skewness.
	jump := math.Sqrt(third*third/(variance*variance) + 4*variance)
	spread := -math.Expm1(-tilt*jump) / jump * math.Sqrt(variance)
	return mean + float64(top), saddle{float32(root), float32(math.Log(max(spread/root, 0.01)) / root)}
}
