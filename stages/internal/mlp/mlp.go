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

// Bytes is the memory that Train needs.
func (s Settings) Bytes(features, labels int) (total int64) {
	sizes := slices.Concat([]int{features}, s.Hidden, []int{labels})
	for i, units := range sizes[1:] {
		total += 4 * int64(sizes[i]+3*simd.Lanes) * int64(5*units+3*s.Batch+nn.ChunkRows)
	}
	return total
}

// A Model is a trained perceptron.
type Model struct {
	// Epochs is how many were run. The weights are those after BestEpoch.
	Epochs, BestEpoch int

	data     Data
	settings Settings
	layers   []*nn.Dense
	adam     *nn.Adam
	team     *nn.Team      // of one core, as folds run side by side
	features linalg.Matrix // of the batch
	pending  [][]int32     // for each sample in the batch, its labels beyond the current chunk
}

func newModel(rng *rand.Rand, data Data, settings Settings) *Model {
	m := &Model{data: data, settings: settings, team: nn.NewTeam(linalg.Serial), features: linalg.New(settings.Batch, data.Features.Cols)}
	sizes := slices.Concat([]int{data.Features.Cols}, settings.Hidden, []int{data.Labels})
	var weights []*nn.Parameter
	for i, units := range sizes[1:] {
		bound := 1 / math.Sqrt(float64(sizes[i]))
		m.layers = append(m.layers, nn.NewDense(rng, nn.Shape{Inputs: sizes[i], Units: units, Bias: true, Shards: 1}, bound, bound))
		weights = append(weights, m.layers[i].Weights)
	}
	m.adam = nn.NewAdam(settings.Rate, weights...)
	m.adam.Scale = float64(settings.Batch * data.Labels) // the loss is a mean over so many values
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
				best[i] = append(best[i][:0], l.Weights.Data...)
			}
		}
		if err := watch(m); err != nil {
			return nil, err
		}
	}
	for i, l := range m.layers {
		copy(l.Weights.Data, best[i])
	}
	return m, nil
}

// load runs a batch through the hidden layers, and returns the last layer.
// Columns beyond a short batch keep earlier samples, which callers ignore.
func (m *Model) load(batch []int) *nn.Dense {
	m.pending = m.pending[:0]
	for column, sample := range batch {
		copy(m.features.Row(column), m.data.Features.Row(sample))
		m.pending = append(m.pending, m.data.LabelsOf[sample])
	}
	l := m.layers[0]
	l.Input(m.settings.Batch).CopyFrom(m.features.T())
	for _, next := range m.layers[1:] {
		out := next.Input(m.settings.Batch)
		l.Forward(m.team, out)
		keepWherePositive(out, out)
		l = next
	}
	return l
}

func values(m linalg.Matrix) []float32 { return m.Data[:m.Rows*m.RowStep] }

// keepWherePositive zeroes m where test is not above 0, without a branch to mispredict.
func keepWherePositive(m, test linalg.Matrix) {
	kept := values(m)
	for i, v := range values(test)[:len(kept)] {
		bits := int32(math.Float32bits(v))
		kept[i] = math.Float32frombits(math.Float32bits(kept[i]) & uint32((-bits&^bits)>>31))
	}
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
	m.adam.Begin()
	_, gradient := m.load(batch).Fit(m.team, m.adam, len(m.layers) > 1, func(out linalg.Matrix, from int) float64 {
		simd.Sigmoid(values(out))
		m.positives(from+out.Rows, func(label, column int) { out.Row(label - from)[column]-- })
		if len(batch) < out.Cols {
			out.ColRange(len(batch), out.Cols).Clear()
			simd.Axpy(values(out), values(out), float32(out.Cols)/float32(len(batch))-1)
		}
		return 0 // only the validation loss is of use
	})
	for i := len(m.layers) - 2; i >= 0; i-- {
		keepWherePositive(gradient, m.layers[i+1].Input(m.settings.Batch))
		gradient = m.layers[i].Backward(m.team, m.adam, i > 0, gradient)
	}
}

// loss is the mean of log(1 + eᶻ) − yz.
func (m *Model) loss(samples []int) (total float64) {
	for batch := range slices.Chunk(samples, m.settings.Batch) {
		total += m.load(batch).Score(m.team, func(out linalg.Matrix, from int) (sum float64) {
			m.positives(from+out.Rows, func(label, column int) { sum -= float64(min(out.At(label-from, column), simd.ExpLimit)) })
			simd.Exp(values(out))
			if len(batch) < out.RowStep {
				out.ColRange(len(batch), out.RowStep).Clear()
			}
			return sum + float64(simd.Log1p(values(out)))
		})
	}
	return total / float64(len(samples)*m.data.Labels)
}

// Logits returns a row for each label and a column for each of the samples.
func (m *Model) Logits(samples []int) linalg.Matrix {
	all, part, done := linalg.New(m.data.Labels, len(samples)), linalg.New(m.data.Labels, m.settings.Batch), 0
	for batch := range slices.Chunk(samples, m.settings.Batch) {
		m.load(batch).Forward(m.team, part)
		all.ColRange(done, done+len(batch)).CopyFrom(part.ColRange(0, len(batch)))
		done += len(batch)
	}
	return all
}
