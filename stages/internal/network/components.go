package network

// Components numbers the connected components from 0, in the order of their first genes, and
// returns each gene's. It takes no heed of directions.
func (n *Network) Components() (of []int32, count int) {
	return components(len(n.Genes), func(join func(a, b int32)) {
		for _, e := range n.Edges {
			join(e.From, e.To)
		}
	})
}

// Components is the same for a Graph.
func (g *Graph) Components() (of []int32, count int) {
	return components(len(g.Genes), func(join func(a, b int32)) {
		for gene := range int32(len(g.Genes)) {
			neighbours, _ := g.Row(gene)
			for _, other := range neighbours {
				join(gene, other)
			}
		}
	})
}

// components is a union-find in which no gene's parent comes after it.
func components(genes int, eachEdge func(join func(a, b int32))) (of []int32, count int) {
	parent := make([]int32, genes)
	for i := range parent {
		parent[i] = int32(i)
	}
	root := func(i int32) int32 {
		for parent[i] != i {
			parent[i] = parent[parent[i]]
			i = parent[i]
		}
		return i
	}
	eachEdge(func(a, b int32) {
		a, b = root(a), root(b)
		parent[max(a, b)] = min(a, b)
	})
	of = make([]int32, genes)
	for gene, earlier := range parent {
		if int(earlier) == gene {
			of[gene] = int32(count)
			count++
		} else {
			of[gene] = of[earlier]
		}
	}
	return of, count
}
