package andes

import (
	"math"
)

// moments are the count, sum and sum of squares of some similarities.
type moments struct{ n, sum, squares float64 }

func momentsOf(values []float32) moments {
	m := moments{n: float64(len(values))}
	for _, v := range values {
		m.sum, m.squares = m.sum+float64(v), m.squares+float64(v)*float64(v)
	}
	return m
}

func (m moments) plus(o moments) moments {
	return moments{m.n + o.n, m.sum + o.sum, m.squares + o.squares}
}
func (m moments) mean() float64     { return m.sum / m.n }
func (m moments) variance() float64 { return max(0, m.squares/m.n-m.mean()*m.mean()) }

// welch is the t of the two samples, with population variances.
func welch(a, b moments) float64 {
	return (a.mean() - b.mean()) / math.Sqrt(a.variance()/a.n+b.variance()/b.n)
}

// inverseDeviation is NaN where the values differ by no more than rounding.
func (m moments) inverseDeviation() float64 {
	if m.variance() <= 1e-12*m.squares/m.n {
		return math.NaN()
	}
	return 1 / math.Sqrt(m.variance())
}
