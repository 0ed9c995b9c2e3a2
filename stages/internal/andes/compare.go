package andes

import (
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
)

// A Side is sets, each sorted, and the background that random ones are drawn from, which is larger than any.
type Side struct {
	Sets       [][]int32
	Background Pool
	// Wider, if not nil, includes the background and takes its place for Levels.
	Wider Pool
}

// Pool returns all the side's genes.
func (s Side) Pool() Pool { return Union(append(slices.Clip(s.Sets), s.Background, s.Wider)...) }

// The methods of comparison.
const (
	BestMatch      = "best_match"
	MeanScore      = "mean_score"
	MeanEmbedding  = "mean_embedding"
	CorrectedT     = "corrected_t"
	Hypergeometric = "hypergeometric"
)

// A Comparison is of every set of A with every set of B.
type Comparison struct {
	Space  Space // an Embedding for MeanEmbedding; none for Hypergeometric
	A, B   Side
	Method string
	// TopPercent, for BestMatch, averages so much of each gene's matches in place of taking the best.
	TopPercent float64
	// RemoveOverlap drops A's set's genes from B's. A pair with fewer than MinSize left has no score.
	RemoveOverlap bool
	MinSize       int
	Draws, Seed   int
	// HasLists says that a side is lists, whose p-values are ListPValues. Otherwise each set lies within its background.
	HasLists bool
	// Orthologs has, for a gene of A, the genes of B that overlap with it besides itself.
	Orthologs map[int32][]int32
}

// Counterparts returns the genes that overlap with a set of A.
func (c Comparison) Counterparts(set []int32) []int32 {
	if c.Orthologs == nil {
		return set
	}
	all := slices.Clone(set)
	for _, gene := range set {
		all = append(all, c.Orthologs[gene]...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// HasNull reports whether the method's scores are turned into z.
func (c Comparison) HasNull() bool { return c.Method == BestMatch || c.Method == CorrectedT }

// A Result has a row for each set of A, and a column for each of B. NaN is no value.
type Result struct {
	Scores linalg.Matrix
	// Z and Levels are empty for a method without a null, and Levels also with lists.
	Z      linalg.Matrix
	Levels [][]Level
}

// Run compares the sets.
func (c Comparison) Run(loop linalg.Loop) (r Result, err error) {
	totals, err := c.newTotals(loop)
	if err != nil {
		return r, err
	}
	if !c.HasNull() {
		r.Scores, err = c.score(loop, totals, nil, nil)
		return r, err
	}
	null, err := c.drawNull(loop, totals)
	if err != nil {
		return r, err
	}
	r.Z = linalg.New(len(c.A.Sets), len(c.B.Sets))
	if !c.HasLists {
		r.Levels = slices.Collect(slices.Chunk(make([]Level, r.Z.Rows*r.Z.Cols), r.Z.Cols))
	}
	r.Scores, err = c.score(loop, totals, r.Levels, func(i int, scores []float32, sizes []int) {
		null.standardise(r.Z.Row(i), scores, len(c.A.Sets[i]), sizes)
		for j, z := range r.Z.Row(i) {
			if math.IsNaN(float64(z)) && r.Levels != nil {
				r.Levels[i][j] = NoLevel
			}
		}
	})
	return r, err
}

// A rowVisitor is given the scores of A's set i, and the size that each set of B had in them.
type rowVisitor func(i int, scores []float32, sizes []int)

// score returns the scores, sets the levels, and shows each row to visit. Either of those may be nil.
func (c Comparison) score(loop linalg.Loop, totals *backgroundTotals, levels [][]Level, visit rowVisitor) (linalg.Matrix, error) {
	if visit == nil {
		visit = func(int, []float32, []int) {}
	}
	scores, sizes := linalg.New(len(c.A.Sets), len(c.B.Sets)), make([]int, len(c.B.Sets))
	for j, set := range c.B.Sets {
		sizes[j] = len(set)
	}
	isSum := c.Method == BestMatch && !c.RemoveOverlap
	if isSum || levels != nil {
		if err := c.sumAndTest(loop, scores, levels, totals); err != nil {
			return scores, err
		}
	}
	if !isSum {
		return scores, c.pairByPair(loop, scores, sizes, totals, visit)
	}
	return scores, loop(scores.Rows, func(i int) {
		m, row := len(c.A.Sets[i]), scores.Row(i)
		for j, n := range sizes {
			row[j] /= float32(m + n)
		}
		visit(i, row, sizes)
	})
}

// A scorer scores one set of A against all or part of B's set j, whose genes are places in B's pool.
type scorer func(j int, set []int32) float64

func (c Comparison) pairByPair(loop linalg.Loop, scores linalg.Matrix, wholeSizes []int, totals *backgroundTotals, visit rowVisitor) error {
	pool := Union(c.B.Sets...)
	members, newScorer := pool.places(c.B.Sets...), c.scorers(pool, totals)
	return loop(len(c.A.Sets), func(i int) {
		inA := make([]bool, len(pool))
		for _, gene := range c.Counterparts(c.A.Sets[i]) {
			if at, ok := slices.BinarySearch(pool, gene); ok {
				inA[at] = true
			}
		}
		score, release := newScorer(c.A.Sets[i], inA)
		defer release()
		row, sizes := scores.Row(i), slices.Clone(wholeSizes)
		var apart []int32
		for j, set := range members {
			if c.RemoveOverlap {
				apart = slices.DeleteFunc(append(apart[:0], set...), func(member int32) bool { return inA[member] })
				if len(apart) < len(set) && len(apart) < c.MinSize {
					row[j] = float32(math.NaN())
					continue
				}
				set = apart
			}
			row[j], sizes[j] = float32(score(j, set)), len(set)
		}
		visit(i, row, sizes)
	})
}
