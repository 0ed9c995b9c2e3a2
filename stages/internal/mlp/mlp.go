// Package mlp is a multi-label perceptron: ReLU layers, sigmoid outputs, binary
// cross-entropy, Adam and early stopping, all as PyTorch defines them.
package mlp

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// Data has a row of features and an ascending list of labels for each sample.
type Data struct {
	Features linalg.Matrix
	LabelsOf [][]int32
	Labels   int
}

// Settings are the hyperparameters. Training stops after Epochs, or sooner once
// Patience epochs have not improved the validation loss.
type Settings struct {
	Hidden   []int   `json:"hidden"`
	Batch    int     `json:"batch"`
	Patience int     `json:"patience"`
	Epochs   int     `json:"epochs"`
	Rate     float64 `json:"rate"`
}

// Bytes is the memory that Train needs.
func (s Settings) Bytes(features, labels int) (total int64) {
	sizes := slices.Concat([]int{features}, s.Hidden, []int{labels})
	for i, units := range sizes[1:] {
		total += 4 * int64(sizes[i]+3*simd.Lanes) * int64(5*units+3*s.Batch+chunkUnits)
	}
	return total
}

// A Model is a trained perceptron.
type Model struct {
	// Epochs is how many were run. The weights are those after BestEpoch.
	Epochs, BestEpoch int

	data     Data
	settings Settings
	layers   []*layer
	logits   linalg.Matrix // of one chunk of labels
	pending  [][]int32     // for each sample in the batch, its labels beyond that chunk
	steps    int
}

func newModel(rng *rand.Rand, data Data, settings Settings) *Model {
	m := &Model{data: data, settings: settings, logits: linalg.New(chunkUnits, settings.Batch)}
	sizes := slices.Concat([]int{data.Features.Cols}, settings.Hidden, []int{data.Labels})
	for i, units := range sizes[1:] {
		m.layers = append(m.layers, newLayer(rng, sizes[i], units, settings.Batch))
	}
	return m
}

// Train fits a model to the samples in train and keeps the weights that do best on
// those in valid. After each epoch it calls watch, whose error stops it.
func Train(rng *rand.Rand, data Data, train, valid []int, settings Settings, watch func(*Model) error) (*Model, error) {
	m, order := newModel(rng, data, settings), slices.Clone(train)
	best, bestLoss := make([][]float32, len(m.layers)), math.Inf(1)
	for m.Epochs < settings.Epochs && m.Epochs-m.BestEpoch < settings.Patience {
		rng.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		for batch := range slices.Chunk(order, settings.Batch) {
			m.step(batch)
		}
		m.Epochs++
		loss := m.loss(valid)
		if math.IsNaN(loss) || math.IsInf(loss, 0) {
			return nil, errors.New("training diverged; lower the learning rate")
		}
		if loss < bestLoss {
			bestLoss, m.BestEpoch = loss, m.Epochs
			for i, l := range m.layers {
				best[i] = append(best[i][:0], l.weights.Data...)
			}
		}
		if err := watch(m); err != nil {
			return nil, err
		}
	}
	for i, l := range m.layers {
		copy(l.weights.Data, best[i])
	}
	return m, nil
}

// load runs a batch through the hidden layers, and returns the last layer.
// Columns beyond a short batch keep earlier samples, which callers ignore.
func (m *Model) load(batch []int) *layer {
	l := m.layers[0]
	m.pending = m.pending[:0]
	for column, sample := range batch {
		copy(l.bySample.Row(column), m.data.Features.Row(sample))
		m.pending = append(m.pending, m.data.LabelsOf[sample])
	}
	l.in.RowRange(0, l.inputs).CopyFrom(l.bySample.ColRange(0, l.inputs).T())
	for _, next := range m.layers[1:] {
		l.forward(next.in.RowRange(0, l.units), 0)
		out := next.in.Data[:l.units*next.in.RowStep]
		for i, v := range out {
			out[i] = keepIfPositive(v, v)
		}
		l = next
	}
	return l
}

// positives visits the batch's true labels below to that it has not yet visited.
func (m *Model) positives(to int, visit func(label, column int)) {
	for column, labels := range m.pending {
		for ; len(labels) > 0 && int(labels[0]) < to; labels = labels[1:] {
			visit(int(labels[0]), column)
		}
		m.pending[column] = labels
	}
}

func (m *Model) step(batch []int) {
	// The loss is a mean over Batch·Labels values. Adam ignores a constant factor but
	// for its epsilon, so the factor goes there, and gradients stay far from denormal.
	m.steps++
	correction := math.Sqrt(1 - math.Pow(simd.AdamBeta2, float64(m.steps)))
	step := adamStep{
		rate:    float32(m.settings.Rate * correction / (1 - math.Pow(simd.AdamBeta1, float64(m.steps)))),
		epsilon: float32(1e-8 * correction * float64(m.settings.Batch*m.data.Labels)),
	}
	last := m.load(batch)
	last.learn(step, len(m.layers) > 1, func(from, to int) linalg.Matrix {
		out := m.logits.RowRange(0, to-from)
		last.forward(out, from)
		values := out.Data[:out.Rows*out.RowStep]
		simd.Sigmoid(values)
		m.positives(to, func(label, column int) { out.Row(label - from)[column]-- })
		if len(batch) < out.Cols {
			out.ColRange(len(batch), out.Cols).Clear()
			simd.Axpy(values, values, float32(out.Cols)/float32(len(batch))-1)
		}
		return out
	})
	for i := len(m.layers) - 2; i >= 0; i-- {
		m.layers[i].learn(step, i > 0, m.layers[i+1].inGradient.RowRange)
	}
}

// loss is the mean of log(1 + eᶻ) − yz.
func (m *Model) loss(samples []int) (total float64) {
	for batch := range slices.Chunk(samples, m.settings.Batch) {
		last := m.load(batch)
		for from := 0; from < last.units; from += chunkUnits {
			out := m.logits.RowRange(0, min(chunkUnits, last.units-from))
			last.forward(out, from)
			m.positives(from+out.Rows, func(label, column int) { total -= float64(min(out.At(label-from, column), simd.ExpLimit)) })
			values := out.Data[:out.Rows*out.RowStep]
			simd.Exp(values)
			if len(batch) < out.RowStep {
				out.ColRange(len(batch), out.RowStep).Clear()
			}
			total += float64(simd.Log1p(values))
		}
	}
	return total / float64(len(samples)*m.data.Labels)
}

// Logits returns a row for each label and a column for each of the samples.
func (m *Model) Logits(samples []int) linalg.Matrix {
	all, part, done := linalg.New(m.data.Labels, len(samples)), linalg.New(m.data.Labels, m.settings.Batch), 0
	for batch := range slices.Chunk(samples, m.settings.Batch) {
		m.load(batch).forward(part, 0)
		all.ColRange(done, done+len(batch)).CopyFrom(part.ColRange(0, len(batch)))
		done += len(batch)
	}
	return all
}
