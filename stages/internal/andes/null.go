package andes

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/random"
	"github.com/pollux/pollux/stages/internal/simd"
)

// sample draws n of the pool's genes without replacement. Every prefix is a random sample too.
func sample(rng *rand.Rand, pool []int32, n int) []int32 {
	genes, moved := make([]int32, n), make(map[int]int32, n)
	at := func(i int) int32 {
		if gene, ok := moved[i]; ok {
			return gene
		}
		return pool[i]
	}
	for i := range genes {
		j := i + rng.IntN(len(pool)-i)
		genes[i], moved[j] = at(j), at(i)
	}
	return genes
}

// sizes returns the distinct sizes of the sets, ascending.
func sizes(sets [][]int32) (all []int) {
	for _, set := range sets {
		all = append(all, len(set))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// A null has the mean of random pairs' scores, and the inverse of their deviation, by the two sizes.
type null struct{ cells [][][2]float64 }

// z is rounded to thousandths, far below the error from the draws. It is NaN if the draws all scored the same.
func (n *null) z(a, b int, score float64) float32 {
	cell := &n.cells[a][b-1]
	return float32(math.RoundToEven(1000*(score-cell[0])*cell[1]) / 1000)
}

// drawNull scores each draw at every pair of sizes at once, through its prefixes.
func (c Comparison) drawNull(loop linalg.Loop, totals *backgroundTotals) (*null, error) {
	const shares = 8 // a fixed number, for a fixed order of sums
	sizesA := sizes(c.A.Sets)
	mostA, mostB := slices.Max(sizesA), slices.Max(sizes(c.B.Sets))
	var sums [shares][][2]float64
	for first := 0; first < c.Draws; first += 16 * shares { // in rounds, so that it can be stopped
		err := loop(shares, func(share int) {
			if first == 0 {
				sums[share] = make([][2]float64, len(sizesA)*mostB)
			}
			block, release := borrow(mostA, mostB)
			defer release()
			for draw := first + share; draw < min(c.Draws, first+16*shares); draw += shares {
				rng := random.Stream(c.Seed, "random pair", draw)
				a, b := sample(rng, c.A.Background, mostA), sample(rng, c.B.Background, mostB)
				c.Space.Rows(a)(block, 0, b)
				if c.Method == CorrectedT {
					prefixT(sums[share], block, sizesA, a, b, totals)
				} else {
					prefixMatches(sums[share], block, sizesA, c.TopPercent)
				}
			}
		})
		if err != nil {
			return nil, err
		}
	}
	n := &null{make([][][2]float64, mostA+1)}
	for i, size := range sizesA {
		n.cells[size] = sums[0][i*mostB:][:mostB]
		for k := range mostB {
			var all moments
			for _, share := range sums {
				all = all.plus(moments{0, share[i*mostB+k][0], share[i*mostB+k][1]})
			}
			all.n = float64(c.Draws)
			n.cells[size][k] = [2]float64{all.mean(), inverseDeviation(all)}
		}
	}
	return n, nil
}

// inverseDeviation is NaN where the values differ by no more than rounding.
func inverseDeviation(m moments) float64 {
	if m.variance() <= 1e-12*m.squares/m.n {
		return math.NaN()
	}
	return 1 / math.Sqrt(m.variance())
}

// prefixMatches adds, to the sums of scores and their squares, those of block's leading rows and columns. It uses block up.
func prefixMatches(sums [][2]float64, block linalg.Matrix, sizesA []int, percent float64) {
	flipped, release := borrow(block.Cols, block.Rows)
	defer release()
	flipped.CopyFrom(block.T())
	// Then block(i, j) is gene j's match among the first i + 1 of the other set, and flipped(j, i) the reverse.
	for _, m := range []linalg.Matrix{block, flipped} {
		if percent > 0 {
			runningTop(m, percent)
			continue
		}
		for i := 1; i < m.Rows; i++ {
			simd.Raise(m.Row(i), m.Row(i-1))
		}
	}
	there, release2 := borrow(block.Rows, block.Cols)
	defer release2()
	there.CopyFrom(flipped.T())
	for i := 1; i < there.Rows; i++ {
		simd.Axpy(there.Row(i), there.Row(i-1), 1)
	}
	for i, size := range sizesA {
		cells, forth, back := sums[i*block.Cols:][:block.Cols], there.Row(size-1), float32(0)
		for j, v := range block.Row(size - 1) {
			back += v
			score := float64((forth[j] + back) / float32(size+j+1))
			cells[j][0], cells[j][1] = cells[j][0]+score, cells[j][1]+score*score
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

// prefixT is prefixMatches for the corrected t.
func prefixT(sums [][2]float64, block linalg.Matrix, sizesA []int, a, b []int32, totals *backgroundTotals) {
	columns, restA := make([]moments, block.Cols), moments{}
	for i, next := 0, 0; next < len(sizesA); i++ {
		for j, v := range block.Row(i) {
			columns[j] = columns[j].plus(moments{1, float64(v), float64(v) * float64(v)})
		}
		if restA = restA.plus(totals.a[a[i]]); i+1 < sizesA[next] {
			continue
		}
		inside, rest, cells := moments{}, restA, sums[next*block.Cols:]
		for j, column := range columns {
			inside, rest = inside.plus(column), rest.plus(totals.b[b[j]])
			t := welch(inside, rest)
			cells[j][0], cells[j][1] = cells[j][0]+t, cells[j][1]+t*t
		}
		next++
	}
}
