package mlp

import (
	"math"
	"math/rand/v2"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// chunkUnits is how many of a layer's units go through a whole step, forward to
// Adam, while their weights are in cache.
const chunkUnits = 16 * simd.TileRows

// A layer is fully connected. Activations have a row for each unit and a column
// for each sample, so that a batch of 64 is one tile wide and needs no packing.
type layer struct {
	inputs, units int
	// weights has a row for each unit: its inputs' weights, its bias, then zeros.
	weights, moment1, moment2 linalg.Matrix
	// in ends with a row of ones for the bias; bySample is its transpose.
	in, bySample linalg.Matrix
	// inGradient has spare rows, to fill whole tiles.
	inGradient, gradient linalg.Matrix
}

func newLayer(rng *rand.Rand, inputs, units, batch int) *layer {
	width := linalg.RoundUp(inputs+simd.TileRows, simd.Lanes)
	l := &layer{
		inputs: inputs, units: units,
		weights: linalg.New(units, width), moment1: linalg.New(units, width), moment2: linalg.New(units, width),
		in: linalg.New(inputs+1, batch), bySample: linalg.New(batch, width),
		inGradient: linalg.New(linalg.RoundUp(inputs, simd.TileRows), batch), gradient: linalg.New(chunkUnits, width),
	}
	l.weights.ColRange(0, inputs+1).CopyFrom(linalg.Random(rng, units, inputs+1, float32(1/math.Sqrt(float64(inputs)))))
	for sample := range batch {
		l.in.Set(inputs, sample, 1)
	}
	return l
}

// forward sets out to the sums of the units from the given one on.
func (l *layer) forward(out linalg.Matrix, from int) {
	linalg.Mul(out, l.weights.RowRange(from, from+out.Rows).ColRange(0, l.inputs+1), l.in)
}

// An adamStep has Adam's bias corrections folded in.
type adamStep struct{ rate, epsilon float32 }

// learn takes one step. outGradient gives the loss's gradient for a range of units.
// If propagate is set, it leaves the gradient before the inputs' ReLU in inGradient.
func (l *layer) learn(step adamStep, propagate bool, outGradient func(from, to int) linalg.Matrix) {
	l.bySample.ColRange(0, l.inputs+1).CopyFrom(l.in.T())
	clear(l.inGradient.Data)
	for from := 0; from < l.units; from += chunkUnits {
		to := min(l.units, from+chunkUnits)
		out := outGradient(from, to)
		if propagate {
			linalg.MulAdd(l.inGradient, l.weights.RowRange(from, to).ColRange(0, l.inGradient.Rows).T(), out, 1)
		}
		linalg.Mul(l.gradient.RowRange(0, to-from), out, l.bySample)
		first, end := from*l.weights.RowStep, to*l.weights.RowStep
		simd.Adam(l.weights.Data[first:end], l.moment1.Data[first:end], l.moment2.Data[first:end], l.gradient.Data, step.rate, step.epsilon)
	}
	if propagate {
		for i, v := range l.in.Data[:l.inputs*l.in.RowStep] {
			l.inGradient.Data[i] = keepIfPositive(l.inGradient.Data[i], v)
		}
	}
}

// keepIfPositive returns v if test > 0, else 0, without a branch to mispredict.
func keepIfPositive(v, test float32) float32 {
	bits := int32(math.Float32bits(test))
	return math.Float32frombits(math.Float32bits(v) & uint32((-bits&^bits)>>31))
}
