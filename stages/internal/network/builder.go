package network

import (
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
	use := func(gene int32) {
		if b.local[gene] == 0 {
			b.local[gene], used = 1, append(used, gene)
		}
	}
	for _, chunk := range p.chunks {
		for _, e := range chunk {
			use(e.From)
			use(e.To)
		}
	}
	slices.SortFunc(used, func(x, y int32) int { return strings.Compare(b.genes[x], b.genes[y]) })
	net := &Network{Directed: b.Directed}
	for i, gene := range used {
		b.local[gene], net.Genes = int32(i+1), append(net.Genes, b.genes[gene])
	}
	for _, chunk := range p.chunks {
		for i := range chunk {
			from, to := b.local[chunk[i].From]-1, b.local[chunk[i].To]-1
			if !b.Directed {
				from, to = min(from, to), max(from, to)
			}
			chunk[i].From, chunk[i].To = from, to
		}
	}
	for _, gene := range used {
		b.local[gene] = 0
	}
	if p.count > 1<<20 {
		runtime.GC() // so that the last network's memory is used again: fresh pages cost more than this
	}
	net.Edges = sortEdges(p.chunks, p.count, len(used))
	*p = Pile{}
	return net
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
