package andes

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/random"
)

// Neighbours returns, for each gene of a Space of n, those at least so similar to it. Itself is one.
func Neighbours(loop linalg.Loop, space Space, n int, least float32) ([][]int32, error) {
	all, near := Everything(n), make([][]int32, n)
	rows := space.Rows(all)
	return near, linalg.Blocks(loop, n, 192, func(from, to int) {
		block, release := borrow(to-from, n)
		defer release()
		rows(block, from, all)
		for i := from; i < to; i++ {
			for j, v := range block.Row(i - from) {
				if v >= least || i == j {
					near[i] = append(near[i], int32(j))
				}
			}
		}
	})
}

// A GSEA is the preranked enrichment analysis of Subramanian et al. 2005 or, with
// Neighbours, GSPA (Cousins et al. 2023), which adds each member's neighbours to a set.
type GSEA struct {
	ranking    []int32
	weights    []float64
	rankOf     []int32 // -1 outside the ranking
	neighbours [][]int32
}

// NewGSEA prepares a ranking of some of n genes, with their scores. neighbours may be nil.
func NewGSEA(n int, ranking []int32, scores []float64, neighbours [][]int32) *GSEA {
	g := &GSEA{ranking: ranking, rankOf: placesOf(ranking, n), neighbours: neighbours}
	for _, score := range scores {
		g.weights = append(g.weights, math.Abs(score))
	}
	return g
}

// hits are the ranks of a set's genes.
type hits struct {
	marks  []uint64
	count  int
	weight float64
}

func (h *hits) has(rank int32) bool { return h.marks[rank/64]>>(rank%64)&1 == 1 }

func (g *GSEA) hitsOf(set []int32) *hits {
	h := &hits{marks: make([]uint64, len(g.ranking)/64+1)}
	for _, gene := range set {
		g.add(h, gene)
	}
	return h
}

func (g *GSEA) add(h *hits, gene int32) {
	genes := []int32{gene}
	if g.neighbours != nil {
		genes = g.neighbours[gene]
	}
	for _, near := range genes {
		if rank := g.rankOf[near]; rank >= 0 && !h.has(rank) {
			h.marks[rank/64] |= 1 << (rank % 64)
			h.count, h.weight = h.count+1, h.weight+g.weights[rank]
		}
	}
}

// steps returns what a unit of a hit's weight adds to the running sum, what each hit adds besides, and what a miss takes.
func (g *GSEA) steps(h *hits) (perWeight, perHit, perMiss float64) {
	perMiss = 1 / float64(len(g.ranking)-h.count)
	if h.weight == 0 {
		return 0, 1 / float64(h.count), perMiss
	}
	return 1 / h.weight, 0, perMiss
}

// score is NaN for a set that has none of the ranking, or all of it.
func (g *GSEA) score(h *hits) float64 {
	if h.count == 0 || h.count == len(g.ranking) {
		return math.NaN()
	}
	perWeight, perHit, perMiss := g.steps(h)
	var e excursion[float64]
	next := 0
	for w, word := range h.marks {
		for ; word != 0; word &= word - 1 {
			rank := 64*w + bits.TrailingZeros64(word)
			down := -float64(rank-next) * perMiss
			up := down + g.weights[rank]*perWeight + perHit
			e.step(up, down, up)
			next = rank + 1
		}
	}
	return e.score()
}

// Score returns a set's enrichment score.
func (g *GSEA) Score(set []int32) float64 { return g.score(g.hitsOf(set)) }

// Curve returns a set's running sum after each gene.
func (g *GSEA) Curve(set []int32) []float64 {
	h, curve := g.hitsOf(set), make([]float64, len(g.ranking))
	perWeight, perHit, perMiss := g.steps(h)
	for rank := range curve {
		curve[rank] = -perMiss
		if h.has(int32(rank)) {
			curve[rank] = g.weights[rank]*perWeight + perHit
		}
	}
	return floats.CumSum(curve, curve)
}

// Ranked returns those of a set's genes that are in the ranking.
func (g *GSEA) Ranked(set []int32) []int32 {
	return slices.DeleteFunc(slices.Clone(set), func(gene int32) bool { return g.rankOf[gene] < 0 })
}

// Run judges each set against random ones as large as its part of the ranking, which must not be empty.
// Z is the score over the mean of the random ones with its sign, and p their share that is as large.
//
// A real set gains fewer neighbours than a random one, and a smaller set scores higher in any order of the genes.
// So with neighbours, p and the FDR are at least those of the grown set among random ones of its own size.
func (g *GSEA) Run(loop linalg.Loop, sets [][]int32, draws, seed int) ([]Enrichment, error) {
	results, err := g.judge(loop, sets, draws, seed)
	if err != nil || g.neighbours == nil {
		return results, err
	}
	plain, grown := *g, make([][]int32, len(sets))
	plain.neighbours = nil
	for i, set := range sets {
		h := g.hitsOf(set)
		for rank, gene := range g.ranking {
			if h.has(int32(rank)) {
				grown[i] = append(grown[i], gene)
			}
		}
	}
	shuffled, err := plain.judge(loop, grown, draws, seed)
	for i, r := range shuffled {
		results[i].P, results[i].FDR = max(results[i].P, r.P), max(results[i].FDR, r.FDR)
	}
	return results, err
}

func (g *GSEA) judge(loop linalg.Loop, sets [][]int32, draws, seed int) ([]Enrichment, error) {
	parts := make([][]int32, len(sets))
	for i, set := range sets {
		parts[i] = g.Ranked(set)
	}
	wanted := sizes(parts)
	nulls := slices.Collect(slices.Chunk(make([]float64, len(wanted)*draws), draws))
	err := loop(draws, func(d int) {
		h, next := g.hitsOf(nil), 0
		for k, gene := range sample(random.Stream(seed, "random set", d), g.ranking, wanted[len(wanted)-1]) {
			g.add(h, gene)
			if k+1 == wanted[next] {
				nulls[next][d], next = g.score(h), next+1
			}
		}
	})
	if err != nil {
		return nil, err
	}
	results, nullOf := make([]Enrichment, len(sets)), make([]int, len(sets))
	for i, set := range sets {
		nullOf[i], _ = slices.BinarySearch(wanted, len(parts[i]))
		results[i] = Enrichment{g.Score(set), math.NaN(), math.NaN(), math.NaN()}
	}
	for _, sign := range []float64{1, -1} {
		judgeOneSign(results, nulls, nullOf, sign)
	}
	return results, nil
}

// judgeOneSign fills in the results of that sign. The FDR of a normalised score is the share of all the sets'
// random ones that are as large, over that share among the sets themselves.
func judgeOneSign(results []Enrichment, nulls [][]float64, nullOf []int, sign float64) {
	same, means, users := make([][]float64, len(nulls)), make([]float64, len(nulls)), make([]float64, len(nulls))
	for s, null := range nulls {
		for _, v := range null {
			if sign*v > 0 {
				same[s] = append(same[s], sign*v)
			}
		}
		slices.Sort(same[s])
		means[s] = floats.Sum(same[s]) / float64(len(same[s]))
	}
	atLeast := func(sorted []float64, v float64) float64 {
		return float64(len(sorted) - sort.SearchFloat64s(sorted, v))
	}
	var judged []*Enrichment
	for i, s := range nullOf {
		if r := &results[i]; sign*r.Score > 0 && same[s] != nil {
			r.Z, r.P = r.Score/means[s], (1+atLeast(same[s], sign*r.Score))/float64(1+len(same[s]))
			judged = append(judged, r)
		}
		users[s]++
	}
	slices.SortFunc(judged, func(a, b *Enrichment) int { return cmp.Compare(sign*a.Z, sign*b.Z) })
	least := 1.0
	for below, r := range judged {
		var beyond, all float64
		for s, null := range same {
			beyond, all = beyond+users[s]*atLeast(null, sign*r.Z*means[s]), all+users[s]*float64(len(null))
		}
		least = min(least, (1+beyond)/(1+all)*float64(len(judged))/float64(len(judged)-below))
		r.FDR = least
	}
}
