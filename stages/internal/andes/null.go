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
	if e, ok := c.Space.(*Embedding); ok {
		if err := e.tabulate(loop, c.Draws*mostA*mostB); err != nil {
			return nil, err
		}
	}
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
				switch {
				case c.Method == CorrectedT:
					prefixT(sums[share], block, sizesA, a, b, totals)
				case c.TopPercent > 0:
					prefixTop(sums[share], block, sizesA, c.TopPercent)
				default:
					prefixBest(sums[share], block, sizesA)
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

// prefixBest adds, to the sums of scores and their squares, those of block's leading rows and columns.
func prefixBest(sums [][2]float64, block linalg.Matrix, sizesA []int) {
	// gains[j] is what column j adds to the rows' best matches. Few columns add anything to any one row.
	gains, back := make([]float32, block.Cols), slices.Clone(block.Row(0))
	for i, next := 0, 0; next < len(sizesA); i++ {
		row := block.Row(i)
		gains[0] += row[0]
		for best, at := row[0], 0; ; best = row[at] {
			if at += firstAbove(row[at:], best); at == len(row) {
				break
			}
			gains[at] += row[at] - best
		}
		if simd.Raise(back, row); i+1 == sizesA[next] {
			addScores(sums[next*block.Cols:], i+1, gains, back)
			next++
		}
	}
}

func firstAbove(values []float32, bar float32) int {
	for i, v := range values {
		if v > bar {
			return i
		}
	}
	return len(values)
}

// addScores counts a draw's score for so many rows against each number of columns, given what each column adds in either direction.
func addScores(cells [][2]float64, rows int, forth, back []float32) {
	var total float32
	for j, v := range back {
		total += forth[j] + v
		score := float64(total / float32(rows+j+1))
		cells[j][0], cells[j][1] = cells[j][0]+score, cells[j][1]+score*score
	}
}

// prefixTop is prefixBest for the mean of the top percent of each gene's matches. It uses block up.
func prefixTop(sums [][2]float64, block linalg.Matrix, sizesA []int, percent float64) {
	flipped, release := borrow(block.Cols, block.Rows)
	defer release()
	flipped.CopyFrom(block.T())
	// Then block(i, j) is gene j's match among the first i + 1 of the other set, and flipped(j, i) the reverse.
	runningTop(block, percent)
	runningTop(flipped, percent)
	gains := make([]float32, block.Cols)
	for i, next := 0, 0; next < len(sizesA); i++ {
		var before float32
		for j := range gains {
			gains[j], before = gains[j]+flipped.At(j, i)-before, flipped.At(j, i)
		}
		if i+1 == sizesA[next] {
			addScores(sums[next*block.Cols:], i+1, gains, block.Row(i))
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

// prefixT is prefixBest for the corrected t.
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
