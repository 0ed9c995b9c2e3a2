package andes

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/random"
)

// A null has the distribution of random pairs' scores, by the two sizes.
type null struct {
	rows   [][]distribution // by the size of A's set
	column []int            // in a row, by the size of B's
}

// newNull takes each shape from the rungs around its sizes. From one cell's draws alone, it would err by more than most cells depart from normal.
func newNull(t *tally) *null {
	n := &null{make([][]distribution, slices.Max(t.sizesA)+1), make([]int, slices.Max(t.sizesB)+1)}
	skewnesses, kurtoses, weightsB := t.onRungs(stat.Skew), t.onRungs(stat.ExKurtosis), make([][]float64, len(t.sizesB))
	for k, size := range t.sizesB {
		n.column[size], weightsB[k] = k, t.ladderB.weights(size)
	}
	for i, size := range t.sizesA {
		skewness, kurtosis := make([]float64, len(t.ladderB)), make([]float64, len(t.ladderB))
		for rung, weight := range t.ladderA.weights(size) {
			floats.AddScaled(skewness, weight, skewnesses[rung])
			floats.AddScaled(kurtosis, weight, kurtoses[rung])
		}
		n.rows[size] = make([]distribution, len(t.sizesB))
		for k, p := range t.row(i) {
			n.rows[size][k] = newDistribution(t.moments(p), floats.Dot(skewness, weightsB[k]), floats.Dot(kurtosis, weightsB[k]))
		}
	}
	return n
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
