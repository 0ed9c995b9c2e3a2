package geometry

import (
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
)

// A Tree is a row, or two Trees that join at a Height.
type Tree struct {
	// Rows are the leaves, from left to right.
	Rows        []int
	Left, Right *Tree
	Height      float64
}

// Cluster joins the rows by average linkage on Distance. Rows with nothing to compare count as far apart
// as any. Its time is cubic, which suits the few hundred rows that can be read.
func Cluster(m linalg.Matrix) *Tree {
	trees, between, live, furthest := make([]*Tree, m.Rows), make([][]float64, m.Rows), make([]int, m.Rows), 0.0
	for i := range trees {
		trees[i], between[i], live[i] = &Tree{Rows: []int{i}}, make([]float64, m.Rows), i
		for k := range i {
			d := Distance(m.Row(i), m.Row(k))
			between[i][k], between[k][i] = d, d
			if d > furthest { // which NaN is not
				furthest = d
			}
		}
	}
	for _, row := range between {
		for k, d := range row {
			if math.IsNaN(d) {
				row[k] = furthest
			}
		}
	}
	for len(live) > 1 {
		a, b := live[0], live[1]
		for at, k := range live {
			for _, i := range live[:at] {
				if between[k][i] < between[b][a] {
					a, b = i, k
				}
			}
		}
		left, right := trees[a], trees[b]
		trees[a] = &Tree{slices.Concat(left.Rows, right.Rows), left, right, between[a][b]}
		live = slices.DeleteFunc(live, func(i int) bool { return i == b })
		share := float64(len(left.Rows)) / float64(len(trees[a].Rows))
		for _, k := range live {
			between[a][k] = share*between[a][k] + (1-share)*between[b][k]
			between[k][a] = between[a][k]
		}
	}
	return trees[0]
}
