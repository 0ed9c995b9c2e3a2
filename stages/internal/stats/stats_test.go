package stats

import (
	"math"
	"testing"
)

// The expected values are SciPy's and scikit-learn's.
func TestAgainstReferences(t *testing.T) {
	differences, nan := []float64{1.5, -0.3, 2.2, 0.9, 0, 3.1, -1.1, 0.4}, math.NaN()
	adjusted, h := Adjust([]float64{0.01, 0.04, nan, 0.03, 0.5, 0.04}), NewHypergeometric(5000)
	for name, c := range map[string][2]float64{
		"t":             {PairedT(differences), 0.1301110694},
		"wilcoxon":      {Wilcoxon(differences), 0.15625},
		"tied wilcoxon": {Wilcoxon([]float64{1, 1, -1, 2, 2, 3}), 0.125},
		"overlap":       {h.Surprise(8, 100, 60), 4.678713512},
		"great overlap": {h.Surprise(290, 300, 300), 442.9266843},
		"small overlap": {h.Surprise(20, 2000, 100) + 1, 1.000002117},
		"fdr":           {adjusted[0] + adjusted[3] + adjusted[4], 0.6},
		"precision":     {AveragePrecision([]float64{3, 2, 2, 1, 0}, []bool{false, true, false, true, false}), 0.4166666667},
	} {
		if !(math.Abs(c[0]/c[1]-1) < 1e-7) {
			t.Errorf("%s: %v, want %v", name, c[0], c[1])
		}
	}
	if !math.IsNaN(adjusted[2]) || !math.IsNaN(Wilcoxon([]float64{0, 0})) || !math.IsNaN(PairedT([]float64{1})) || h.Surprise(0, 10, 10) != 0 {
		t.Error("a test that cannot be made gave a number")
	}
}

// The values are those of SciPy's kolmogorov.
func TestBridgeTail(t *testing.T) {
	const steps = 1e12
	for x, want := range map[float64]float64{0.1: 1, 0.5: 0.963945, 1.36: 0.0494859, 4: 2.53283e-14} {
		if got := BridgeTail(x*math.Sqrt(steps), steps); math.Abs(got/want-1) > 1e-4 {
			t.Errorf("at %g it is %g, want %g", x, got, want)
		}
	}
}
