package geometry

import (
	"cmp"
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
)

// A link leads to another row. Its value is first a squared distance, and then an affinity.
type link struct {
	to    int32
	value float32
}

// nearest returns each row's k nearest others, the nearest first.
func nearest(loop linalg.Loop, m linalg.Matrix, k int) ([][]link, error) {
	const height, width = 240, 1536 // of a block of products, which stays in cache
	x, _ := m.Centred()
	norms, links := make([]float32, m.Rows), make([][]link, m.Rows)
	for i := range norms {
		for _, v := range x.Row(i) {
			norms[i] += v * v
		}
	}
	return links, linalg.Blocks(loop, x.Rows, height, func(from, to int) {
		var dots linalg.Matrix
		bounds := slices.Repeat([]float32{float32(math.Inf(1))}, to-from)
		for start := 0; start < x.Rows; start += width {
			end := min(x.Rows, start+width)
			dots = dots.Reshape(to-from, end-start)
			linalg.Mul(dots, x.RowRange(from, to), x.RowRange(start, end).T())
			for i := from; i < to; i++ {
				kept, bound, others := links[i], bounds[i-from], norms[start:end]
				for j, dot := range dots.Row(i - from) {
					if d := norms[i] + others[j] - 2*dot; d < bound && start+j != i {
						at, _ := slices.BinarySearchFunc(kept, d, func(l link, d float32) int { return cmp.Or(cmp.Compare(l.value, d), -1) })
						kept = slices.Insert(kept, at, link{int32(start + j), d})
						if len(kept) >= k {
							kept, bound = kept[:k], kept[k-1].value
						}
					}
				}
				links[i], bounds[i-from] = kept, bound
			}
		}
	})
}

// calibrate turns sorted squared distances into Gaussian weights that add up to 1, with the given perplexity.
func calibrate(links []link, perplexity float64) {
	if len(links) == 0 {
		return
	}
	first, span := float64(links[0].value), cmp.Or(float64(links[len(links)-1].value-links[0].value), 1)
	weights, total := make([]float64, len(links)), 0.0
	low, high := -10.0, 30.0 // bounds on the logarithm of the precision
	for range 20 {
		precision, moment := math.Exp((low+high)/2)/span, 0.0
		total = 0
		for j, l := range links {
			exponent := precision * (float64(l.value) - first)
			weights[j] = math.Exp(-exponent)
			total, moment = total+weights[j], moment+weights[j]*exponent
		}
		if entropy := math.Log(total) + moment/total; entropy > math.Log(perplexity) {
			low = (low + high) / 2
		} else {
			high = (low + high) / 2
		}
	}
	for j := range links {
		links[j].value = float32(weights[j] / total)
	}
}

// affinities returns t-SNE's symmetric P, which adds up to 1, as each row's links.
func affinities(loop linalg.Loop, m linalg.Matrix, perplexity float64) ([][]link, error) {
	own, err := nearest(loop, m, min(m.Rows-1, int(3*perplexity)))
	if err == nil {
		err = loop(m.Rows, func(i int) { calibrate(own[i], perplexity) })
	}
	if err != nil {
		return nil, err
	}
	both := make([][]link, m.Rows)
	for i, links := range own {
		for _, l := range links {
			value := l.value / float32(2*m.Rows)
			both[i], both[l.to] = append(both[i], link{l.to, value}), append(both[l.to], link{int32(i), value})
		}
	}
	return both, loop(m.Rows, func(i int) {
		slices.SortFunc(both[i], func(a, b link) int { return int(a.to - b.to) })
		merged := both[i][:0]
		for _, l := range both[i] {
			if last := len(merged) - 1; last >= 0 && merged[last].to == l.to {
				merged[last].value += l.value
			} else {
				merged = append(merged, l)
			}
		}
		both[i] = merged
	})
}
