package stats

import "gonum.org/v1/gonum/stat"

// Spearman is the correlation of the ranks. It is NaN if either list is constant.
func Spearman(x, y []float64) float64 { return stat.Correlation(Ranks(x), Ranks(y), nil) }

// AdjustedRand is the agreement of two partitions of the same items (Hubert and Arabie 1985):
// 1 if they are the same, and 0 on average by chance.
func AdjustedRand(a, b []string) float64 {
	var pairs, inA, inB, inBoth float64
	sizeA, sizeB, sizeBoth := map[string]float64{}, map[string]float64{}, map[[2]string]float64{}
	for i := range a { // each item makes a pair with every earlier one of its part
		both := [2]string{a[i], b[i]}
		pairs, inA, inB, inBoth = pairs+float64(i), inA+sizeA[a[i]], inB+sizeB[b[i]], inBoth+sizeBoth[both]
		sizeA[a[i]]++
		sizeB[b[i]]++
		sizeBoth[both]++
	}
	if inA == inBoth && inB == inBoth {
		return 1
	}
	chance := inA * inB / pairs
	return (inBoth - chance) / ((inA+inB)/2 - chance)
}
