package andes

import (
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// lowest is below every similarity.
const lowest = -math.MaxFloat32

func fillLowest(values []float32) {
	values[0] = lowest
	for done := 1; done < len(values); done *= 2 {
		copy(values[done:], values[:done])
	}
}

// topCount is how many of n matches the top percent is, rounded up.
func topCount(n int, percent float64) int { return max(1, int(math.Ceil(float64(n)*percent/100-1e-9))) }

// topMeans averages the top percent of a gene's matches. It is for one goroutine.
type topMeans struct {
	percent float64
	room    []float32
}

// of takes the values at step times each of the places.
func (t *topMeans) of(values []float32, places []int32, step int) (mean float64) {
	t.room = slices.Grow(t.room[:0], len(places))
	top := t.room[:topCount(len(places), t.percent)] // descending, so most values fail the first comparison
	fillLowest(top)
	for _, place := range places {
		if v, at := values[int(place)*step], len(top)-1; v > top[at] {
			for ; at > 0 && top[at-1] < v; at-- {
				top[at] = top[at-1]
			}
			top[at] = v
		}
	}
	for _, v := range top {
		mean += float64(v)
	}
	return mean / float64(len(top))
}

// A matcher finds a gene's best similarity with a member of a set or, given a percentage, the mean of its top ones.
type matcher struct {
	space   Space
	percent float64
}

// bestMatches sets row i of best to each of the genes' match in set i.
func (m matcher) bestMatches(loop linalg.Loop, best linalg.Matrix, sets [][]int32, genes []int32) error {
	const width = 3 * simd.TileCols
	pool := Union(sets...)
	rows, members := m.space.Rows(pool), pool.places(sets...)
	return linalg.Blocks(loop, len(genes), width, func(from, to int) {
		strip, release := borrow(len(pool), to-from)
		defer release()
		rows(strip, 0, genes[from:to])
		top := topMeans{percent: m.percent}
		for i, set := range members {
			out := best.Row(i)[from:to]
			if m.percent == 100 {
				clear(out)
				for _, member := range set {
					simd.Axpy(out, strip.Row(int(member)), 1/float32(len(set)))
				}
				continue
			}
			if topCount(len(set), m.percent) > 1 {
				for j := range out {
					out[j] = float32(top.of(strip.Data[j:], set, strip.RowStep))
				}
				continue
			}
			fillLowest(out)
			for k, member := range set {
				simd.RaiseBefore(out, strip.Data[int(member)*strip.RowStep:], strip.Data[int(set[min(k+4, len(set)-1)])*strip.RowStep:])
			}
		}
	})
}

// eachBest visits the sets in runs, with their bestMatches, so that memory does not grow with their number.
func (m matcher) eachBest(loop linalg.Loop, sets [][]int32, genes []int32, visit func(first int, best linalg.Matrix) error) error {
	const mostValues = 60 << 20
	runs := len(sets)*len(genes)/mostValues + 1
	best := linalg.New((len(sets)+runs-1)/runs, len(genes))
	for first := 0; first < len(sets); first += best.Rows {
		run := sets[first:min(len(sets), first+best.Rows)]
		if err := m.bestMatches(loop, best, run, genes); err != nil {
			return err
		}
		if err := visit(first, best.RowRange(0, len(run))); err != nil {
			return err
		}
	}
	return nil
}
