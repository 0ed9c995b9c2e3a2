// Package mlp is a multi-label perceptron: ReLU layers, sigmoid outputs, binary
// cross-entropy, Adam and early stopping, all as PyTorch defines them.
package mlp

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/nn"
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

// Weights counts the model's.
func (s Settings) Weights(features, labels int) (total int) {
	for _, units := range append(slices.Clone(s.Hidden), labels) {
		total, features = total+(features+1)*units, units
	}
	return total
}

// Bytes is the memory that Train needs.
func (s Settings) Bytes(features, labels int) (total int64) {
	sizes := slices.Concat([]int{features}, s.Hidden, []int{labels})
	for i, units := range sizes[1:] {
		total += 4 * int64(sizes[i]+3*simd.Lanes) * int64(5*units+3*s.Batch+nn.ChunkRows)
	}
	return total
}

// WideBytes is the memory that Train and Logits need on a wide device.
func (s Settings) WideBytes(features, labels, samples, tested int) int64 {
	sizes, total := slices.Concat([]int{features}, s.Hidden, []int{labels}), samples*linalg.RowStep(features)+labels*linalg.RowStep(tested)
	for i, units := range sizes[1:] {
		total += 5*units*(sizes[i]+3*simd.Lanes) + 2*(units+sizes[i]+simd.Lanes)*linalg.RowStep(s.Batch)
	}
	return 4 * int64(total)
}

// A Model is a trained perceptron.
type Model struct {
	// Epochs is how many were run. The weights are those after BestEpoch.
	Epochs, BestEpoch int

	data     Data
	settings Settings
	layers   []*nn.Dense
	adam     *nn.Adam
	dev      linalg.Device
	features linalg.Matrix // on the device, a column for each sample
	rows     []int32       // all of the features'
	// These are of the batch. pending has each sample's labels beyond the current chunk.
	picks   []linalg.Pick
	pending [][]int32
	entries []linalg.Entry
}

func newModel(dev linalg.Device, rng *rand.Rand, data Data, settings Settings) *Model {
	m := &Model{data: data, settings: settings, dev: dev, features: dev.Put(data.Features).T(), rows: linalg.Span(data.Features.Cols)}
	sizes := slices.Concat([]int{data.Features.Cols}, settings.Hidden, []int{data.Labels})
	var weights []*nn.Parameter
	for i, units := range sizes[1:] {
		bound := 1 / math.Sqrt(float64(sizes[i]))
		m.layers = append(m.layers, nn.NewDense(dev, rng, nn.Shape{Inputs: sizes[i], Units: units, Bias: true, Shards: 1}, bound, bound))
		weights = append(weights, m.layers[i].Weights)
	}
	m.adam = nn.NewAdam(settings.Rate, weights...)
	m.adam.Scale = float64(settings.Batch * data.Labels) // the loss is a mean over so many values
	return m
}

// Train fits a model to the samples in train and keeps the weights that do best on
// those in valid. After each epoch it calls watch, whose error stops it.
func Train(dev linalg.Device, rng *rand.Rand, data Data, train, valid []int, settings Settings, watch func(*Model) error) (*Model, error) {
	m, order := newModel(dev, rng, data, settings), slices.Clone(train)
	best, bestLoss := make([]linalg.Matrix, len(m.layers)), math.Inf(1)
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
				best[i] = linalg.Resize(dev, best[i], l.Weights.Rows, l.Weights.Cols)
				dev.Copy(best[i], l.Weights.Matrix)
			}
		}
		if err := watch(m); err != nil {
			return nil, err
		}
	}
	for i, l := range m.layers {
		dev.Copy(l.Weights.Matrix, best[i])
	}
	return m, nil
}

// load runs a batch through the hidden layers, and returns the last layer. Callers ignore the columns beyond a short batch.
func (m *Model) load(batch []int) *nn.Dense {
	m.picks, m.pending = m.picks[:0], m.pending[:0]
	for column, sample := range batch {
		m.picks, m.pending = append(m.picks, linalg.Pick{From: int32(sample), To: int32(column)}), append(m.pending, m.data.LabelsOf[sample])
	}
	l := m.layers[0]
	m.dev.Clear(l.Input(m.settings.Batch))
	m.dev.AddPicked(l.Input(m.settings.Batch), m.features, m.rows, m.picks, 1)
	for _, next := range m.layers[1:] {
		out := next.Input(m.settings.Batch)
		l.Forward(out)
		m.dev.KeepWherePositive(out, out)
		l = next
	}
	return l
}

// positives returns −1 for each of the batch's true labels in the next chunk.
func (m *Model) positives(from, labels int) []linalg.Entry {
	m.entries = m.entries[:0]
	for column, rest := range m.pending {
		for ; len(rest) > 0 && int(rest[0]) < from+labels; rest = rest[1:] {
			m.entries = append(m.entries, linalg.Entry{Row: rest[0] - int32(from), Col: int32(column), Value: -1})
		}
		m.pending[column] = rest
	}
	return m.entries
}

func (m *Model) step(batch []int) {
	m.adam.Begin()
	_, gradient := m.load(batch).Fit(m.adam, len(m.layers) > 1, func(out linalg.Matrix, from int) float64 {
		m.dev.Sigmoid(out)
		m.dev.AddAt(out, m.positives(from, out.Rows))
		if len(batch) < out.Cols {
			m.dev.Clear(out.ColRange(len(batch), out.Cols))
			m.dev.AddScaled(out, out, float32(out.Cols)/float32(len(batch))-1)
		}
		return 0 // only the validation loss is of use
	})
	for i := len(m.layers) - 2; i >= 0; i-- {
		m.dev.KeepWherePositive(gradient, m.layers[i+1].Input(m.settings.Batch))
		gradient = m.layers[i].Backward(m.adam, i > 0, gradient)
	}
}

// loss is the mean cross-entropy.
func (m *Model) loss(samples []int) (total float64) {
	for batch := range slices.Chunk(samples, m.settings.Batch) {
		total += m.load(batch).Score(func(out linalg.Matrix, from int) float64 {
			return m.dev.CrossEntropy(out, len(batch), m.positives(from, out.Rows))
		})
	}
	return total / float64(len(samples)*m.data.Labels)
}

// Logits returns, on the host, a row for each label and a column for each of the samples.
func (m *Model) Logits(samples []int) linalg.Matrix {
	all, part, done := m.dev.New(m.data.Labels, len(samples)), m.dev.New(m.data.Labels, m.settings.Batch), 0
	defer m.dev.Free(all, part)
	for batch := range slices.Chunk(samples, m.settings.Batch) {
		m.load(batch).Forward(part)
		m.dev.Copy(all.ColRange(done, done+len(batch)), part.ColRange(0, len(batch)))
		done += len(batch)
	}
	return m.dev.Get(all)
}
