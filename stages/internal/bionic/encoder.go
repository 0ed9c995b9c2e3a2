package bionic

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/nn"
	"github.com/pollux/pollux/stages/internal/simd"
)

// blockRows is how many genes a core takes at a time.
var blockRows = 128

// A member is a gene, by its place in the batch and its own number in one network.
type member struct{ place, own int32 }

// An encoder looks its network's genes up in a table, applies one attention layer twice, and sums the two outputs.
type encoder struct {
	cpu   *linalg.CPU
	graph *network.Graph
	// own has the network's number for each of all genes, or -1.
	own []int32
	rng *rand.Rand

	// table has rows only for the network's genes, as no other would have a gradient.
	table, tableBias *nn.Parameter
	layer            *attention

	// members are the batch's genes that the network has, and out has a row for each of those that it speaks for.
	members, spoken []member
	out             linalg.Matrix
	// reached lists the spoken genes, then those one hop away, then two. rowOf is its inverse, while it is in use, and else -1.
	reached, rowOf []int32
	// hops are in the order of use: the first reads the table.
	hops [2]hop

	loss     float64
	residual linalg.Matrix
}

func newEncoder(rng *rand.Rand, cpu *linalg.CPU, net Network, genes int, s Settings) *encoder {
	n := len(net.Genes)
	e := &encoder{
		cpu: cpu, graph: net.Graph, own: slices.Repeat([]int32{-1}, genes), rowOf: slices.Repeat([]int32{-1}, n),
		table: uniform(rng, n, s.width(), kaiming(genes)), tableBias: uniform(rng, 1, s.width(), 1/math.Sqrt(float64(genes))), layer: newAttention(rng, cpu, s),
		// Room for all genes is what Embed needs, and it spares the steps from growing their matrices.
		out: linalg.New(n, s.width()), residual: linalg.New(min(n, s.Batch), s.Dim),
	}
	for own, gene := range net.Positions {
		e.own[gene] = int32(own)
	}
	for i := range e.hops {
		e.hops[i].in, e.hops[i].projected = linalg.New(n, s.width()), linalg.New(n, e.layer.operator.Rows)
	}
	return e
}

func uniform(rng *rand.Rand, rows, cols int, bound float64) *nn.Parameter {
	return &nn.Parameter{Matrix: linalg.Random(rng, rows, cols, float32(bound))}
}

func (e *encoder) parameters() []*nn.Parameter {
	return append(e.layer.parameters(), e.table, e.tableBias)
}

func (e *encoder) reach(gene int32) (row int32) {
	if e.rowOf[gene] < 0 {
		e.rowOf[gene], e.reached = int32(len(e.reached)), append(e.reached, gene)
	}
	return e.rowOf[gene]
}

// sample gives each gene reached so far a loop, and up to so many distinct neighbours.
func (e *encoder) sample(h *hop, most int) {
	h.starts, h.sources, h.weights = append(h.starts[:0], 0), h.sources[:0], h.weights[:0]
	for i, gene := range e.reached {
		h.sources, h.weights = append(h.sources, int32(i)), append(h.weights, 1)
		neighbours, weights := e.graph.Row(gene)
		// Floyd's algorithm, which has nothing to draw if all are wanted.
		for first, k := len(h.sources), max(0, len(neighbours)-most); k < len(neighbours); k++ {
			pick := k
			if len(neighbours) > most {
				if drawn := e.rng.IntN(k + 1); !slices.Contains(h.sources[first:], e.rowOf[neighbours[drawn]]) {
					pick = drawn
				}
			}
			h.sources, h.weights = append(h.sources, e.reach(neighbours[pick])), append(h.weights, weights[pick])
		}
		h.starts = append(h.starts, int32(len(h.sources)))
	}
	h.in = h.in.Reshape(len(e.reached), h.in.Cols)
}

func (e *encoder) forward(neighbours int) {
	e.reached = e.reached[:0]
	for _, gene := range e.spoken {
		e.reach(gene.own)
	}
	first, second := &e.hops[0], &e.hops[1]
	e.sample(second, neighbours)
	e.sample(first, neighbours)
	for _, gene := range e.reached {
		e.rowOf[gene] = -1
	}
	e.cpu.Blocks(len(e.reached), blockRows, func(from, to int) {
		for i := from; i < to; i++ {
			copy(first.in.Row(i), e.table.Row(int(e.reached[i])))
			simd.Axpy(first.in.Row(i), e.tableBias.Data, 1)
		}
	})
	e.out = e.out.Reshape(len(e.spoken), e.out.Cols)
	e.layer.prepare()
	e.layer.forward(first, second.in)
	e.layer.forward(second, e.out)
	simd.Axpy(e.out.Data, second.in.Data, 1)
}

// backward takes a step, once out holds its own gradient.
func (e *encoder) backward(adam *nn.Adam) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	first, second := &e.hops[0], &e.hops[1]
	w.byOperator = w.byOperator.Reshape(e.layer.operator.Rows, e.layer.operator.Cols)
	clear(w.byOperator.Data)
	e.layer.backward(second, e.out, w.byOperator)
	simd.Axpy(second.in.Data[:len(e.out.Data)], e.out.Data, 1)
	e.layer.backward(first, second.in, w.byOperator)
	e.layer.update(adam, w, sumRows(e.out, second.in))
	adam.Update(e.tableBias, 0, sumRows(first.in))

	// Momentum moves the rows that were not reached, too.
	for i, gene := range e.reached {
		e.rowOf[gene] = int32(i)
	}
	zeros := linalg.New(1, e.table.Cols)
	e.cpu.Blocks(e.table.Rows, blockRows, func(from, to int) {
		for gene := from; gene < to; gene++ {
			gradient := zeros
			if i := int(e.rowOf[gene]); i >= 0 {
				gradient, e.rowOf[gene] = first.in.RowRange(i, i+1), -1
			}
			adam.Update(e.table, gene, gradient)
		}
	})
}

func sumRows(matrices ...linalg.Matrix) linalg.Matrix {
	sum := linalg.New(1, matrices[0].Cols)
	for _, m := range matrices {
		for i := range m.Rows {
			simd.Axpy(sum.Row(0), m.Row(i), 1)
		}
	}
	return sum
}
