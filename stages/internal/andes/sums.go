package andes

import (
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// sumAndTest is sumMatches with the sides' wider backgrounds, on which the sums of best matches do not depend.
func (c Comparison) sumAndTest(loop linalg.Loop, sums linalg.Matrix, levels [][]Level, totals *backgroundTotals) (err error) {
	if c.A.Wider != nil || c.B.Wider != nil {
		c.A.Background, c.B.Background = Union(c.A.Background, c.A.Wider), Union(c.B.Background, c.B.Wider)
		if totals, err = c.newTotals(loop); err != nil {
			return err
		}
	}
	return c.sumMatches(loop, sums, levels, totals)
}

// sumMatches finds each gene's match in each set once, and adds to each pair's cell those of both sets' genes.
//
// Given levels, it also tests each of the two sums: it keeps the set that is matched in, and asks whether the other's
// genes do better than as many at random from their background. A pair gets the larger p, which therefore holds if either
// set is random, however tight the other is.
func (c Comparison) sumMatches(loop linalg.Loop, sums linalg.Matrix, levels [][]Level, totals *backgroundTotals) error {
	if err := c.addDirection(loop, sums, levels, totals, false); err != nil {
		return err
	}
	if !slices.EqualFunc(c.A.Sets, c.B.Sets, slices.Equal) || !slices.Equal(c.A.Background, c.B.Background) || c.Orthologs != nil {
		return c.addDirection(loop, sums, levels, totals, true)
	}
	// A collection against itself: the other direction is the transpose.
	return linalg.Blocks(loop, sums.Rows, simd.PanelCols, func(from, to int) {
		for j := range to {
			row, column := sums.Row(j)[:to], sums.Data[j:]
			for i := max(from, j); i < to; i++ {
				both := row[i] + column[i*sums.RowStep]
				row[i], column[i*sums.RowStep] = both, both
				if levels != nil {
					lower := min(levels[i][j], levels[j][i])
					levels[i][j], levels[j][i] = lower, lower
				}
			}
		}
	})
}

// addDirection takes the matches of B's genes in A's sets, or if told so the reverse.
func (c Comparison) addDirection(loop linalg.Loop, sums linalg.Matrix, levels [][]Level, totals *backgroundTotals, reverse bool) error {
	if reverse {
		c, sums, totals = c.reversed(), sums.T(), totals.reversed()
	}
	m, pool := matcher{c.Space, c.TopPercent}, Union(c.B.Sets...)
	if c.Method == CorrectedT {
		m.percent = 100
	}
	var sizes []sampleSize
	if levels != nil {
		pool = c.B.Background
		for _, set := range c.B.Sets {
			sizes = append(sizes, newSampleSize(len(set), len(pool)))
		}
	}
	adder := newAdder(pool, c.B.Sets)
	return m.eachBest(loop, c.A.Sets, pool, func(first int, best linalg.Matrix) error {
		return linalg.Blocks(loop, best.Rows, simd.PanelCols, func(from, to int) {
			matches := best.RowRange(from, to)
			for k := range matches.Rows {
				c.discount(matches.Row(k), pool, c.A.Sets[first+from+k], totals)
			}
			added, release := adder.add(matches)
			defer release()
			var tail meanTail
			for k := range matches.Rows {
				i, row := first+from+k, added.Row(k)
				out := sums.Data[i*sums.RowStep:]
				for j, sum := range row {
					out[j*sums.ColStep] += sum
				}
				if levels == nil {
					continue
				}
				tail.fit(matches.Row(k))
				for j, sum := range row {
					if level := tail.level(sum, sizes[j]); reverse {
						levels[j][i] = min(levels[j][i], level)
					} else {
						levels[i][j] = level
					}
				}
			}
		})
	})
}

// reversed swaps the sides.
func (c Comparison) reversed() Comparison {
	orthologs := map[int32][]int32{}
	for gene, others := range c.Orthologs {
		for _, other := range others {
			orthologs[other] = append(orthologs[other], gene)
		}
	}
	c.A, c.B, c.Orthologs = c.B, c.A, orthologs
	return c
}

// discount takes from the matches of B's pool in a set of A what the method does not count: for the corrected t,
// each gene's mean similarity with the background; and without the overlap, whatever puts a shared gene above the average.
func (c Comparison) discount(matches []float32, pool Pool, set []int32, totals *backgroundTotals) {
	if totals != nil {
		for at, gene := range pool {
			matches[at] -= float32(totals.b[gene].mean())
		}
	}
	if !c.RemoveOverlap {
		return
	}
	shared := pool.places(Within(c.Counterparts(set), pool))[0]
	for _, at := range shared {
		matches[at] = 0
	}
	average := float32(momentsOf(matches).sum / float64(max(1, len(pool)-len(shared))))
	for _, at := range shared {
		matches[at] = average
	}
}

// An adder sums values of a pool's genes over some sets.
type adder struct {
	starts, offsets []int32
	ones            []float32
}

func newAdder(pool Pool, sets [][]int32) adder {
	a := adder{starts: []int32{0}}
	for _, members := range pool.places(sets...) {
		for _, member := range members {
			a.offsets = append(a.offsets, member*simd.PanelCols)
		}
		a.starts = append(a.starts, int32(len(a.offsets)))
	}
	a.ones = slices.Repeat([]float32{1}, len(a.offsets))
	return a
}

// add takes up to PanelCols rows with a column for each gene, and lends as many with a column for each set.
func (a adder) add(values linalg.Matrix) (sums linalg.Matrix, release func()) {
	genes, sets := values.Cols, len(a.starts)-1
	// A panel has a row for each gene, and below those a row for each set to add up its own.
	panel, releasePanel := borrow(genes+sets, simd.PanelCols)
	defer releasePanel()
	totals := panel.RowRange(genes, panel.Rows)
	totals.Clear()
	panel.RowRange(0, genes).ColRange(0, values.Rows).CopyFrom(values.T())
	simd.Sweep(panel.Data, genes, a.starts, a.offsets, a.ones, new([simd.PanelCols]float32), 0, 0)
	sums, release = borrow(values.Rows, sets)
	sums.CopyFrom(totals.ColRange(0, values.Rows).T())
	return sums, release
}
