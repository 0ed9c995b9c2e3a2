package bionic

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/nn"
	"github.com/pollux/pollux/stages/internal/simd"
)

// The two ends of an edge, each of which has its own weights.
const source, target = 0, 1

// An attention layer gives gene i, in each head, the mean of its neighbours' messages W′hⱼ,
// weighted by wᵢⱼ·exp(LeakyReLU(a·Whᵢ + a′·W′hⱼ)), plus a bias.
type attention struct {
	cpu             *linalg.CPU
	heads, headSize int
	// weights are W′ and W, with a row for each unit, and vectors are a′ and a, with the heads side by side.
	weights, vectors [2]*nn.Parameter
	bias             *nn.Parameter
	// operator is W′, then a′·W′ and a·W for each head. One product with it gives the messages
	// and both halves of the scores, and Wh is never formed.
	operator linalg.Matrix
}

// A hop is one use of the layer. Its targets are the first of its inputs.
type hop struct {
	// Target i's edges run from starts[i] up to starts[i+1], and come from rows of in.
	starts, sources []int32
	weights         []float32
	// projected is in times the operator. backward replaces both with their gradients.
	in, projected linalg.Matrix
	// shares has each edge's attention in each head, and gains LeakyReLU's derivative there.
	shares, gains []float32
}

func (s Settings) operatorRows() int { return linalg.RoundUp(s.width()+2*s.Heads, simd.Lanes) }

func newAttention(rng *rand.Rand, cpu *linalg.CPU, s Settings) *attention {
	width := s.width()
	l := &attention{cpu: cpu, heads: s.Heads, headSize: s.HeadSize, bias: row(width), operator: linalg.New(s.operatorRows(), width)}
	l.weights = [2]*nn.Parameter{{Matrix: l.operator.RowRange(0, width)}, {Matrix: linalg.New(width, width)}}
	for end, weights := range l.weights {
		for unit := range width {
			nn.Randomise(rng, weights.Row(unit), kaiming(width))
		}
		l.vectors[end] = uniform(rng, 1, width, math.Sqrt(6/float64(s.Heads+s.HeadSize)))
	}
	return l
}

func (l *attention) parameters() []*nn.Parameter {
	return []*nn.Parameter{l.weights[source], l.weights[target], l.vectors[source], l.vectors[target], l.bias}
}

// scoreAt is the operator's row for one end's half of a head's score.
func (l *attention) scoreAt(end, head int) int { return l.heads*(l.headSize+end) + head }

func (l *attention) part(row []float32, head int) []float32 {
	return row[head*l.headSize:][:l.headSize]
}

// prepare brings the operator up to date.
func (l *attention) prepare() {
	l.operator.RowRange(l.scoreAt(source, 0), l.operator.Rows).Clear()
	for end, weights := range l.weights {
		for unit, a := range l.vectors[end].Row(0) {
			simd.Axpy(l.operator.Row(l.scoreAt(end, unit/l.headSize)), weights.Row(unit), a)
		}
	}
}

func (l *attention) forward(h *hop, out linalg.Matrix) {
	h.projected = h.projected.Reshape(h.in.Rows, l.operator.Rows)
	l.cpu.Mul(h.projected, h.in, l.operator.T())
	size := len(h.sources) * l.heads
	h.shares, h.gains = slices.Grow(h.shares[:0], size)[:size], slices.Grow(h.gains[:0], size)[:size]
	l.cpu.Blocks(out.Rows, blockRows, func(from, to int) {
		l.share(h, from, to)
		for i := from; i < to; i++ {
			sum := out.Row(i)
			copy(sum, l.bias.Data)
			for edge := int(h.starts[i]); edge < int(h.starts[i+1]); edge++ {
				message := h.projected.Row(int(h.sources[edge]))
				for head, share := range l.ofEdge(h.shares, edge) {
					simd.Axpy(l.part(sum, head), l.part(message, head), share)
				}
			}
		}
	})
}

func (l *attention) ofEdge(values []float32, edge int) []float32 {
	return values[edge*l.heads:][:l.heads]
}

func (l *attention) scores(h *hop, row, end int) []float32 {
	return h.projected.Row(row)[l.scoreAt(end, 0):][:l.heads]
}

// share finds the attention on some targets' edges.
func (l *attention) share(h *hop, from, to int) {
	byHead := make([]float32, l.heads)
	for i := from; i < to; i++ {
		own, first, end := l.scores(h, i, target), int(h.starts[i]), int(h.starts[i+1])
		for edge := first; edge < end; edge++ {
			shares, gains := l.ofEdge(h.shares, edge), l.ofEdge(h.gains, edge)
			for head, theirs := range l.scores(h, int(h.sources[edge]), source) {
				gains[head] = nn.LeakyGain(own[head] + theirs)
				shares[head] = gains[head] * (own[head] + theirs)
				if edge == first || shares[head] > byHead[head] {
					byHead[head] = shares[head]
				}
			}
		}
		for edge := first; edge < end; edge++ {
			shares := l.ofEdge(h.shares, edge)
			for head, largest := range byHead {
				shares[head] -= largest
			}
		}
	}
	simd.Exp(h.shares[int(h.starts[from])*l.heads : int(h.starts[to])*l.heads])
	for i := from; i < to; i++ {
		first, end := int(h.starts[i]), int(h.starts[i+1])
		clear(byHead)
		for edge := first; edge < end; edge++ {
			for head, power := range l.ofEdge(h.shares, edge) {
				byHead[head] += h.weights[edge] * power
			}
		}
		for edge := first; edge < end; edge++ {
			shares := l.ofEdge(h.shares, edge)
			for head, total := range byHead {
				shares[head] *= h.weights[edge] / total
			}
		}
	}
}

// backward replaces the hop's input with its gradient, and adds to the operator's.
func (l *attention) backward(h *hop, byOut, byOperator linalg.Matrix) {
	l.cpu.Blocks(byOut.Rows, blockRows, func(from, to int) { l.scoreGradients(h, byOut, from, to) })
	// Any edge may add to any row, so cores divide the rows and each passes over all edges.
	l.cpu.Blocks(h.in.Rows, 8*blockRows, func(from, to int) {
		h.projected.RowRange(from, to).Clear()
		for i := range byOut.Rows {
			for edge := int(h.starts[i]); edge < int(h.starts[i+1]); edge++ {
				if from <= i && i < to {
					simd.Axpy(l.scores(h, i, target), l.ofEdge(h.gains, edge), 1)
				}
				if j := int(h.sources[edge]); from <= j && j < to {
					simd.Axpy(l.scores(h, j, source), l.ofEdge(h.gains, edge), 1)
					byMessage, bySum := h.projected.Row(j), byOut.Row(i)
					for head, share := range l.ofEdge(h.shares, edge) {
						simd.Axpy(l.part(byMessage, head), l.part(bySum, head), share)
					}
				}
			}
		}
	})
	l.cpu.MulAdd(byOperator, h.projected.T(), h.in, 1)
	l.cpu.Mul(h.in, h.projected, l.operator)
}

// scoreGradients replaces the gains of some targets' edges with the gradients of their scores.
func (l *attention) scoreGradients(h *hop, byOut linalg.Matrix, from, to int) {
	var byShare []float32
	means := make([]float32, l.heads)
	for i := from; i < to; i++ {
		first, end, bySum := int(h.starts[i]), int(h.starts[i+1]), byOut.Row(i)
		byShare = byShare[:0]
		clear(means)
		for edge := first; edge < end; edge++ {
			message := h.projected.Row(int(h.sources[edge]))
			for head, share := range l.ofEdge(h.shares, edge) {
				dot := linalg.Dot(l.part(bySum, head), l.part(message, head))
				byShare, means[head] = append(byShare, dot), means[head]+share*dot
			}
		}
		for edge := first; edge < end; edge++ {
			gains, dots := l.ofEdge(h.gains, edge), l.ofEdge(byShare, edge-first)
			for head, share := range l.ofEdge(h.shares, edge) {
				gains[head] *= share * (dots[head] - means[head])
			}
		}
	}
}

// update takes a step, from the gradients of the operator and the bias.
func (l *attention) update(adam *nn.Adam, w *workspace, byBias linalg.Matrix) {
	width := l.operator.Cols
	w.byWeights = w.byWeights.Reshape(width, width)
	clear(w.byWeights.Data)
	for end, byWeights := range [2]linalg.Matrix{w.byOperator.RowRange(0, width), w.byWeights} {
		byVector := linalg.New(1, width)
		for unit, a := range l.vectors[end].Row(0) {
			byScore := w.byOperator.Row(l.scoreAt(end, unit/l.headSize))
			byVector.Data[unit] = linalg.Dot(l.weights[end].Row(unit), byScore)
			simd.Axpy(byWeights.Row(unit), byScore, a)
		}
		adam.Update(l.weights[end], 0, byWeights)
		adam.Update(l.vectors[end], 0, byVector)
	}
	adam.Update(l.bias, 0, byBias)
}
