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

// addBestMatches adds to cell (i, j) the best matches of others[i]'s genes in sets[j].
func (m matcher) addBestMatches(loop linalg.Loop, sums linalg.Matrix, others, sets [][]int32) error {
	pool := Union(others...)
	// A panel has a row for each gene, with its best matches in some sets, and below those a row for each of the others to add up its own.
	starts, offsets := []int32{0}, []int32{}
	for _, members := range pool.places(others...) {
		for _, member := range members {
			offsets = append(offsets, member*simd.PanelCols)
		}
		starts = append(starts, int32(len(offsets)))
	}
	ones := slices.Repeat([]float32{1}, len(offsets))
	return m.eachBest(loop, sets, pool, func(first int, best linalg.Matrix) error {
		return linalg.Blocks(loop, best.Rows, simd.PanelCols, func(from, to int) {
			panel, release := borrow(len(pool)+len(others), simd.PanelCols)
			defer release()
			totals := panel.RowRange(len(pool), panel.Rows)
			totals.Clear()
			panel.RowRange(0, len(pool)).ColRange(0, to-from).CopyFrom(best.RowRange(from, to).T())
			simd.Sweep(panel.Data, len(pool), starts, offsets, ones, new([simd.PanelCols]float32), 0, 0)
			out := sums.ColRange(first+from, first+to)
			for i := range others {
				for j, v := range totals.Row(i)[:out.Cols] {
					out.Data[i*out.RowStep+j*out.ColStep] += v
				}
			}
		})
	})
}

// sumBestMatches finds each gene's best match in each set once. A pair's score is then two sums.
func (c Comparison) sumBestMatches(loop linalg.Loop, sums linalg.Matrix) error {
	m := matcher{c.Space, c.TopPercent}
	if err := m.addBestMatches(loop, sums, c.A.Sets, c.B.Sets); err != nil {
		return err
	}
	if !slices.EqualFunc(c.A.Sets, c.B.Sets, slices.Equal) {
		return m.addBestMatches(loop, sums.T(), c.B.Sets, c.A.Sets)
	}
	// A collection against itself: the other direction is the transpose.
	return linalg.Blocks(loop, sums.Rows, simd.PanelCols, func(from, to int) {
		for j := range to {
			row, column := sums.Row(j)[:to], sums.Data[j:]
			for i := max(from, j); i < to; i++ {
				both := row[i] + column[i*sums.RowStep]
				row[i], column[i*sums.RowStep] = both, both
			}
		}
	})
}
