package network

import (
	"cmp"
	"slices"
)

// Mean returns the mean adjacency of count networks, on all their sorted genes. Unless directed, none of them may be.
func Mean(genes []string, directed bool, count int, load func(i int) (*Network, error)) (*Network, error) {
	// Adding by halves touches each edge a logarithmic number of times.
	var sum func(from, to int) ([]Edge, error)
	sum = func(from, to int) ([]Edge, error) {
		if middle := (from + to) / 2; middle > from {
			a, err := sum(from, middle)
			if err != nil {
				return nil, err
			}
			b, err := sum(middle, to)
			return add(a, b), err
		}
		net, err := load(from)
		if err != nil {
			return nil, err
		}
		var edges []Edge
		positions := net.Positions(genes)
		net.EachArc(func(from, to int32, weight float32) {
			if directed || from < to {
				edges = append(edges, Edge{positions[from], positions[to], weight})
			}
		})
		slices.SortFunc(edges, byGenes)
		return edges, nil
	}
	edges, err := sum(0, count)
	for i := range edges {
		edges[i].Weight /= float32(count)
	}
	return &Network{Genes: genes, Edges: edges, Directed: directed}, err
}

func byGenes(a, b Edge) int { return cmp.Or(int(a.From-b.From), int(a.To-b.To)) }

func add(a, b []Edge) []Edge {
	sum := make([]Edge, 0, max(len(a), len(b)))
	for len(a) > 0 && len(b) > 0 {
		switch order := byGenes(a[0], b[0]); {
		case order < 0:
			sum, a = append(sum, a[0]), a[1:]
		case order > 0:
			sum, b = append(sum, b[0]), b[1:]
		default:
			sum, a, b = append(sum, Edge{a[0].From, a[0].To, a[0].Weight + b[0].Weight}), a[1:], b[1:]
		}
	}
	return append(append(sum, a...), b...)
}
