package nn

import (
	"math"

	"github.com/pollux/pollux/stages/internal/linalg"
)

// Slope is LeakyReLU's, below zero.
const Slope = 0.1

// LeakyGain is LeakyReLU's derivative at x, and so its value over x. It has no branch to mispredict.
func LeakyGain(x float32) float32 { return [2]float32{1, Slope}[math.Float32bits(x)>>31] }

const (
	normEpsilon  = 1e-5
	normMomentum = 0.1
	normBlock    = 64
)

// A Norm layer is batch normalisation followed by LeakyReLU.
type Norm struct {
	// Scale and Shift are one row each.
	Scale, Shift *Parameter

	cpu *linalg.CPU
	// The running statistics are over so many batches.
	mean, variance []float32
	batches        int64
	// standard is the last batch at mean 0 and variance 1, which took a factor of spread.
	standard linalg.Matrix
	spread   []float32
	// gradients has a row for Scale and one for Shift.
	gradients linalg.Matrix
}

// NewNorm returns a layer that starts without scale or shift.
func NewNorm(cpu *linalg.CPU, units int) *Norm {
	l := &Norm{
		cpu: cpu, Scale: &Parameter{Matrix: linalg.New(1, units)}, Shift: &Parameter{Matrix: linalg.New(1, units)}, gradients: linalg.New(2, units),
		mean: make([]float32, units), variance: make([]float32, units), spread: make([]float32, units),
	}
	for unit := range units {
		l.Scale.Data[unit] = 1
	}
	return l
}

// State returns the running statistics.
func (l *Norm) State() State { return State{&l.batches, l.mean, l.variance} }

// Forward sets out, which may be in. Training uses the statistics of the batch, which has
// at least two samples. Otherwise it uses the running ones.
func (l *Norm) Forward(out, in linalg.Matrix, training bool) {
	if training {
		l.batches++
	}
	// The first batches count alike, where PyTorch would still remember a variance of 1.
	momentum := max(normMomentum, 1/float32(l.batches))
	l.standard = l.standard.Reshape(in.Rows, in.Cols)
	l.cpu.Blocks(in.Rows, normBlock, func(from, to int) {
		for unit := from; unit < to; unit++ {
			mean, variance := l.mean[unit], l.variance[unit]
			if training {
				mean, variance = moments(in.Row(unit))
				l.mean[unit] += momentum * (mean - l.mean[unit])
				l.variance[unit] += momentum * (variance*float32(in.Cols)/float32(in.Cols-1) - l.variance[unit])
			}
			spread := float32(1 / math.Sqrt(float64(variance)+normEpsilon))
			l.spread[unit] = spread
			scale, shift, standard, result := l.Scale.Data[unit], l.Shift.Data[unit], l.standard.Row(unit), out.Row(unit)
			for i, v := range in.Row(unit) {
				standard[i] = (v - mean) * spread
				v = scale*standard[i] + shift
				result[i] = v * LeakyGain(v)
			}
		}
	})
}

func moments(values []float32) (mean, variance float32) {
	for _, v := range values {
		mean += v
	}
	mean /= float32(len(values))
	for _, v := range values {
		variance += (v - mean) * (v - mean)
	}
	return mean, variance / float32(len(values))
}

// Backward takes a step, and replaces the output's gradient with the input's.
func (l *Norm) Backward(adam *Adam, gradient linalg.Matrix) {
	l.cpu.Blocks(gradient.Rows, normBlock, func(from, to int) {
		for unit := from; unit < to; unit++ {
			scale, shift, standard, row := l.Scale.Data[unit], l.Shift.Data[unit], l.standard.Row(unit), gradient.Row(unit)
			var byScale, byShift float32
			for i, v := range standard {
				row[i] *= LeakyGain(scale*v + shift)
				byScale, byShift = byScale+row[i]*v, byShift+row[i]
			}
			l.gradients.Set(0, unit, byScale)
			l.gradients.Set(1, unit, byShift)
			gain, share := scale*l.spread[unit], 1/float32(len(row))
			for i, v := range standard {
				row[i] = gain * (row[i] - share*(byShift+v*byScale))
			}
		}
	})
	adam.Update(l.Scale, 0, l.gradients.RowRange(0, 1))
	adam.Update(l.Shift, 0, l.gradients.RowRange(1, 2))
}
