package network

import "slices"

// A Graph is an undirected network as each gene's list of neighbours. Every gene has one.
type Graph struct {
	Genes []string
	// Gene i's neighbours, ascending, and their weights run from Starts[i] up to Starts[i+1].
	Starts, Neighbours []int32
	Weights            []float32
}

// Graph drops any directions. Two opposite arcs become one edge with the larger weight.
func (n *Network) Graph() *Graph {
	if n.Directed {
		edges := slices.Clone(n.Edges)
		for i, e := range edges {
			edges[i].From, edges[i].To = min(e.From, e.To), max(e.From, e.To)
		}
		slices.SortFunc(edges, byGenes)
		merged := edges[:0]
		for _, e := range edges {
			if last := len(merged) - 1; last >= 0 && byGenes(merged[last], e) == 0 {
				merged[last].Weight = max(merged[last].Weight, e.Weight)
			} else {
				merged = append(merged, e)
			}
		}
		n = &Network{Genes: n.Genes, Edges: merged}
	}
	g := &Graph{n.Genes, make([]int32, len(n.Genes)+1), make([]int32, 2*len(n.Edges)), make([]float32, 2*len(n.Edges))}
	n.EachArc(func(from, _ int32, _ float32) { g.Starts[from+1]++ })
	for i := range n.Genes {
		g.Starts[i+1] += g.Starts[i]
	}
	next := slices.Clone(g.Starts)
	n.EachArc(func(from, to int32, weight float32) {
		g.Neighbours[next[from]], g.Weights[next[from]] = to, weight
		next[from]++
	})
	return g
}

// Row returns a gene's neighbours and their weights, sharing g's memory.
func (g *Graph) Row(gene int32) (neighbours []int32, weights []float32) {
	from, to := g.Starts[gene], g.Starts[gene+1]
	return g.Neighbours[from:to], g.Weights[from:to]
}

// Degrees returns the sum of each gene's weights.
func (g *Graph) Degrees() []float64 {
	degrees := make([]float64, len(g.Genes))
	for i := range degrees {
		_, weights := g.Row(int32(i))
		for _, w := range weights {
			degrees[i] += float64(w)
		}
	}
	return degrees
}
