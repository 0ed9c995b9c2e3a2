package nn

import (
	"math/rand/v2"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// A Wide layer is a first layer without bias, for far more inputs than units. So that
// a chunk still fits in cache, its weights have a row for each input, and its input one for each sample.
type Wide struct {
	Weights  *Parameter
	dev      linalg.Device
	units    int
	in       linalg.Matrix
	bySample panels
	shards   shards
}

// NewWide draws the weights uniformly from within the bound.
func NewWide(dev linalg.Device, rng *rand.Rand, inputs, units int, bound float64) *Wide {
	weights := linalg.New(inputs, linalg.RoundUp(units, simd.Lanes))
	for input := range inputs {
		Randomise(rng, weights.Row(input)[:units], bound)
	}
	return &Wide{Weights: &Parameter{Matrix: dev.Put(weights), dev: dev}, dev: dev, units: units, shards: newShards(dev, weights, MaxShards)}
}

// Forward returns the units' sums, which last until the next call. in must last until Backward.
func (l *Wide) Forward(in linalg.Matrix) linalg.Matrix {
	l.in = in
	return l.shards.sum(l.units, in.Rows, func(s *shard, from, to int) {
		s.dev.MulAdd(s.sum, l.Weights.RowRange(from, to).ColRange(0, l.units).T(), in.ColRange(from, to).T(), 1)
	})
}

// Backward takes a step.
func (l *Wide) Backward(adam *Adam, outGradient linalg.Matrix) {
	l.bySample = l.bySample.transposeOf(l.dev, outGradient)
	l.shards.each(func(s *shard, from, to int) {
		s.update(adam, l.Weights, from, l.in.ColRange(from, to).T(), l.bySample)
	})
}
