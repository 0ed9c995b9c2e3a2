// Package stats has the significance tests, the correction for making many, and measures of order and agreement.
package stats

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// LeastP stands for any smaller p-value, which would otherwise be written as 0.
const LeastP = 1e-300

// NormalTail is the chance that a standard normal value is z or more.
func NormalTail(z float64) float64 { return max(math.Erfc(z/math.Sqrt2)/2, LeastP) }

// BridgeTail is the chance that so many shuffled steps, of mean 0 and deviation 1, get as far from their start. It is
// Kolmogorov's series, with the correction for whole steps, −ζ(½)/√(2π). A distance of NaN, from steps that do not vary, has chance 1.
func BridgeTail(distance float64, steps int) float64 {
	x := (distance + 0.5826) / math.Sqrt(float64(steps))
	if !(x > 0.25) {
		return 1
	}
	var sum float64
	for k := 15.0; k >= 1; k-- {
		sum = math.Exp(-2*k*k*x*x) - sum
	}
	return max(2*sum, LeastP)
}

// FDR is Benjamini and Hochberg's correction, for tests whose p falls as their strength rises.
// counts says how many tests have each strength. It returns the FDR at each.
func FDR[T cmp.Ordered](counts map[T]int, p func(strength T) float64) map[T]float64 {
	total := 0
	for _, count := range counts {
		total += count
	}
	rates, rate, rank := make(map[T]float64, len(counts)), 1.0, total
	for _, strength := range slices.Sorted(maps.Keys(counts)) {
		rate = min(rate, p(strength)*float64(total)/float64(rank))
		rates[strength], rank = rate, rank-counts[strength]
	}
	return rates
}

// Adjust is FDR for a list of p-values. NaN is no test, and stays.
func Adjust(ps []float64) []float64 {
	counts, adjusted := map[float64]int{}, slices.Clone(ps)
	for _, p := range ps {
		if !math.IsNaN(p) {
			counts[-p]++
		}
	}
	rates := FDR(counts, func(strength float64) float64 { return -strength })
	for i, p := range ps {
		if !math.IsNaN(p) {
			adjusted[i] = rates[-p]
		}
	}
	return adjusted
}

// A Hypergeometric is the overlap of random subsets of a universe. It holds the logarithms of the factorials.
type Hypergeometric []float64

// NewHypergeometric prepares for a universe of the given size.
func NewHypergeometric(universe int) Hypergeometric {
	h := make(Hypergeometric, universe+1)
	for n := range h {
		h[n], _ = math.Lgamma(float64(n + 1))
	}
	return h
}

// Surprise is −log₁₀ of the chance that subsets of a and b members share overlap or more.
func (h Hypergeometric) Surprise(overlap, a, b int) float64 {
	n := len(h) - 1
	if overlap <= max(0, a+b-n) {
		return 0
	}
	logChance := func(k int) float64 { return h[a] + h[n-a] + h[b] + h[n-b] - h[n] - h[k] - h[a-k] - h[b-k] - h[n-a-b+k] }
	peak, sum := logChance(min(max(overlap, (a+1)*(b+1)/(n+2)), a, b)), 0.0
	for k := overlap; k <= min(a, b); k++ {
		term := math.Exp(logChance(k) - peak)
		sum += term
		if sum >= 1 && term < 1e-12 {
			break
		}
	}
	return max(0, -(peak+math.Log(sum))/math.Ln10)
}

// PairedT is the two-sided p-value that the differences have mean 0. It is NaN for fewer than two, or if all are equal.
func PairedT(differences []float64) float64 {
	mean, deviation := stat.MeanStdDev(differences, nil)
	if n := float64(len(differences)); deviation > 0 {
		return 2 * distuv.StudentsT{Sigma: 1, Nu: n - 1}.CDF(-math.Abs(mean)/deviation*math.Sqrt(n))
	}
	return math.NaN()
}

// Wilcoxon is the two-sided p-value of the signed-rank test, without the zeros. Up to 500
// differences it is exact, ties included; above, from the normal distribution. It is NaN if all are zero.
func Wilcoxon(differences []float64) float64 {
	differences = slices.DeleteFunc(slices.Clone(differences), func(d float64) bool { return d == 0 })
	sizes := make([]float64, len(differences))
	for i, d := range differences {
		sizes[i] = math.Abs(d)
	}
	var positive, total, squares float64
	ranks := Ranks(sizes)
	for i, rank := range ranks {
		total, squares = total+rank, squares+rank*rank
		if differences[i] > 0 {
			positive += rank
		}
	}
	if len(ranks) == 0 || len(ranks) > 500 {
		return 2 * NormalTail(math.Abs(2*positive-total)/math.Sqrt(squares))
	}
	// chances[s] is that of the positive ranks adding up to s/2.
	chances := make([]float64, int(2*min(positive, total-positive))+1)
	chances[0] = 1
	for _, rank := range ranks {
		for s := range slices.Backward(chances) {
			if s >= int(2*rank) {
				chances[s] += chances[s-int(2*rank)]
			}
			chances[s] /= 2
		}
	}
	return min(1, 2*floats.Sum(chances))
}
