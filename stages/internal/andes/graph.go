package andes

import (
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
)

// A graphSpace holds the similarities, in a network, of the genes of one pool with those of another.
type graphSpace struct {
	values       linalg.Matrix
	rowOf, colOf []int32 // -1 outside the pool
}

// NewGraphSpace compares the genes of two pools in an undirected network: by jaccard, the index of their
// neighbours; degree, the sum of theirs; heat, exp(−0.1(D − A)); or exponential, exp(0.1A).
func NewGraphSpace(loop linalg.Loop, g *network.Graph, similarity string, rows, cols Pool) (Space, error) {
	s := &graphSpace{linalg.New(len(rows), len(cols)), placesOf(rows, len(g.Genes)), placesOf(cols, len(g.Genes))}
	switch similarity {
	case "heat", "exponential":
		return s, graphKernel(loop, s.values, g, similarity == "heat", rows, cols)
	case "degree":
		degrees := g.Degrees()
		return s, loop(len(rows), func(i int) {
			for j, other := range cols {
				s.values.Set(i, j, float32(degrees[rows[i]]+degrees[other]))
			}
		})
	}
	neighbours := func(gene int32) []int32 {
		all, _ := g.Row(gene)
		return all
	}
	return s, loop(len(rows), func(i int) {
		shared, own := s.values.Row(i), neighbours(rows[i])
		for _, neighbour := range own {
			for _, other := range neighbours(neighbour) {
				if j := s.colOf[other]; j >= 0 {
					shared[j]++
				}
			}
		}
		for j, other := range cols {
			shared[j] /= float32(len(own)+len(neighbours(other))) - shared[j]
		}
	})
}

func hasAll(places, genes []int32) bool {
	return !slices.ContainsFunc(genes, func(gene int32) bool { return places[gene] < 0 })
}

func (s *graphSpace) Rows(genes []int32) Rows {
	return func(out linalg.Matrix, from int, cols []int32) {
		some := genes[from:][:out.Rows]
		if hasAll(s.rowOf, some) && hasAll(s.colOf, cols) {
			for i, gene := range some {
				values := s.values.Row(int(s.rowOf[gene]))
				for j, other := range cols {
					out.Row(i)[j] = values[s.colOf[other]]
				}
			}
			return
		}
		for j, other := range cols { // the pools are the other way round
			values := s.values.Row(int(s.rowOf[other]))
			for i, gene := range some {
				out.Set(i, j, values[s.colOf[gene]])
			}
		}
	}
}
