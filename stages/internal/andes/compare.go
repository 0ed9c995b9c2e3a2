package andes

import (
	"cmp"
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// A Side is sets, each sorted, and the background that random ones are drawn from, which is larger than any.
type Side struct {
	Sets       [][]int32
	Background Pool
}

// Pool returns all the side's genes.
func (s Side) Pool() Pool { return Union(append(slices.Clip(s.Sets), s.Background)...) }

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

// Run returns the scores, a row for each set of A, and the z of each if the method has them. NaN is no value.
func (c Comparison) Run(loop linalg.Loop) (scores, z linalg.Matrix, err error) {
	return c.run(loop, c.HasNull())
}

func (c Comparison) run(loop linalg.Loop, withZ bool) (scores, z linalg.Matrix, err error) {
	scores = linalg.New(len(c.A.Sets), len(c.B.Sets))
	var totals *backgroundTotals
	if c.Method == CorrectedT {
		if totals, err = c.newTotals(loop); err != nil {
			return scores, z, err
		}
	}
	var null *null
	if withZ {
		if null, err = c.drawNull(loop, totals); err != nil {
			return scores, z, err
		}
		z = linalg.New(scores.Rows, scores.Cols)
	}
	if c.Method != BestMatch || c.TopPercent > 0 || c.RemoveOverlap {
		return scores, z, c.pairByPair(loop, totals, func(i, j, size int, score float64) {
			if scores.Set(i, j, float32(score)); null != nil {
				z.Set(i, j, null.z(len(c.A.Sets[i]), size, score))
			}
		})
	}
	if err := c.sumBestMatches(loop, scores); err != nil {
		return scores, z, err
	}
	return scores, z, loop(scores.Rows, func(i int) {
		m, row := len(c.A.Sets[i]), scores.Row(i)
		for j, other := range c.B.Sets {
			if row[j] /= float32(m + len(other)); withZ {
				z.Row(i)[j] = null.z(m, len(other), float64(row[j]))
			}
		}
	})
}

// sumBestMatches finds each gene's best match in each set once. A pair's score is then two sums.
func (c Comparison) sumBestMatches(loop linalg.Loop, sums linalg.Matrix) error {
	// add gives cell (i, j) the best matches of others[i]'s genes in sets[j].
	add := func(sums linalg.Matrix, others, sets [][]int32) error {
		pool := Union(others...)
		members := pool.places(others...)
		return eachBest(loop, c.Space, sets, pool, func(first int, best linalg.Matrix) error {
			return linalg.Blocks(loop, best.Rows, 2*simd.TileCols, func(from, to int) {
				byGene, release := borrow(len(pool), to-from)
				defer release()
				byGene.CopyFrom(best.RowRange(from, to).T())
				sum := make([]float32, to-from)
				for i, set := range members {
					clear(sum)
					for _, member := range set {
						simd.Axpy(sum, byGene.Row(int(member)), 1)
					}
					for j, v := range sum {
						sums.Data[i*sums.RowStep+(first+from+j)*sums.ColStep] += v
					}
				}
			})
		})
	}
	if err := add(sums, c.A.Sets, c.B.Sets); err != nil {
		return err
	}
	if !slices.EqualFunc(c.A.Sets, c.B.Sets, slices.Equal) {
		return add(sums.T(), c.B.Sets, c.A.Sets)
	}
	// A collection against itself: the other direction is the transpose.
	return linalg.Blocks(loop, sums.Rows, simd.Lanes, func(from, to int) {
		for j := range to {
			for i := max(from, j); i < to; i++ {
				both := sums.At(i, j) + sums.At(j, i)
				sums.Set(i, j, both)
				sums.Set(j, i, both)
			}
		}
	})
}

// A scorer scores one set of A against all or part of B's set j, whose genes are places in B's pool.
type scorer func(j int, set []int32) float64

// pairByPair reports each pair's score, and the size of B's set in it.
func (c Comparison) pairByPair(loop linalg.Loop, totals *backgroundTotals, report func(i, j, size int, score float64)) error {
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
		var apart []int32
		for j, set := range members {
			if c.RemoveOverlap {
				apart = slices.DeleteFunc(append(apart[:0], set...), func(member int32) bool { return inA[member] })
				if len(apart) < len(set) && len(apart) < c.MinSize {
					report(i, j, len(set), math.NaN())
					continue
				}
				set = apart
			}
			report(i, j, len(set), score(j, set))
		}
	})
}

// A Pair is two different genes, one of which is the other's best match in its set.
type Pair struct {
	A, B       int32
	Similarity float32
}

// Explain returns the best-matching pairs behind a score, the most similar first.
func (c Comparison) Explain(i, j, most int) (pairs []Pair) {
	a, b := c.A.Sets[i], c.B.Sets[j]
	if c.RemoveOverlap {
		b = Without(b, c.Counterparts(a))
	}
	block, release := borrow(len(a), len(b))
	defer release()
	c.Space.Rows(a)(block, 0, b)
	bestOf, bests := make([]int, len(b)), slices.Clone(block.Row(0))
	for x := range a {
		row, best := block.Row(x), 0
		for y, v := range row {
			if v > row[best] || v == row[best] && b[y] == a[x] {
				best = y
			}
			if v > bests[y] || v == bests[y] && b[y] == a[x] {
				bestOf[y], bests[y] = x, v
			}
		}
		pairs = append(pairs, Pair{a[x], b[best], row[best]})
	}
	for y, x := range bestOf {
		pairs = append(pairs, Pair{a[x], b[y], block.At(x, y)})
	}
	pairs = slices.DeleteFunc(pairs, func(p Pair) bool { return p.A == p.B })
	slices.SortFunc(pairs, func(p, q Pair) int {
		return cmp.Or(cmp.Compare(q.Similarity, p.Similarity), int(p.A-q.A), int(p.B-q.B))
	})
	pairs = slices.Compact(pairs)
	return pairs[:min(most, len(pairs))]
}

// Without returns the genes of a sorted set that another lacks.
func Without(set, other []int32) (rest []int32) {
	for _, gene := range set {
		for len(other) > 0 && other[0] < gene {
			other = other[1:]
		}
		if len(other) == 0 || other[0] != gene {
			rest = append(rest, gene)
		}
	}
	return rest
}

// Overlap counts the genes that two sorted sets share.
func Overlap(a, b []int32) (count int) {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] < b[0]:
			a = a[1:]
		case a[0] > b[0]:
			b = b[1:]
		default:
			count, a, b = count+1, a[1:], b[1:]
		}
	}
	return count
}
