package andes

import (
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/stats"
)

// A tail is what a p-value needs of the draws.
type tail struct {
	draws, asHigh int
	highest       []float32 // ascending
}

// tailDraws is how many of the highest draws shape the tail.
const tailDraws = 10

func (t *tail) add(drawn, observed float32) {
	if math.IsNaN(float64(drawn)) {
		return
	}
	t.draws++
	if drawn >= observed {
		t.asHigh++
	}
	if len(t.highest) > tailDraws {
		if drawn <= t.highest[0] {
			return
		}
		t.highest = slices.Delete(t.highest, 0, 1)
	}
	at, _ := slices.BinarySearch(t.highest, drawn)
	t.highest = slices.Insert(t.highest, at, drawn)
}

// p counts the draws. Past the highest, it goes on along the exponential tail that fits the last few, with that fit's error allowed for.
func (t *tail) p(observed float32) float64 {
	if math.IsNaN(float64(observed)) || t.draws == 0 {
		return math.NaN()
	}
	p, excess := float64(t.asHigh+1)/float64(t.draws+1), 0.0
	for _, v := range t.highest {
		excess += float64(v - t.highest[0])
	}
	if t.asHigh == 0 && excess > 0 {
		p *= math.Pow(1+float64(observed-slices.Max(t.highest))/excess, -float64(len(t.highest)-1))
	}
	return max(p, stats.LeastP)
}
