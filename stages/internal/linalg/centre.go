package linalg

import "math"

// Centred returns a copy of m less each column's mean, and the means. A missing value, NaN, counts as that mean.
func (m Matrix) Centred() (centred Matrix, means []float64) {
	centred, means = New(m.Rows, m.Cols), make([]float64, m.Cols)
	centred.CopyFrom(m)
	counts := make([]float64, m.Cols)
	for i := range m.Rows {
		for j, v := range centred.Row(i) {
			if !math.IsNaN(float64(v)) {
				means[j] += float64(v)
				counts[j]++
			}
		}
	}
	for j, count := range counts {
		means[j] /= max(1, count)
	}
	for i := range m.Rows {
		row := centred.Row(i)
		for j, v := range row {
			if math.IsNaN(float64(v)) {
				row[j] = 0
			} else {
				row[j] = float32(float64(v) - means[j])
			}
		}
	}
	return centred, means
}
