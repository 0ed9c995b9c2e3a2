package kernel

import (
	"cmp"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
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
