package andes

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// The draws are dealt among a fixed number of tallies, for a fixed order of sums.
	shares = 8
	// shapeDraws is the most that are kept for the shape of the null.
	shapeDraws = 10_000
)

// A ladder is sizes from 1, each about √2 times the last.
type ladder []int

func newLadder(most int) (l ladder) {
	for size := 1.0; size < float64(most); size *= math.Sqrt2 {
		l = append(l, int(math.Round(size)))
	}
	return slices.Compact(append(l, most))
}

// with returns the ladder's sizes and the given ones.
func (l ladder) with(sizes []int) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(l, sizes))))
}

// weights averages over the rungs near a size.
func (l ladder) weights(size int) []float64 {
	const reach = 1.5 // in doublings
	weights := make([]float64, len(l))
	for i, rung := range l {
		weights[i] = max(0, reach-math.Abs(math.Log2(float64(rung)/float64(size))))
	}
	floats.Scale(1/floats.Sum(weights), weights)
	return weights
}

// powers are the sums of some scores and of their squares.
type powers struct{ sum, squares float64 }

// A tally adds up random pairs' scores, with a row for each size of A and a column for each of B.
type tally struct {
	sizesA, sizesB   []int // ascending, the ladders' among them
	ladderA, ladderB ladder
	draws            int
	cells            []powers
	rungs            [][]float64 // the scores themselves, for each pair of rungs
	// scores is room for one size of A against each size of B from 1.
	scores []float32
}

func newTally(sizesA, sizesB []int) *tally {
	t := &tally{ladderA: newLadder(slices.Max(sizesA)), ladderB: newLadder(slices.Max(sizesB)), scores: make([]float32, slices.Max(sizesB))}
	t.sizesA, t.sizesB = t.ladderA.with(sizesA), t.ladderB.with(sizesB)
	t.cells, t.rungs = make([]powers, len(t.sizesA)*len(t.sizesB)), make([][]float64, len(t.ladderA)*len(t.ladderB))
	return t
}

func (t *tally) row(i int) []powers { return t.cells[i*len(t.sizesB):][:len(t.sizesB)] }

// add counts the scores in row i.
func (t *tally) add(i int) {
	cells, scores := t.row(i), t.scores
	for k, size := range t.sizesB {
		score := float64(scores[size-1])
		cells[k] = powers{cells[k].sum + score, cells[k].squares + score*score}
	}
	if rung, on := slices.BinarySearch(t.ladderA, t.sizesA[i]); on && t.draws < shapeDraws/shares {
		for k, size := range t.ladderB {
			at := rung*len(t.ladderB) + k
			t.rungs[at] = append(t.rungs[at], float64(scores[size-1]))
		}
	}
}

func (t *tally) merge(other *tally) {
	t.draws += other.draws
	for i, scores := range other.rungs {
		t.rungs[i] = append(t.rungs[i], scores...)
	}
	for i, o := range other.cells {
		t.cells[i] = powers{t.cells[i].sum + o.sum, t.cells[i].squares + o.squares}
	}
}

func (t *tally) moments(p powers) moments { return moments{float64(t.draws), p.sum, p.squares} }

// onRungs returns a statistic of the scores, with a row for each rung of A. It is 0 where they do not vary.
func (t *tally) onRungs(statistic func(values, weights []float64) float64) [][]float64 {
	all := make([]float64, len(t.rungs))
	for i, scores := range t.rungs {
		if v := statistic(scores, nil); !math.IsNaN(v) {
			all[i] = v
		}
	}
	return slices.Collect(slices.Chunk(all, len(t.ladderB)))
}
