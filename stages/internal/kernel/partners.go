package kernel

import (
	"math"
	"slices"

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
		best = max(best, root)
		if strength(gene, partner, weights[i]) >= w.weakest[partner] {
			visit(partner, root*w.discounts[partner])
		}
	}
	visit(gene, selfWeight*best*w.discounts[gene])
}
