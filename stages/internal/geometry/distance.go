package geometry

import (
	"math"

	"github.com/pollux/pollux/stages/internal/linalg"
)

// Distance is Euclid's, over the places where neither has NaN, scaled up to all places. With no such place it is NaN.
func Distance(a, b []float32) float64 {
	sum, count := 0.0, 0.0
	for j := range a {
		if d := float64(a[j]) - float64(b[j]); !math.IsNaN(d) {
			sum, count = sum+d*d, count+1
		}
	}
	return math.Sqrt(sum * float64(len(a)) / count)
}

// Directions scales each row to length 1, unless it is zero.
func Directions(m linalg.Matrix) {
	origin := make([]float32, m.Cols)
	for i := range m.Rows {
		if length := Distance(m.Row(i), origin); length > 0 {
			for j, v := range m.Row(i) {
				m.Set(i, j, float32(float64(v)/length))
			}
		}
	}
}
