package andes

import (
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/random"
	"github.com/pollux/pollux/stages/internal/stats"
)

// ListPValues returns the p-value of each score, row by row, where one side is lists: A, or if told so B.
//
// z's null draws both sets at random. But a real set is tight: a single gene of a list that lies near it matches
// all its members, so random lists would often pass for significant. This null keeps the other side's sets, and
// draws lists that have as many genes as the real one inside their background, and as many of all the others.
func (c Comparison) ListPValues(loop linalg.Loop, scores linalg.Matrix, listsInB bool, all Pool) ([]float64, error) {
	ps, lists := make([]float64, scores.Rows*scores.Cols), &c.A
	step, otherStep := scores.Cols, 1
	if listsInB {
		lists, scores, step, otherStep = &c.B, scores.T(), 1, scores.Cols
	}
	outside := Without(all, lists.Background)
	for i, list := range lists.Sets {
		beyond, nulls := len(Without(list, lists.Background)), make([]tail, scores.Cols)
		const batch = 1000 // bounds the memory
		for first := 0; first < c.Draws; first += batch {
			lists.Sets = make([][]int32, min(batch, c.Draws-first))
			err := loop(len(lists.Sets), func(k int) {
				rng := random.Stream(c.Seed, "random list", first+k)
				lists.Sets[k] = Union(sample(rng, lists.Background, len(list)-beyond), sample(rng, outside, beyond))
			})
			if err != nil {
				return nil, err
			}
			drawn, _, err := c.run(loop, false)
			if listsInB {
				drawn = drawn.T()
			}
			if err == nil {
				err = loop(len(nulls), func(j int) {
					for k := range drawn.Rows {
						nulls[j].add(drawn.At(k, j), scores.At(i, j))
					}
				})
			}
			if err != nil {
				return nil, err
			}
		}
		for j := range nulls {
			ps[i*step+j*otherStep] = nulls[j].p(scores.At(i, j))
		}
	}
	return ps, nil
}

// A tail is what a p-value needs of the draws.
type tail struct {
	draws, asHigh int
	highest       []float32 // ascending
}

// tailDraws is how many of the highest draws shape the tail.
const tailDraws = 10

func (t *tail) add(drawn, observed float32) {
	if math.IsNaN(float64(drawn)) {
		return
	}
	if t.draws++; drawn >= observed {
		t.asHigh++
	}
	if at, _ := slices.BinarySearch(t.highest, drawn); len(t.highest) <= tailDraws {
		t.highest = slices.Insert(t.highest, at, drawn)
	} else if at > 0 {
		copy(t.highest, t.highest[1:at])
		t.highest[at-1] = drawn
	}
}

// p counts the draws. Past the highest, it goes on along the exponential tail that fits the last few, with that fit's error allowed for.
func (t *tail) p(observed float32) float64 {
	if math.IsNaN(float64(observed)) || t.draws == 0 {
		return math.NaN()
	}
	p, excess := float64(t.asHigh+1)/float64(t.draws+1), 0.0
	for _, v := range t.highest {
		excess += float64(v - t.highest[0])
	}
	if t.asHigh == 0 && excess > 0 {
		p *= math.Pow(1+float64(observed-slices.Max(t.highest))/excess, -float64(len(t.highest)-1))
	}
	return max(p, stats.LeastP)
}
