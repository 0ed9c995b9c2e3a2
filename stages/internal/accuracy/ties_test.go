package accuracy

import (
	"math"
	"testing"
)

func TestTiesAtTheTopAreCountedWithTheirGain(t *testing.T) {
	scores := [][]float32{{1, 1, 1, 1}, {2, 2, 0, 0}, {2, 2, 0, 0}, {2, 2, 1, 0}, {1, 1, 1, 1}}
	// The first gains 3/8, and the second 1/8. The others' ties are all true, all false, and not scored.
	got := FindTies(scores, [][]int32{{0}, {0, 3}, {0, 1}, {2}, nil})
	if got.Labels != 2 || math.Abs(got.Gain-0.5/4) > 1e-12 {
		t.Error(got)
	}
}

func TestOnlyAMissBeyondChanceIsFarOff(t *testing.T) {
	r := Reliability{0: {100_000, 3000, 1000}, 5: {4, 0, 2}}
	if b, isFarOff := r.Worst(); isFarOff {
		t.Error(b)
	}
	r[7], r[8] = Bin{100, 40, 70}, Bin{68, 9, 57}
	if b, isFarOff := r.Worst(); !isFarOff || b != r[8] {
		t.Error(b)
	}
}
