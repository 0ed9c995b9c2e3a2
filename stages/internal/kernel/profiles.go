package kernel

import (
	"cmp"
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
)

const (
	// In a gene's profile, a partner weighs the root of its edge over this power of its own degree.
	hubDiscount = 0.125
	// The gene itself weighs so many times as much as a partner with its best edge would.
	selfWeight = 1.5
	// A gene counts in the profiles of its strongest partners only, as the work grows with the square of their number.
	maxPartners = 1000
)

// profiles give a network's two terms: the cosine of two genes' partners, and the same with each
// gene among its own partners, which makes the edge between them count as well.
type profiles struct {
	// The entries of partner p run from starts[p] up to starts[p+1], by ascending place.
	entries []entry
	starts  []int32
	genes   int
}

// An entry is a partner's value in one gene's two profiles, which have unit length.
type entry struct {
	place  int32
	values [2]float32
}

// newProfiles keeps the genes whose place is below the limit. Any gene of the graph may be a partner.
func newProfiles(g *network.Graph, places map[string]int32, limit int) *profiles {
	type placed struct{ gene, place int32 }
	var genes []placed
	for gene, name := range g.Genes {
		if place, ok := places[name]; ok && int(place) < limit {
			genes = append(genes, placed{int32(gene), place})
		}
	}
	slices.SortFunc(genes, func(a, b placed) int { return cmp.Compare(a.place, b.place) })
	w, p := weighPartners(g), &profiles{starts: make([]int32, len(g.Genes)+1), genes: len(genes)}
	for _, own := range genes {
		w.each(own.gene, func(partner int32, _ float32) { p.starts[partner+1]++ })
	}
	for i := range g.Genes {
		p.starts[i+1] += p.starts[i]
	}
	p.entries = make([]entry, p.starts[len(g.Genes)])
	next := slices.Clone(p.starts)
	for _, own := range genes {
		var others, self float32
		w.each(own.gene, func(partner int32, v float32) {
			if partner == own.gene {
				self = v * v
			} else {
				others += v * v
			}
		})
		without, with := 1/sqrt(max(others, 1e-30)), 1/sqrt(max(others+self, 1e-30))
		w.each(own.gene, func(partner int32, v float32) {
			e := entry{own.place, [2]float32{v * without, v * with}}
			if partner == own.gene {
				e.values[0] = 0
			}
			p.entries[next[partner]] = e
			next[partner]++
		})
	}
	return p
}

// A partnering has the values of the profiles before they are scaled.
type partnering struct {
	*network.Graph
	mean      float64
	discounts []float32
	// weakest is the strength of the last edge that a gene keeps, or 0 if it keeps all.
	weakest []uint64
}

func weighPartners(g *network.Graph) partnering {
	w, degrees := partnering{Graph: g, weakest: make([]uint64, len(g.Genes))}, g.Degrees()
	for _, degree := range degrees {
		w.mean += degree / float64(len(g.Weights))
	}
	for gene, degree := range degrees {
		w.discounts = append(w.discounts, float32(math.Pow(1+degree/w.mean, -hubDiscount)))
		if partners, weights := g.Row(int32(gene)); len(partners) > maxPartners {
			strengths := make([]uint64, len(partners))
			for i, partner := range partners {
				strengths[i] = strength(int32(gene), partner, weights[i])
			}
			slices.Sort(strengths)
			w.weakest[gene] = strengths[len(strengths)-maxPartners]
		}
	}
	return w
}

// strength orders edges by weight, and ties by a hash, so that no gene loses them all.
func strength(a, b int32, weight float32) uint64 {
	return uint64(math.Float32bits(weight))<<32 | uint64(uint32(a+1)*uint32(b+1)*2654435761)
}

// each visits a gene's partners, and then the gene.
func (w partnering) each(gene int32, visit func(partner int32, value float32)) {
	partners, weights := w.Row(gene)
	var best float32
	for i, partner := range partners {
		root := float32(math.Sqrt(float64(weights[i]) / w.mean))
		if best = max(best, root); strength(gene, partner, weights[i]) >= w.weakest[partner] {
			visit(partner, root*w.discounts[partner])
		}
	}
	visit(gene, selfWeight*best*w.discounts[gene])
}

func (p *profiles) traces() []float64 { return []float64{float64(p.genes), float64(p.genes)} }

func (p *profiles) add(loop linalg.Loop, k *linalg.Symmetric, from int, weights []float64) error {
	return p.eachRow(loop, k.N, from, func(i int, runs []run) {
		row := k.Row(i)
		for _, r := range runs {
			own := p.entries[r.last].values
			a, b := float32(weights[0])*own[0], float32(weights[1])*own[1]
			entries := p.entries[r.first : r.last+1]
			for j := range entries {
				e := &entries[j]
				row[int(e.place)-from] += a*e.values[0] + b*e.values[1]
			}
		}
	})
}

func (p *profiles) dots(loop linalg.Loop, k *linalg.Symmetric, from int) ([]float64, error) {
	byRow := linalg.Matrix{Rows: k.N, Cols: 2, RowStep: 2, ColStep: 1, Data: make([]float32, 2*k.N)}
	err := p.eachRow(loop, k.N, from, func(i int, runs []run) {
		row, sums := k.Row(i), byRow.Row(i)
		for _, r := range runs {
			var a, b float32
			entries := p.entries[r.first : r.last+1]
			for j := range entries {
				e := &entries[j]
				v := row[int(e.place)-from]
				a, b = a+v*e.values[0], b+v*e.values[1]
			}
			own := p.entries[r.last].values
			sums[0], sums[1] = sums[0]+a*own[0], sums[1]+b*own[1]
		}
	})
	return byRow.ColumnSums(), err
}

// A run is a partner's entries up to one gene's own, which is the last.
type run struct{ first, last int32 }

// eachRow visits n places, each with a run for every partner. Working row by row keeps the row in cache, and to one thread.
func (p *profiles) eachRow(loop linalg.Loop, n, from int, visit func(i int, runs []run)) error {
	eachRun := func(see func(i int, r run)) {
		for partner, end := range p.starts[1:] {
			first := p.starts[partner]
			for first < end && int(p.entries[first].place) < from {
				first++
			}
			for e := first; e < end && int(p.entries[e].place) < from+n; e++ {
				see(int(p.entries[e].place)-from, run{first, e})
			}
		}
	}
	starts := make([]int32, n+1)
	eachRun(func(i int, _ run) { starts[i+1]++ })
	for i := range n {
		starts[i+1] += starts[i]
	}
	runs, next := make([]run, starts[n]), slices.Clone(starts)
	eachRun(func(i int, r run) {
		runs[next[i]] = r
		next[i]++
	})
	return linalg.Blocks(loop, n, 512, func(first, end int) {
		for i := first; i < end; i++ {
			visit(i, runs[starts[i]:starts[i+1]])
		}
	})
}
