package network

import (
	"slices"
	"testing"
)

func TestComponentsAreNumberedByTheirFirstGenes(t *testing.T) {
	net := &Network{
		Genes:    []string{"a", "b", "c", "d", "e", "f", "g", "h"},
		Edges:    []Edge{{0, 6, 1}, {2, 7, 1}, {4, 1, 1}, {5, 3, 1}, {5, 6, 1}},
		Directed: true,
	}
	for _, components := range []func() ([]int32, int){net.Components, net.Graph().Components} {
		if of, count := components(); count != 3 || !slices.Equal(of, []int32{0, 1, 2, 0, 1, 0, 0, 2}) {
			t.Error(of, count)
		}
	}
}
