package nn

import (
	"cmp"
	"math"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// A Parameter is a matrix that training moves.
type Parameter struct {
	linalg.Matrix
	dev linalg.Device // nil for the host
	// squares has each row's sum of squares over the first penalised columns.
	penalised int
	squares   []float32
}

func (p *Parameter) device() linalg.Device { return cmp.Or[linalg.Device](p.dev, linalg.Core) }

// Penalise makes the norm of the first so many columns part of the loss of an Adam with a Penalty. p must be a CPU's.
func (p *Parameter) Penalise(columns int) {
	p.penalised, p.squares = columns, make([]float32, p.Rows)
	for i := range p.Rows {
		p.measure(i)
	}
}

func (p *Parameter) measure(i int) {
	row := p.Row(i)[:p.penalised]
	p.squares[i] = linalg.Dot(row, row)
}

// Adam is the optimiser. Layers leave alone the parameters that it was not given.
type Adam struct {
	// Penalty weighs the parameters' unsquared L2 norms in the loss.
	Penalty float64
	// Scale is the factor by which the gradients given to Update are too large. Adam
	// ignores such a factor but for its epsilon, and it keeps them far from denormal.
	Scale float64

	rate       float64
	steps      int64
	parameters []*Parameter
	slots      map[*Parameter]*slot
	// These are for the current step, with the bias corrections folded in.
	stepRate, epsilon float32
}

type slot struct {
	first, second linalg.Matrix
	// decay times a weight is the penalty's gradient.
	decay float32
}

// NewAdam returns an optimiser of the parameters.
func NewAdam(rate float64, parameters ...*Parameter) *Adam {
	a := &Adam{Scale: 1, rate: rate, parameters: parameters, slots: map[*Parameter]*slot{}}
	for _, p := range parameters {
		a.slots[p] = &slot{first: p.device().New(p.Rows, p.Cols), second: p.device().New(p.Rows, p.Cols)}
	}
	return a
}

// Moves reports whether p is one of its parameters.
func (a *Adam) Moves(p *Parameter) bool { return a.slots[p] != nil }

// Begin starts a step, and returns the penalty's part of its loss.
func (a *Adam) Begin() (loss float64) {
	a.steps++
	correction := math.Sqrt(1 - math.Pow(simd.AdamBeta2, float64(a.steps)))
	a.stepRate = float32(a.rate * correction / (1 - math.Pow(simd.AdamBeta1, float64(a.steps))))
	a.epsilon = float32(1e-8 * correction * a.Scale)
	for _, p := range a.parameters {
		var squares float64
		for _, s := range p.squares {
			squares += float64(s)
		}
		norm := math.Sqrt(squares)
		a.slots[p].decay = float32(a.Penalty * a.Scale / max(norm, 1e-12))
		loss += a.Penalty * norm
	}
	return loss
}

// Update moves p's rows from the given one on. The gradient is laid out like them, and a
// penalty is added to it. A step updates each row once; calls for different rows may run side by side.
func (a *Adam) Update(p *Parameter, from int, gradient linalg.Matrix) {
	s := a.slots[p]
	if s == nil {
		return
	}
	move := func(i, rows int) {
		first, end := from+i, from+i+rows
		p.device().Adam(p.RowRange(first, end), s.first.RowRange(first, end), s.second.RowRange(first, end), gradient.RowRange(i, i+rows), a.stepRate, a.epsilon)
	}
	if p.penalised == 0 {
		move(0, gradient.Rows)
		return
	}
	for i := range gradient.Rows {
		simd.Axpy(gradient.Row(i)[:p.penalised], p.Row(from+i), s.decay)
		move(i, 1)
		p.measure(from + i)
	}
}

// Momentum returns the running mean of p's gradient.
func (a *Adam) Momentum(p *Parameter) linalg.Matrix { return a.slots[p].first }

// State returns the optimiser's own memory and its parameters'.
func (a *Adam) State() State {
	state := State{&a.steps}
	for _, p := range a.parameters {
		state = append(state, p.Data[:p.Rows*p.RowStep], p.squares, a.slots[p].first.Data, a.slots[p].second.Data)
	}
	return state
}
