package linalg

import (
	"math"
	"slices"
	"testing"
)

func TestCentredPassesOverMissingValues(t *testing.T) {
	nan := float32(math.NaN())
	m := Matrix{Rows: 3, Cols: 3, RowStep: 3, ColStep: 1, Data: []float32{1, nan, nan, 2, 4, nan, 6, 8, nan}}
	centred, means := m.Centred()
	got := slices.Concat(centred.Row(0), centred.Row(1), centred.Row(2))
	if !slices.Equal(got, []float32{-2, 0, 0, -1, -2, 0, 3, 2, 0}) || !slices.Equal(means, []float64{3, 6, 0}) || m.At(0, 0) != 1 {
		t.Error(got, means)
	}
}
