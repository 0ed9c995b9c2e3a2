package linalg

import (
	"cmp"
	"math"
	"slices"
	"testing"
)

func TestLeadingFindsBothEndsAndEveryCopy(t *testing.T) {
	const n = 2400
	signed := func(v float64) float64 { return v }
	alternating := func(i int) float64 { return math.Pow(-0.99, float64(i)) }
	for name, c := range map[string]struct {
		value func(i int) float64
		score func(float64) float64
		n, d  int
	}{
		"magnitude":   {alternating, math.Abs, n, 40},
		"largest":     {alternating, signed, n, 40},
		"small":       {alternating, math.Abs, 30, 30},
		"many copies": {func(i int) float64 { return math.Pow(0.9, float64(max(i, 69)-69)) }, signed, n, 80},
		"low rank":    {func(i int) float64 { return float64(max(0, 3-i)) }, math.Abs, n, 10},
		"zero":        {func(int) float64 { return 0 }, math.Abs, n, 10},
	} {
		t.Run(name, func(t *testing.T) {
			want := make([]float64, c.n)
			for i := range want {
				want[i] = c.value(i)
			}
			diagonal := slices.Clone(want)
			slices.SortFunc(want, func(a, b float64) int { return cmp.Compare(c.score(b), c.score(a)) })
			values, vectors, err := Operator{c.n, func(_ Loop, y, x Matrix) error {
				for i, d := range diagonal {
					for j, v := range x.Row(i) {
						y.Set(i, j, float32(d+1e-20-1e-20)*v)
					}
				}
				return nil
			}}.Leading(threaded, c.d, c.score)
			must(t, err)
			overlaps := New(c.d, c.d)
			Mul(overlaps, vectors.T(), vectors)
			for j, value := range values {
				var residual float64
				for i, d := range diagonal {
					residual = math.Hypot(residual, (d-value)*float64(vectors.At(i, j)))
				}
				overlaps.Row(j)[j]--
				if skew := max(slices.Max(overlaps.Row(j)), -slices.Min(overlaps.Row(j))); !(math.Abs(value-want[j]) < 1e-4 && residual < 1e-4 && skew < 1e-4) {
					t.Fatalf("value %d is %g, want %g; its vector has the residual %g, and is %g off orthonormal", j, value, want[j], residual, skew)
				}
			}
		})
	}
}

// A ring's eigenvalues are 2cos(2πk/n), so all but two come twice, and with either sign.
func TestDominantFindsTheLargestMagnitudesOfARing(t *testing.T) {
	const n, d = 60, 22
	ring := NewSymmetric(n)
	ring.Row(n - 1)[0] = 1
	for i := 1; i < n; i++ {
		ring.Row(i)[i-1] = 1
	}
	values, vectors, err := ring.Dominant(threaded, d)
	must(t, err)
	overlaps := New(d, d)
	Mul(overlaps, vectors.T(), vectors)
	for j, value := range values {
		var residual float64
		for i := range n {
			residual = math.Hypot(residual, float64(vectors.At((i+1)%n, j)+vectors.At((i+n-1)%n, j))-value*float64(vectors.At(i, j)))
		}
		overlaps.Row(j)[j]--
		want, skew := 2*math.Cos(2*math.Pi*float64((j+2)/4)/n), max(slices.Max(overlaps.Row(j)), -slices.Min(overlaps.Row(j)))
		if !(math.Abs(math.Abs(value)-want) < 1e-4 && residual < 1e-4 && skew < 1e-4) {
			t.Errorf("value %d is %g, want ±%g; its vector has the residual %g, and is %g off orthonormal", j, value, want, residual, skew)
		}
	}
}
