package andes

import (
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/random"
)

// ListPValues returns the p-value of each score, row by row, where one side is lists: A, or if told so B.
//
// z's null draws both sets at random. But a real set is tight: a single gene of a list that lies near it matches
// all its members, so random lists would often pass for significant. This null keeps the other side's sets, and
// draws lists that have as many genes as the real one inside their background, and as many of all the others.
func (c Comparison) ListPValues(loop linalg.Loop, scores linalg.Matrix, listsInB bool, all Pool) ([]float64, error) {
	const batch = 1000 // bounds the memory
	ps, lists := make([]float64, scores.Rows*scores.Cols), c.A
	step, otherStep := scores.Cols, 1
	if listsInB {
		lists, scores, step, otherStep = c.B, scores.T(), 1, scores.Cols
	}
	outside := Without(all, lists.Background)
	for i, list := range lists.Sets {
		inside, tails := Overlap(list, lists.Background), make([]tail, scores.Cols)
		for first := 0; first < c.Draws; first += batch {
			drawn, err := c.scoreLists(loop, min(batch, c.Draws-first), listsInB, func(k int) []int32 {
				rng := random.Stream(c.Seed, "random list", first+k)
				return Union(sample(rng, lists.Background, inside), sample(rng, outside, len(list)-inside))
			})
			if err != nil {
				return nil, err
			}
			err = loop(len(tails), func(j int) {
				for k := range drawn.Rows {
					tails[j].add(drawn.At(k, j), scores.At(i, j))
				}
			})
			if err != nil {
				return nil, err
			}
		}
		for j := range tails {
			ps[i*step+j*otherStep] = tails[j].p(scores.At(i, j))
		}
	}
	return ps, nil
}

// scoreLists puts so many lists in place of one side's sets, and returns a row of scores for each.
func (c Comparison) scoreLists(loop linalg.Loop, count int, inB bool, draw func(k int) []int32) (linalg.Matrix, error) {
	lists := make([][]int32, count)
	if err := loop(count, func(k int) { lists[k] = draw(k) }); err != nil {
		return linalg.Matrix{}, err
	}
	if inB {
		c.B.Sets = lists
	} else {
		c.A.Sets = lists
	}
	totals, err := c.newTotals(loop)
	if err != nil {
		return linalg.Matrix{}, err
	}
	scores, err := c.score(loop, totals, nil, nil)
	if inB {
		scores = scores.T()
	}
	return scores, err
}
