// Package nn has the layers and the optimiser of every neural method, as PyTorch defines them.
//
// Activations have a row for each unit and a column for each sample, so that a usual batch is
// a tile or two wide and needs no packing. On a CPU a gradient is never stored whole: a layer makes
// it for a chunk of its weights, and Adam uses it at once, while both are in cache.
package nn

import (
	"math/rand/v2"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// A Shape describes a Dense layer.
type Shape struct {
	Inputs, Units int
	Bias          bool
	// Shards, up to MaxShards, is how many cores may share a step.
	Shards int
}

// A Dense layer is fully connected. All its matrices are on its device.
type Dense struct {
	Shape
	// Weights has a row for each unit: its inputs' weights, its bias, then zeros.
	Weights *Parameter

	dev linalg.Device
	// in ends with a row of ones for the bias, or of zeros without one.
	in       linalg.Matrix
	bySample panels
	shards   shards
}

// NewDense draws weights and biases uniformly from within their bounds.
func NewDense(dev linalg.Device, rng *rand.Rand, shape Shape, weightBound, biasBound float64) *Dense {
	weights := linalg.New(shape.Units, linalg.RoundUp(shape.Inputs+simd.TileRows, simd.Lanes))
	for unit := range shape.Units {
		Randomise(rng, weights.Row(unit)[:shape.Inputs], weightBound)
		if shape.Bias {
			Randomise(rng, weights.Row(unit)[shape.Inputs:][:1], biasBound)
		}
	}
	return &Dense{Shape: shape, Weights: &Parameter{Matrix: dev.Put(weights), dev: dev}, dev: dev, shards: newShards(dev, weights, shape.Shards)}
}

// Randomise makes the values uniform on (-bound, bound).
func Randomise(rng *rand.Rand, values []float32, bound float64) {
	for i := range values {
		values[i] = float32(bound) * (2*rng.Float32() - 1)
	}
}

// Input returns the layer's input for a batch, for the caller to fill. It keeps its content while the batch keeps its size.
func (l *Dense) Input(samples int) linalg.Matrix {
	if l.in.Cols != samples {
		l.in = linalg.Resize(l.dev, l.in, l.Inputs+1, samples)
		l.dev.Clear(l.in)
		var ones []linalg.Entry
		for sample := 0; l.Bias && sample < samples; sample++ {
			ones = append(ones, linalg.Entry{Row: int32(l.Inputs), Col: int32(sample), Value: 1})
		}
		l.dev.AddAt(l.in, ones)
	}
	return l.in.RowRange(0, l.Inputs)
}

func (l *Dense) forward(s *shard, out linalg.Matrix, from int) {
	s.dev.Mul(out, l.Weights.RowRange(from, from+out.Rows).ColRange(0, l.Inputs+1), l.in)
}

// Forward sets out to the units' sums.
func (l *Dense) Forward(out linalg.Matrix) {
	l.shards.each(func(s *shard, from, to int) { l.forward(s, out.RowRange(from, to), from) })
}

// A Loss takes the sums of the units from the given one on, and returns their part of the loss.
type Loss func(out linalg.Matrix, from int) float64

func (l *Dense) score(s *shard, from, to int, loss Loss) linalg.Matrix {
	s.out = linalg.Resize(s.dev, s.out, to-from, l.in.Cols)
	l.forward(s, s.out, from)
	s.loss += loss(s.out, from)
	return s.out
}

func (l *Dense) takeLoss() (total float64) {
	for _, s := range l.shards.all {
		total += s.loss
		s.loss = 0
	}
	return total
}

// Score returns the loss of a last layer.
func (l *Dense) Score(loss Loss) float64 {
	l.shards.each(func(s *shard, from, to int) { l.score(s, from, to, loss) })
	return l.takeLoss()
}

// Fit is Score and Backward in one pass over the weights. Its loss must replace the sums with their gradient.
func (l *Dense) Fit(adam *Adam, propagate bool, loss Loss) (total float64, inGradient linalg.Matrix) {
	inGradient = l.learn(adam, propagate, func(s *shard, from, to int) linalg.Matrix { return l.score(s, from, to, loss) })
	return l.takeLoss(), inGradient
}

// Backward takes a step. If propagate is set, it returns the input's gradient, which lasts until the next.
func (l *Dense) Backward(adam *Adam, propagate bool, outGradient linalg.Matrix) linalg.Matrix {
	return l.learn(adam, propagate, func(_ *shard, from, to int) linalg.Matrix { return outGradient.RowRange(from, to) })
}

func (l *Dense) learn(adam *Adam, propagate bool, outGradient func(s *shard, from, to int) linalg.Matrix) linalg.Matrix {
	moves, rows := adam.Moves(l.Weights), 0
	if moves {
		l.bySample = l.bySample.transposeOf(l.dev, l.in)
	}
	if propagate {
		rows = linalg.RoundUp(l.Inputs, simd.TileRows) // the spare rows fill whole tiles
	}
	return l.shards.sum(rows, l.in.Cols, func(s *shard, from, to int) {
		out := outGradient(s, from, to)
		if propagate {
			s.dev.MulAdd(s.sum, l.Weights.RowRange(from, to).ColRange(0, rows).T(), out, 1)
		}
		if moves {
			s.update(adam, l.Weights, from, out, l.bySample)
		}
	}).RowRange(0, min(rows, l.Inputs))
}
