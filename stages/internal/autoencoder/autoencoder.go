// Package autoencoder is the structure-preserving autoencoder of Li et al. 2023, and
// ETNA, which aligns two of them.
package autoencoder

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/nn"
	"github.com/pollux/pollux/stages/internal/random"
)

// Settings are the hyperparameters.
type Settings struct {
	Hidden, Dim, Batch int
	Rate               float64
	Seed               int
}

// Bytes is the memory of a Model of so many genes, with its profiles.
func (s Settings) Bytes(genes int) int64 {
	n, hidden, batch := int64(genes), int64(s.Hidden), int64(min(s.Batch, genes))
	shards := min(nn.MaxShards, n/nn.ChunkRows+1)
	return 4 * (n*(n+batch+int64(s.Dim)) + 6*hidden*(n+int64(s.Dim)) + 4*shards*hidden*(batch+nn.ChunkRows))
}

// Seconds is about the time of an epoch on one core.
func (s Settings) Seconds(genes int) float64 {
	weights := float64(s.Hidden) * float64(genes+s.Dim)
	return float64(genes) * weights * (10/170e9 + 48/30e9/float64(min(s.Batch, genes)))
}

// A Model has layers of n, Hidden, Dim, Hidden and n units, for n genes.
type Model struct {
	settings Settings
	cpu      *linalg.CPU
	graph    *network.Graph
	profiles linalg.Matrix

	input                *nn.Wide
	narrow, widen, final *nn.Dense
	norms                [3]*nn.Norm
	adam                 *nn.Adam

	// These are of the current batch: its profiles in rows, and its codes in columns.
	batch, codes linalg.Matrix
	proximity    proximity
}

// New returns an untrained model of a graph whose weights are at most 1. profiles
// has a row and a column for each gene, and New scales its rows to unit length.
func New(cpu *linalg.CPU, graph *network.Graph, profiles linalg.Matrix, s Settings) *Model {
	n := len(graph.Genes)
	m := &Model{settings: s, cpu: cpu, graph: graph, profiles: profiles, proximity: newProximity(n)}
	cpu.Blocks(n, 64, func(from, to int) {
		for gene := from; gene < to; gene++ {
			normalise(profiles.Row(gene))
		}
	})
	// Each layer has its own stream, so two species start with the same inner layers, as in the authors' program.
	stream := func(layer int) *rand.Rand { return random.Stream(s.Seed, "autoencoder weights", layer) }
	dense := func(layer, inputs, units int, bias bool) *nn.Dense {
		l := nn.NewDense(cpu, stream(layer), nn.Shape{Inputs: inputs, Units: units, Bias: bias, Shards: nn.MaxShards}, xavier(inputs, units), 0)
		l.Weights.Penalise(inputs)
		return l
	}
	m.input = nn.NewWide(cpu, stream(0), n, s.Hidden, xavier(n, s.Hidden))
	m.input.Weights.Penalise(s.Hidden)
	// A bias before a norm would cancel.
	m.narrow, m.widen, m.final = dense(1, s.Hidden, s.Dim, false), dense(2, s.Dim, s.Hidden, false), dense(3, s.Hidden, n, true)
	for i, units := range []int{s.Hidden, s.Dim, s.Hidden} {
		m.norms[i] = nn.NewNorm(cpu, units)
		m.norms[i].Scale.Penalise(units)
	}
	m.adam = nn.NewAdam(s.Rate, slices.Concat(m.encoder(), m.decoder())...)
	m.adam.Penalty = 1
	return m
}

func xavier(inputs, units int) float64 { return math.Sqrt(6 / float64(inputs+units)) }

// normalise scales x to unit length, unless it is all but zero, and returns the divisor.
func normalise(x []float32) float32 {
	length := max(float32(math.Sqrt(float64(linalg.Dot(x, x)))), 1e-8)
	inverse := 1 / length
	for i := range x {
		x[i] *= inverse
	}
	return length
}

func (m *Model) encoder() []*nn.Parameter {
	return []*nn.Parameter{m.input.Weights, m.norms[0].Scale, m.norms[0].Shift, m.narrow.Weights, m.norms[1].Scale, m.norms[1].Shift}
}

func (m *Model) decoder() []*nn.Parameter {
	return []*nn.Parameter{m.widen.Weights, m.norms[2].Scale, m.norms[2].Shift, m.final.Weights}
}

// Genes is how many the graph has.
func (m *Model) Genes() int { return m.profiles.Rows }

// State returns all that training changes.
func (m *Model) State() nn.State {
	return slices.Concat(m.adam.State(), m.norms[0].State(), m.norms[1].State(), m.norms[2].State())
}

// Pass is an epoch of training.
func (m *Model) Pass() nn.Pass {
	return batches(m.settings, "autoencoder batches", m.Genes(), m.step)
}

// batches deals so many samples into whole batches, and drops the rest.
func batches(s Settings, purpose string, samples int, step func(batch []int) float64) nn.Pass {
	size := min(s.Batch, samples)
	return nn.Pass{Steps: samples / size, Run: func(epoch int) iter.Seq[float64] {
		return func(yield func(float64) bool) {
			for batch := range slices.Chunk(random.Stream(s.Seed, purpose, epoch).Perm(samples), size) {
				if len(batch) < size || !yield(step(batch)) {
					return
				}
			}
		}
	}}
}

func (m *Model) step(genes []int) float64 {
	penalty := m.adam.Begin()
	m.load(genes)
	codes := m.encode(m.batch, true)
	loss, gradient := m.reconstruct(m.adam, codes, slices.Repeat([]float32{1 / float32(len(genes))}, len(genes)))
	loss += m.proximity.add(gradient, codes, m.graph, genes)
	m.learnEncoder(m.adam, gradient)
	return loss + penalty
}

func (m *Model) load(genes []int) {
	m.batch = m.batch.Reshape(len(genes), m.profiles.Cols)
	m.cpu.Blocks(len(genes), 8, func(from, to int) {
		for i := from; i < to; i++ {
			copy(m.batch.Row(i), m.profiles.Row(genes[i]))
		}
	})
}

func (m *Model) encode(profiles linalg.Matrix, training bool) linalg.Matrix {
	m.norms[0].Forward(m.narrow.Input(profiles.Rows), m.input.Forward(profiles), training)
	m.codes = m.codes.Reshape(m.settings.Dim, profiles.Rows)
	m.narrow.Forward(m.codes)
	m.norms[1].Forward(m.codes, m.codes, training)
	return m.codes
}

// reconstruct decodes the codes, and has adam bring the result nearer to the loaded batch.
// It returns the loss, in which each sample has its weight, and the codes' gradient.
func (m *Model) reconstruct(adam *nn.Adam, codes linalg.Matrix, weights []float32) (float64, linalg.Matrix) {
	m.widen.Input(codes.Cols).CopyFrom(codes)
	hidden := m.final.Input(codes.Cols)
	m.widen.Forward(hidden)
	m.norms[2].Forward(hidden, hidden, true)
	loss, gradient := m.final.Fit(adam, true, crossEntropy(m.batch, weights))
	m.norms[2].Backward(adam, gradient)
	return loss, m.widen.Backward(adam, true, gradient)
}

func (m *Model) learnEncoder(adam *nn.Adam, gradient linalg.Matrix) {
	m.norms[1].Backward(adam, gradient)
	gradient = m.narrow.Backward(adam, true, gradient)
	m.norms[0].Backward(adam, gradient)
	m.input.Backward(adam, gradient)
}

// Embed sets each row of dst to its gene's code.
func (m *Model) Embed(dst linalg.Matrix) {
	for from := 0; from < dst.Rows; from += m.settings.Batch {
		to := min(dst.Rows, from+m.settings.Batch)
		dst.RowRange(from, to).CopyFrom(m.encode(m.profiles.RowRange(from, to), false).T())
	}
}
