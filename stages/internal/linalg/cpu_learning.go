package linalg

import (
	"math"

	"github.com/pollux/pollux/stages/internal/simd"
)

// padded returns m's rows with their padding, so that one long loop can take them all.
func (m Matrix) padded() []float32 { return m.Data[:m.Rows*m.RowStep] }

// KeepWherePositive has no branch to mispredict.
func (*CPU) KeepWherePositive(m, test Matrix) {
	kept := m.padded()
	for i, v := range test.padded()[:len(kept)] {
		bits := int32(math.Float32bits(v))
		kept[i] = math.Float32frombits(math.Float32bits(kept[i]) & uint32((-bits&^bits)>>31))
	}
}

func (*CPU) Sigmoid(m Matrix) { simd.Sigmoid(m.padded()) }

func (*CPU) CrossEntropy(z Matrix, columns int, ones []Entry) (sum float64) {
	for _, e := range ones {
		sum -= float64(min(z.At(int(e.Row), int(e.Col)), simd.ExpLimit))
	}
	simd.Exp(z.padded())
	if columns < z.RowStep {
		z.ColRange(columns, z.RowStep).Clear()
	}
	return sum + float64(simd.Log1p(z.padded()))
}

func (*CPU) Adam(weights, first, second, gradient Matrix, rate, epsilon float32) {
	simd.Adam(weights.padded(), first.Data, second.Data, gradient.Data, rate, epsilon)
}
