package andes

import (
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// The functions here score one draw at every pair of sizes of a tally. block has the similarities of
// the two random sets, so its leading rows and columns are those of smaller ones.

func prefixBest(t *tally, block linalg.Matrix) {
	// gains[j] is what column j adds to the rows' best matches. Few columns add anything to any one row.
	gains, back := make([]float32, block.Cols), slices.Clone(block.Row(0))
	for i, next := 0, 0; i < block.Rows; i++ {
		row := block.Row(i)
		best := row[0]
		gains[0] += best
		for at := firstAbove(row, 0, best); at < len(row); at = firstAbove(row, at, best) {
			gains[at] += row[at] - best
			best = row[at]
		}
		simd.Raise(back, row)
		if i+1 == t.sizesA[next] {
			t.addMatches(next, gains, back)
			next++
		}
	}
}

// firstAbove returns the first place from the given one whose value is above the bar, or else the length.
func firstAbove(values []float32, from int, bar float32) int {
	for ; from+4 <= len(values); from += 4 {
		if v := values[from : from+4]; v[0] > bar || v[1] > bar || v[2] > bar || v[3] > bar {
			break
		}
	}
	for from < len(values) && !(values[from] > bar) {
		from++
	}
	return from
}

// addMatches counts a draw's scores at one size of A, given what each column adds in either direction.
func (t *tally) addMatches(row int, forth, back []float32) {
	total, genes := float32(0), float32(t.sizesA[row])
	forth, scores := forth[:len(back)], t.scores[:len(back)]
	for j, v := range back {
		total, genes = total+(forth[j]+v), genes+1
		scores[j] = total / genes
	}
	t.add(row)
}

// prefixTop is for the mean of the top percent of each gene's matches. It uses block up.
func prefixTop(t *tally, block linalg.Matrix, percent float64) {
	flipped, release := borrow(block.Cols, block.Rows)
	defer release()
	flipped.CopyFrom(block.T())
	// Then block(i, j) is gene j's match among the first i + 1 of the other set, and flipped(j, i) the reverse.
	runningTop(block, percent)
	runningTop(flipped, percent)
	gains := make([]float32, block.Cols)
	for i, next := 0, 0; i < block.Rows; i++ {
		var before float32
		for j := range gains {
			gains[j], before = gains[j]+flipped.At(j, i)-before, flipped.At(j, i)
		}
		if i+1 == t.sizesA[next] {
			t.addMatches(next, gains, block.Row(i))
			next++
		}
	}
}

// runningTop replaces each value with the mean of the top percent of its column so far.
func runningTop(m linalg.Matrix, percent float64) {
	counts := make([]int, m.Rows)
	for i := range counts {
		counts[i] = topCount(i+1, percent)
	}
	top := make([]float32, counts[m.Rows-1]) // descending; no value below these can ever count
	for j := range m.Cols {
		fillLowest(top)
		sum, counted := 0.0, 0
		for i, count := range counts {
			if v, at := m.At(i, j), min(i, len(top)-1); v > top[at] {
				if counted > 0 && v > top[counted-1] {
					sum += float64(v) - float64(top[counted-1])
				}
				for ; at > 0 && top[at-1] < v; at-- {
					top[at] = top[at-1]
				}
				top[at] = v
			}
			for ; counted < count; counted++ {
				sum += float64(top[counted])
			}
			m.Set(i, j, float32(sum/float64(count)))
		}
	}
}

// prefixT is for the corrected t.
func prefixT(t *tally, block linalg.Matrix, a, b []int32, totals *backgroundTotals) {
	columns, restA := make([]moments, block.Cols), moments{}
	for i, next := 0, 0; i < block.Rows; i++ {
		for j, v := range block.Row(i) {
			columns[j] = columns[j].plus(moments{1, float64(v), float64(v) * float64(v)})
		}
		restA = restA.plus(totals.a[a[i]])
		if i+1 < t.sizesA[next] {
			continue
		}
		inside, rest, j := moments{}, restA, 0
		for _, n := range t.sizesB {
			for ; j < n; j++ {
				inside, rest = inside.plus(columns[j]), rest.plus(totals.b[b[j]])
			}
			t.scores[n-1] = float32(welch(inside, rest))
		}
		t.add(next)
		next++
	}
}
