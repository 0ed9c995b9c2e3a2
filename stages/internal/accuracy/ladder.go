package accuracy

import "slices"

// A ladder finds scores' places among sorted ones in about constant time, by a table over their range.
type ladder struct {
	sorted     []float32
	low, scale float64
	// The values of rung r are those from starts[r] up to starts[r+1].
	starts []int32
}

func newLadder(sorted []float32) ladder {
	l := ladder{sorted: sorted, low: float64(sorted[0]), starts: make([]int32, 8*len(sorted)+2)}
	if span := float64(sorted[len(sorted)-1]) - l.low; span > 0 {
		l.scale = float64(8*len(sorted)) / span
	}
	for _, v := range sorted {
		l.starts[l.rung(v)+1]++
	}
	for r := range len(l.starts) - 1 {
		l.starts[r+1] += l.starts[r]
	}
	return l
}

// rung never falls as v rises, which is all that exactness needs.
func (l *ladder) rung(v float32) int {
	if height := (float64(v) - l.low) * l.scale; height > 0 {
		return int(min(height, float64(len(l.starts)-2)))
	}
	return 0
}

// find returns the first place whose value is at least v, and whether that is v.
func (l *ladder) find(v float32) (at int, found bool) {
	r := l.rung(v)
	from, to := int(l.starts[r]), int(l.starts[r+1])
	if from == to {
		return from, false
	}
	at, found = slices.BinarySearch(l.sorted[from:to], v)
	return from + at, found
}
