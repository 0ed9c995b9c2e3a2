package stats

import (
	"math"
	"strings"
	"testing"
)

func TestAdjustedRand(t *testing.T) {
	for partitions, want := range map[[2]string]float64{
		{"aabb", "yyxx"}: 1, {"aaaa", "xxxx"}: 1, {"abcd", "wxyz"}: 1, {"aaaa", "wxyz"}: 0,
		{"aabc", "xxyy"}: 4.0 / 7, {"aabb", "xyxy"}: -0.5, {"aaabbb", "xxyyzz"}: 8.0 / 33,
	} {
		if got := AdjustedRand(strings.Split(partitions[0], ""), strings.Split(partitions[1], "")); !(math.Abs(got-want) < 1e-12) {
			t.Errorf("%v: %g, want %g", partitions, got, want)
		}
	}
}

func TestSpearman(t *testing.T) {
	x := []float64{1, 2, 3, 4, 5}
	for y, want := range map[[5]float64]float64{{1, 10, 100, 1e3, 1e9}: 1, {9, 7, 3, 2, 0}: -1, {5, 6, 7, 8, 7}: 8 / math.Sqrt(95)} {
		if got := Spearman(x, y[:]); !(math.Abs(got-want) < 1e-12) {
			t.Errorf("%v: %g, want %g", y, got, want)
		}
	}
	if got := Spearman(x, make([]float64, 5)); !math.IsNaN(got) {
		t.Errorf("against a constant: %g", got)
	}
}
