package simd

// In grouped Pairs, GroupXs rows of X are each paired with the same GroupYs rows of Y,
// which takes far fewer loads and stores than single pairs do.
const (
	GroupXs = 2
	GroupYs = 5
)

// Pairs picks rows from two matrices. The rows are trusted to exist.
type Pairs struct {
	// X and Y have rows of Width values, a multiple of Lanes.
	X, Y  []float32
	Width int
	// Xs[k] goes with Ys[k], unless they are Grouped. A group's pairs go by x, then by y.
	Xs, Ys  []int32
	Grouped bool
}

type pairsFunc func(values, x, y []float32, xs, ys []int32, width int)

// pairKernels has a kernel for single pairs, and one for groups.
type pairKernels struct{ single, grouped pairsFunc }

// Len is the number of pairs.
func (p *Pairs) Len() int {
	if p.Grouped {
		return len(p.Xs) / GroupXs * GroupXs * GroupYs
	}
	return len(p.Xs)
}

// Dots sets each of dots to the product of a pair's rows.
func (p *Pairs) Dots(dots []float32) { p.run(active.dots, dots) }

// Attract takes the pairs, or groups, in turn, and adds a pair's step times each of its rows to the other.
func (p *Pairs) Attract(steps []float32) { p.run(active.attract, steps) }

func (p *Pairs) run(kernels pairKernels, values []float32) {
	switch n := p.Len(); {
	case n == 0:
	case p.Grouped:
		kernels.grouped(values[:n], p.X, p.Y, p.Xs, p.Ys[:n/GroupXs], p.Width)
	default:
		kernels.single(values[:n], p.X, p.Y, p.Xs, p.Ys[:n], p.Width)
	}
}

// plainPairs makes kernels of a function of one group.
func plainPairs(each func(values []float32, x, y [][]float32)) pairKernels {
	kernel := func(xCount, yCount int) pairsFunc {
		return func(values, x, y []float32, xs, ys []int32, width int) {
			pick := func(rows [][]float32, matrix []float32, index []int32) {
				for k := range rows {
					rows[k] = matrix[int(index[k])*width:][:width]
				}
			}
			as, bs := make([][]float32, xCount), make([][]float32, yCount)
			for g := range len(values) / (xCount * yCount) {
				pick(as, x, xs[g*xCount:])
				pick(bs, y, ys[g*yCount:])
				each(values[g*xCount*yCount:], as, bs)
			}
		}
	}
	return pairKernels{kernel(1, 1), kernel(GroupXs, GroupYs)}
}

func dotsPlain(dots []float32, x, y [][]float32) {
	for i, a := range x {
		for j, b := range y {
			var sum float32
			for k, v := range b[:len(a)] {
				sum += a[k] * v
			}
			dots[i*len(y)+j] = sum
		}
	}
}

func attractPlain(steps []float32, x, y [][]float32) {
	for k := range x[0] {
		var moves [GroupXs]float32
		for j, b := range y {
			old := b[k]
			for i, a := range x {
				moves[i] += steps[i*len(y)+j] * old
				b[k] += steps[i*len(y)+j] * a[k]
			}
		}
		for i, a := range x {
			a[k] += moves[i]
		}
	}
}
