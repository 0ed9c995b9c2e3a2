// Package stats has the significance tests, and the correction for making many.
package stats

import (
	"cmp"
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

// FDR is Benjamini and Hochberg's correction, for tests whose p falls as their strength rises.
// counts says how many tests have each strength. It returns the FDR at each.
func FDR[T float32 | float64](counts map[T]int, p func(strength T) float64) map[T]float64 {
	strengths, total := make([]T, 0, len(counts)), 0
	for strength, count := range counts {
		strengths, total = append(strengths, strength), total+count
	}
	slices.Sort(strengths)
	rates, rate, rank := make(map[T]float64, len(counts)), 1.0, total
	for _, strength := range strengths {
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
		if sum += term; sum >= 1 && term < 1e-12 {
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

// Ranks numbers the values from 1 in ascending order, giving ties their mean rank.
func Ranks(values []float64) []float64 {
	sorted, ranks := slices.Sorted(slices.Values(values)), make([]float64, len(values))
	for i, v := range values {
		first, _ := slices.BinarySearch(sorted, v)
		end, _ := slices.BinarySearchFunc(sorted, v, func(a, b float64) int { return cmp.Or(cmp.Compare(a, b), -1) })
		ranks[i] = float64(first+1+end) / 2
	}
	return ranks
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
		if total, squares = total+rank, squares+rank*rank; differences[i] > 0 {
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

// AveragePrecision is the mean, over the positives, of the precision among all that score as high. NaN scores lowest.
func AveragePrecision(scores []float64, positive []bool) float64 {
	var hits []float64
	for i, score := range scores {
		if positive[i] {
			hits = append(hits, score)
		}
	}
	all, sum := slices.Sorted(slices.Values(scores)), 0.0
	slices.Sort(hits)
	for _, score := range hits {
		lowerHits, _ := slices.BinarySearch(hits, score)
		lower, _ := slices.BinarySearch(all, score)
		sum += float64(len(hits)-lowerHits) / float64(len(all)-lower)
	}
	return sum / float64(len(hits))
}

// Median is the middle value, or the mean of the two middle ones.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}
