package andes

import (
	"cmp"
	"math"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
	"github.com/pollux/pollux/stages/internal/stats"
)

// scorers returns the maker of the method's scorer for a set of A. inA says which of B's pool that set has.
func (c Comparison) scorers(pool Pool, totals *backgroundTotals) func(a []int32, inA []bool) (score scorer, release func()) {
	switch c.Method {
	case Hypergeometric:
		chance := stats.NewHypergeometric(len(c.B.Background))
		return func(a []int32, inA []bool) (scorer, func()) {
			drawn := Overlap(c.Counterparts(a), c.B.Background)
			return func(_ int, set []int32) float64 {
				overlap := 0
				for _, member := range set {
					if inA[member] {
						overlap++
					}
				}
				return chance.Surprise(overlap, drawn, len(set))
			}, func() {}
		}
	case MeanEmbedding:
		e := c.Space.(*Embedding)
		centroids := linalg.New(len(c.B.Sets), e.raw.Cols)
		for j, set := range c.B.Sets {
			e.centroid(centroids.Row(j), set)
		}
		return func(a []int32, _ []bool) (scorer, func()) {
			return e.centroidScorer(a, pool, c.B.Sets, centroids), func() {}
		}
	}
	rows := c.Space.Rows(pool)
	return func(a []int32, _ []bool) (scorer, func()) {
		block, release := borrow(len(pool), len(a))
		rows(block, 0, a)
		switch {
		case c.Method != BestMatch:
			return momentScorer(block, a, pool, totals), release
		case c.TopPercent > 0:
			return topScorer(block, c.TopPercent), release
		}
		return bestScorer(block), release
	}
}

// centroidScorer is given the centroids of B's whole sets.
func (e *Embedding) centroidScorer(a []int32, pool Pool, sets [][]int32, centroids linalg.Matrix) scorer {
	u, part, genes := make([]float32, e.raw.Cols), make([]float32, e.raw.Cols), []int32{}
	e.centroid(u, a)
	return func(j int, set []int32) float64 {
		v := centroids.Row(j)
		if len(set) < len(sets[j]) {
			genes, v = genes[:0], part
			for _, member := range set {
				genes = append(genes, pool[member])
			}
			e.centroid(v, genes)
		}
		var uv, uu, vv float64
		for k := range u {
			x, y := float64(u[k]), float64(v[k])
			uv, uu, vv = uv+x*y, uu+x*x, vv+y*y
		}
		return uv / math.Sqrt(uu*vv)
	}
}

// In the scorers below, block has a row for each gene of B's pool, and a column for each of the set of A.

func bestScorer(block linalg.Matrix) scorer {
	bestOf, best := make([]float32, block.Rows), make([]float32, block.Cols)
	for i := range bestOf {
		row := block.Row(i)
		bestOf[i] = row[0]
		for _, v := range row {
			if v > bestOf[i] {
				bestOf[i] = v
			}
		}
	}
	return func(_ int, set []int32) float64 {
		var there float64
		var back float32
		fillLowest(best)
		for _, member := range set {
			there, back = there+float64(bestOf[member]), simd.Raise(best, block.Row(int(member)))
		}
		return (there + float64(back)) / float64(len(set)+block.Cols)
	}
}

func topScorer(block linalg.Matrix, percent float64) scorer {
	top, meanOf, columns := topMeans{percent: percent}, make([]float64, block.Rows), Everything(block.Cols)
	for i := range meanOf {
		meanOf[i] = top.of(block.Row(i), columns, 1)
	}
	return func(_ int, set []int32) (sum float64) {
		for _, member := range set {
			sum += meanOf[member]
		}
		for j := range block.Cols {
			sum += top.of(block.Data[j:], set, block.RowStep)
		}
		return sum / float64(len(set)+block.Cols)
	}
}

// backgroundTotals has, by gene, the moments of each side's similarities with the other side's background.
type backgroundTotals struct{ a, b []moments }

func (t *backgroundTotals) reversed() *backgroundTotals {
	if t == nil {
		return nil
	}
	return &backgroundTotals{t.b, t.a}
}

// newTotals returns nil but for the corrected t.
func (c Comparison) newTotals(loop linalg.Loop) (*backgroundTotals, error) {
	if c.Method != CorrectedT {
		return nil, nil
	}
	against := func(genes, background Pool) ([]moments, error) {
		rows, totals := c.Space.Rows(genes), make([]moments, genes[len(genes)-1]+1)
		return totals, linalg.Blocks(loop, len(genes), 384, func(from, to int) {
			block, release := borrow(to-from, len(background))
			defer release()
			rows(block, from, background)
			for i, gene := range genes[from:to] {
				totals[gene] = momentsOf(block.Row(i))
			}
		})
	}
	a, errA := against(c.A.Pool(), c.B.Background)
	b, errB := against(c.B.Pool(), c.A.Background)
	return &backgroundTotals{a, b}, cmp.Or(errA, errB)
}

// momentScorer gives the corrected t, or without totals the mean score.
func momentScorer(block linalg.Matrix, a []int32, pool Pool, totals *backgroundTotals) scorer {
	rows := make([]moments, block.Rows)
	for i := range rows {
		rows[i] = momentsOf(block.Row(i))
	}
	var own moments
	if totals != nil {
		for _, gene := range a {
			own = own.plus(totals.a[gene])
		}
	}
	return func(_ int, set []int32) float64 {
		inside, rest := moments{}, own
		for _, member := range set {
			if inside = inside.plus(rows[member]); totals != nil {
				rest = rest.plus(totals.b[pool[member]])
			}
		}
		if totals == nil {
			return inside.mean()
		}
		return welch(inside, rest)
	}
}
