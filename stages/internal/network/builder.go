package network

import (
	"math/bits"
	"runtime"
	"slices"
	"strings"
)

// MaxGenes is far above any genome's count, and well within 32-bit offsets.
const MaxGenes = 2_000_000

// A Builder numbers genes, and makes networks of edges between them.
type Builder struct {
	Directed bool
	numbering
	local []int32 // for Finish: each gene's position, plus one, or 0
	edges Pile
}

// A Pile is edges in any order, between a Builder's genes. It grows without copying.
type Pile struct {
	chunks [][]Edge
	count  int
}

// Add adds an edge of positive weight between different genes.
func (p *Pile) Add(e Edge) {
	last := len(p.chunks) - 1
	if last < 0 || len(p.chunks[last]) == cap(p.chunks[last]) {
		p.chunks, last = append(p.chunks, make([]Edge, 0, min(4+p.count, 1<<16))), last+1
	}
	p.chunks[last] = append(p.chunks[last], e)
	p.count++
}

// Add adds an edge to the builder's own pile.
func (b *Builder) Add(from, to string, weight float32) {
	f, _ := b.number(from)
	t, _ := b.number(to)
	b.edges.Add(Edge{f, t, weight})
}

// Build finishes the builder's own pile.
func (b *Builder) Build() *Network { return b.Finish(&b.edges) }

// Finish empties a pile into a network. Of a repeated pair it keeps the largest weight.
func (b *Builder) Finish(p *Pile) *Network {
	b.local = append(b.local, make([]int32, len(b.genes)-len(b.local))...)
	var used []int32
	for _, chunk := range p.chunks {
		for _, e := range chunk {
			for _, gene := range [2]int32{e.From, e.To} {
				if b.local[gene] == 0 {
					b.local[gene], used = 1, append(used, gene)
				}
			}
		}
	}
	slices.SortFunc(used, func(x, y int32) int { return strings.Compare(b.genes[x], b.genes[y]) })
	net := &Network{Directed: b.Directed}
	for i, gene := range used {
		b.local[gene], net.Genes = int32(i+1), append(net.Genes, b.genes[gene])
	}
	// Edges go into a bucket for their first gene, and each bucket is then put in order through a row of weights.
	ends := make([]int, len(used)+1)
	for _, chunk := range p.chunks {
		for i, e := range chunk {
			e.From, e.To = b.local[e.From]-1, b.local[e.To]-1
			if !b.Directed {
				e.From, e.To = min(e.From, e.To), max(e.From, e.To)
			}
			chunk[i] = e
			ends[e.From+1]++
		}
	}
	for i := range used {
		b.local[used[i]], ends[i+1] = 0, ends[i+1]+ends[i]
	}
	if p.count > 1<<20 {
		runtime.GC() // so that the last network's memory is used again: fresh pages cost more than this
	}
	edges := make([]Edge, p.count)
	for _, chunk := range p.chunks {
		for _, e := range chunk {
			edges[ends[e.From]] = e
			ends[e.From]++
		}
	}
	*p = Pile{}
	net.Edges = mergeBuckets(edges, ends[:len(used)])
	return net
}

func mergeBuckets(edges []Edge, ends []int) []Edge {
	weights, merged, start := make([]float32, len(ends)), edges[:0], 0
	// Partners are marked in a bitmap, and its words in another, so that going through them in order skips the gaps.
	marks, words := make([]uint64, len(ends)/64+1), make([]uint64, len(ends)/64/64+1)
	for from, end := range ends {
		for _, e := range edges[start:end] {
			weights[e.To] = max(weights[e.To], e.Weight)
			marks[e.To>>6] |= 1 << (e.To & 63)
			words[e.To>>12] |= 1 << (e.To >> 6 & 63)
		}
		for i := range words {
			for ; words[i] != 0; words[i] &= words[i] - 1 {
				for w := 64*i + bits.TrailingZeros64(words[i]); marks[w] != 0; marks[w] &= marks[w] - 1 {
					to := 64*w + bits.TrailingZeros64(marks[w])
					merged, weights[to] = append(merged, Edge{int32(from), int32(to), weights[to]}), 0
				}
			}
		}
		start = end
	}
	return merged
}

// Rename returns the network under new names, or itself if none changes. A gene renamed
// to "" goes with its edges, and genes that get one name become one.
func (n *Network) Rename(rename func(gene string) string) *Network {
	b, numbers, changed := Builder{Directed: n.Directed}, make([]int32, len(n.Genes)), false
	for i, gene := range n.Genes {
		name := rename(gene)
		numbers[i], changed = -1, changed || name != gene
		if name != "" {
			numbers[i], _ = b.number(name)
		}
	}
	if !changed {
		return n
	}
	for _, e := range n.Edges {
		if from, to := numbers[e.From], numbers[e.To]; from >= 0 && to >= 0 && from != to {
			b.edges.Add(Edge{from, to, e.Weight})
		}
	}
	return b.Build()
}
