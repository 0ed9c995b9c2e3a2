package andes

import (
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/random"
)

// A null has the distribution of random pairs' scores, by the two sizes. It gives z, but not p: one tight set is enough to reject it.
type null struct {
	rows   [][]distribution // by the size of A's set
	column []int            // in a row, by the size of B's
}

type distribution struct{ mean, inverseDeviation float64 }

func newNull(t *tally) *null {
	n := &null{make([][]distribution, slices.Max(t.sizesA)+1), make([]int, slices.Max(t.sizesB)+1)}
	for k, size := range t.sizesB {
		n.column[size] = k
	}
	for i, size := range t.sizesA {
		for _, p := range t.row(i) {
			m := t.moments(p)
			n.rows[size] = append(n.rows[size], distribution{m.mean(), m.inverseDeviation()})
		}
	}
	return n
}

// standardise sets the z of each score of one set of A, given its size and those of the others.
// z is rounded to thousandths, far below the error from the draws. It is NaN if the draws all scored the same.
func (n *null) standardise(z, scores []float32, size int, others []int) {
	row := n.rows[size]
	for j, score := range scores {
		d := row[n.column[others[j]]]
		z[j] = float32(math.RoundToEven(1000*(float64(score)-d.mean)*d.inverseDeviation) * 0.001)
	}
}

// drawNull scores each draw at every pair of sizes at once, through its prefixes.
func (c Comparison) drawNull(loop linalg.Loop, totals *backgroundTotals) (*null, error) {
	const round = 16 * shares // draws, after which it can be stopped
	sizesA, sizesB := sizes(c.A.Sets), sizes(c.B.Sets)
	mostA, mostB := slices.Max(sizesA), slices.Max(sizesB)
	if c.RemoveOverlap {
		for size := max(1, c.MinSize); size < mostB; size++ {
			sizesB = append(sizesB, size)
		}
		slices.Sort(sizesB)
		sizesB = slices.Compact(sizesB)
	}
	if e, ok := c.Space.(*Embedding); ok {
		if err := e.tabulate(loop, c.Draws*mostA*mostB); err != nil {
			return nil, err
		}
	}
	var tallies [shares]*tally
	for share := range tallies {
		tallies[share] = newTally(sizesA, sizesB)
	}
	for first := 0; first < c.Draws; first += round {
		err := loop(shares, func(share int) {
			for draw := first + share; draw < min(c.Draws, first+round); draw += shares {
				c.addDraw(tallies[share], draw, totals)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	for _, t := range tallies[1:] {
		tallies[0].merge(t)
	}
	return newNull(tallies[0]), nil
}

func (c Comparison) addDraw(t *tally, draw int, totals *backgroundTotals) {
	rng := random.Stream(c.Seed, "random pair", draw)
	a, b := sample(rng, c.A.Background, slices.Max(t.sizesA)), sample(rng, c.B.Background, slices.Max(t.sizesB))
	block, release := borrow(len(a), len(b))
	defer release()
	c.Space.Rows(a)(block, 0, b)
	switch {
	case c.Method == CorrectedT:
		prefixT(t, block, a, b, totals)
	case c.TopPercent > 0:
		prefixTop(t, block, c.TopPercent)
	default:
		prefixBest(t, block)
	}
	t.draws++
}
