package andes

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/pollux/pollux/stages/internal/andes"
	"github.com/pollux/pollux/stages/internal/stats"
)

// significantFDR is the rate up to which the metric significant counts a test.
const significantFDR = 0.05

// significance is what the tests of all pairs come to.
type significance struct {
	// of returns NaN for a pair that was not tested.
	of          func(i, j int) (p, fdr float64)
	significant *int // nil for a method without a test
}

func (r results) significance() significance {
	switch {
	case r.listPs != nil:
		return r.ofLists()
	case r.HasNull():
		return r.ofLevels()
	case r.Method == andes.Hypergeometric:
		return r.ofOverlaps()
	}
	return significance{of: func(int, int) (p, fdr float64) { return math.NaN(), math.NaN() }}
}

func (r results) ofLists() significance {
	r.Note("a query's matches go by p, which allows for its length; z does not, and is negative for a list of thousands")
	rates := stats.Adjust(r.listPs)
	return significance{
		of:          func(i, j int) (p, fdr float64) { return r.listPs[i*r.Z.Cols+j], rates[i*r.Z.Cols+j] },
		significant: new(floats.Count(func(rate float64) bool { return rate <= significantFDR }, rates)),
	}
}

func (r results) ofLevels() significance {
	var all [1 << 16]int // far quicker than a map
	for _, row := range r.Levels {
		for _, level := range row {
			all[uint16(level)]++
		}
	}
	counts := map[andes.Level]int{}
	for at, count := range all {
		if level := andes.Level(at); count > 0 && level != andes.NoLevel {
			counts[level] = count
		}
	}
	return byStrength(counts, func(i, j int) andes.Level { return r.Levels[i][j] }, andes.Level.P)
}

func (r results) ofOverlaps() significance {
	counts := map[float32]int{}
	for i := range r.Scores.Rows {
		for _, surprise := range r.Scores.Row(i) {
			counts[surprise]++
		}
	}
	return byStrength(counts, r.Scores.At, func(surprise float32) float64 { return max(math.Pow(10, -float64(surprise)), stats.LeastP) })
}

// byStrength is for tests whose p falls as their strength rises. counts says how many have each.
func byStrength[T andes.Level | float32](counts map[T]int, strength func(i, j int) T, p func(T) float64) significance {
	rates, significant := stats.FDR(counts, p), 0
	for s, rate := range rates {
		if rate <= significantFDR {
			significant += counts[s]
		}
	}
	return significance{significant: &significant, of: func(i, j int) (float64, float64) {
		if rate, tested := rates[strength(i, j)]; tested {
			return p(strength(i, j)), rate
		}
		return math.NaN(), math.NaN()
	}}
}
