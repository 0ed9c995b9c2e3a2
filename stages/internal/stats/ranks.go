package stats

import (
	"cmp"
	"slices"
)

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
