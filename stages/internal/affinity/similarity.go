package affinity

import (
	"math/rand/v2"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
)

// A sparse point lists where it differs from the value that fills most of the table, and by how much.
// Pooled networks share one value for every gene that they lack.
type sparse struct {
	at     []int32
	values []float64
	norm   float64
}

func newSparse(point []float32, common float32) sparse {
	count := 0
	for _, v := range point {
		if v != common {
			count++
		}
	}
	s := sparse{at: make([]int32, 0, count), values: make([]float64, 0, count)}
	for j, v := range point {
		if v != common {
			difference := float64(v) - float64(common)
			s.at, s.values, s.norm = append(s.at, int32(j)), append(s.values, difference), s.norm+difference*difference
		}
	}
	return s
}

// commonValue returns the value that fills most of a sample of the table, if one does (Boyer and Moore's vote).
func commonValue(points [][]float32) (value float32) {
	const stride = 61
	votes := 0
	for i, point := range points {
		for j := i % min(stride, len(point)); j < len(point); j += stride {
			if votes == 0 {
				value = point[j]
			}
			if point[j] == value {
				votes++
			} else {
				votes--
			}
		}
	}
	return value
}

const panelWidth = 4

// A panel holds a few points in full, side by side, so that one pass over another point gives all their products.
// They are in float64, as the distance between two similar networks is a small difference of large sums.
type panel [][panelWidth]float64

func newPanel(points []sparse, dims int) panel {
	p := make(panel, dims)
	for i, point := range points {
		for e, j := range point.at {
			p[j][i] = point.values[e]
		}
	}
	return p
}

func (p panel) dots(point sparse) [panelWidth]float64 {
	var a, b, c, d float64
	values := point.values[:len(point.at)]
	for i, j := range point.at {
		v, x := values[i], &p[j]
		a, b, c, d = a+v*x[0], b+v*x[1], c+v*x[2], d+v*x[3]
	}
	return [...]float64{a, b, c, d}
}

// similarities includes the preferences, on the diagonal.
func similarities(loop linalg.Loop, points [][]float32) ([][]float64, error) {
	n, common := len(points), commonValue(points)
	own := make([]sparse, n)
	if err := loop(n, func(i int) { own[i] = newSparse(points[i], common) }); err != nil {
		return nil, err
	}
	similar := square(n)
	err := linalg.Blocks(loop, n, panelWidth, func(from, to int) {
		p := newPanel(own[from:to], len(points[0]))
		for k := from + 1; k < n; k++ {
			dots := p.dots(own[k])
			for i := from; i < min(to, k); i++ {
				similar[k][i] = min(0, 2*dots[i-from]-own[k].norm-own[i].norm)
				similar[i][k] = similar[k][i]
			}
		}
	})
	if err != nil {
		return nil, err
	}
	preference := median(similar)
	return similar, loop(n, func(i int) {
		similar[i][i] = preference
		// Exact ties make the messages oscillate, so they are broken far below the data's precision.
		rng := rand.New(rand.NewPCG(1, uint64(i)))
		for k := range n {
			similar[i][k] *= 1 + 1e-12*rng.Float64()
		}
	})
}

// median is over the whole of a symmetric matrix whose greatest values, zeros, lie on the diagonal.
func median(similar [][]float64) float64 {
	n := len(similar)
	below := make([]float64, 0, n*(n-1)/2+1)
	for i, row := range similar {
		below = append(below, row[:i]...)
	}
	below = append(below, 0)
	// Each value below the diagonal stands for two.
	return (nth(below, n*n/2/2) + nth(below, (n*n-1)/2/2)) / 2
}

// nth returns what would be x[rank] if x were sorted, and reorders x (Hoare's selection).
func nth(x []float64, rank int) float64 {
	for len(x) > 16 {
		pivot, i, j := x[rank], 0, len(x)-1
		for i <= j {
			for x[i] < pivot {
				i++
			}
			for x[j] > pivot {
				j--
			}
			if i <= j {
				x[i], x[j] = x[j], x[i]
				i, j = i+1, j-1
			}
		}
		switch {
		case rank <= j:
			x = x[:j+1]
		case rank >= i:
			x, rank = x[i:], rank-i
		default:
			return pivot
		}
	}
	slices.Sort(x)
	return x[rank]
}
