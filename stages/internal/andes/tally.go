package andes

import "slices"

// The draws are dealt among a fixed number of tallies, for a fixed order of sums.
const shares = 8

// powers are the sums of some scores and of their squares.
type powers struct{ sum, squares float64 }

// A tally adds up random pairs' scores, with a row for each size of A and a column for each of B.
type tally struct {
	sizesA, sizesB []int // ascending
	draws          int
	cells          []powers
	// scores is room for one size of A against each size of B from 1.
	scores []float32
}

func newTally(sizesA, sizesB []int) *tally {
	return &tally{sizesA: sizesA, sizesB: sizesB, cells: make([]powers, len(sizesA)*len(sizesB)), scores: make([]float32, slices.Max(sizesB))}
}

func (t *tally) row(i int) []powers { return t.cells[i*len(t.sizesB):][:len(t.sizesB)] }

// add counts the scores in row i.
func (t *tally) add(i int) {
	cells, scores := t.row(i), t.scores
	for k, size := range t.sizesB {
		score := float64(scores[size-1])
		cells[k] = powers{cells[k].sum + score, cells[k].squares + score*score}
	}
}

func (t *tally) merge(other *tally) {
	t.draws += other.draws
	for i, o := range other.cells {
		t.cells[i] = powers{t.cells[i].sum + o.sum, t.cells[i].squares + o.squares}
	}
}

func (t *tally) moments(p powers) moments { return moments{float64(t.draws), p.sum, p.squares} }
