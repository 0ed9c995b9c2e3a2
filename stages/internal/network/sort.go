package network

import (
	"math/bits"
	"slices"
)

// bandBits allows 512 bands of genes, few enough for the processor to keep writing to all of them from its cache.
const bandBits = 9

// sortEdges puts count edges in order, and keeps the largest weight of a repeated pair. They are dealt
// into bands of first genes, each band into its genes, and each gene's are then read off a row of weights.
func sortEdges(chunks [][]Edge, count, genes int) []Edge {
	shift := max(0, bits.Len(uint(genes))-bandBits)
	edges, bandEnds, geneEnds := make([]Edge, count), make([]int, genes>>shift+1), make([]int, 1<<shift)
	deal(edges, bandEnds, 0, shift, chunks...)
	var band []Edge
	partners, sorted, bandStart := newRow(genes), edges[:0], 0
	for i, bandEnd := range bandEnds {
		band = slices.Grow(band[:0], bandEnd-bandStart)[:bandEnd-bandStart]
		deal(band, geneEnds, int32(i<<shift), 0, edges[bandStart:bandEnd])
		start := 0
		for _, end := range geneEnds {
			if end > start {
				sorted = partners.appendSorted(sorted, band[start:end])
			}
			start = end
		}
		bandStart = bandEnd
	}
	return sorted
}

// deal is a counting sort into buckets of 2^shift first genes, from first on. It sets where each bucket ends.
func deal(into []Edge, ends []int, first int32, shift int, chunks ...[]Edge) {
	clear(ends)
	for _, chunk := range chunks {
		for _, e := range chunk {
			ends[(e.From-first)>>shift]++
		}
	}
	start := 0
	for i, size := range ends {
		ends[i], start = start, start+size
	}
	for _, chunk := range chunks {
		for _, e := range chunk {
			end := &ends[(e.From-first)>>shift]
			into[*end] = e
			*end++
		}
	}
}

// A row has one gene's weights. Its partners are marked in a bitmap, and the bitmap's words in another, so that going through them skips the gaps.
type row struct {
	weights      []float32
	marks, words []uint64
}

func newRow(genes int) row {
	return row{make([]float32, genes), make([]uint64, genes/64+1), make([]uint64, genes/64/64+1)}
}

// appendSorted appends edges from one gene, and leaves the row empty.
func (r row) appendSorted(sorted, edges []Edge) []Edge {
	weights, marks, words, from := r.weights, r.marks, r.words, edges[0].From
	for _, e := range edges {
		weights[e.To] = max(weights[e.To], e.Weight)
		marks[e.To>>6] |= 1 << (e.To & 63)
		words[e.To>>12] |= 1 << (e.To >> 6 & 63)
	}
	for i := range words {
		for ; words[i] != 0; words[i] &= words[i] - 1 {
			for w := 64*i + bits.TrailingZeros64(words[i]); marks[w] != 0; marks[w] &= marks[w] - 1 {
				to := 64*w + bits.TrailingZeros64(marks[w])
				sorted, weights[to] = append(sorted, Edge{from, int32(to), weights[to]}), 0
			}
		}
	}
	return sorted
}
