package andes

import (
	"cmp"
	"slices"
)

// A Pair is a gene of either set, one of which is the other's best match in its set.
type Pair struct {
	A, B       int32
	Similarity float32
}

// Explain returns the best matches of the genes that only one of the two sets has, the most similar first.
func (c Comparison) Explain(i, j, most int) (pairs []Pair) {
	a, b := c.A.Sets[i], c.B.Sets[j]
	onlyA := Without(a, b)
	if c.RemoveOverlap {
		b = Without(b, c.Counterparts(a))
	}
	eachNearest(c.Space, onlyA, b, func(gene, nearest int32, similarity float32) { pairs = append(pairs, Pair{gene, nearest, similarity}) })
	eachNearest(c.Space, Without(b, a), a, func(gene, nearest int32, similarity float32) { pairs = append(pairs, Pair{nearest, gene, similarity}) })
	slices.SortFunc(pairs, func(p, q Pair) int {
		return cmp.Or(cmp.Compare(q.Similarity, p.Similarity), int(p.A-q.A), int(p.B-q.B))
	})
	pairs = slices.Compact(pairs)
	return pairs[:min(most, len(pairs))]
}

// eachNearest visits each of the genes with the first member of the set that is most like it.
func eachNearest(space Space, genes, set []int32, visit func(gene, nearest int32, similarity float32)) {
	if len(genes) == 0 {
		return
	}
	block, release := borrow(len(genes), len(set))
	defer release()
	space.Rows(genes)(block, 0, set)
	for i, gene := range genes {
		row, best := block.Row(i), 0
		for at := 0; at < len(row); at = firstAbove(row, at, row[best]) {
			best = at
		}
		visit(gene, set[best], row[best])
	}
}
