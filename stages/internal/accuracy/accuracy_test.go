package accuracy

import (
	"encoding/json"
	"io"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/pollux/pollux/stages/internal/golden"
)

func TestGolden(t *testing.T) {
	byGene, truth := golden.Matrix(t, "metrics/scores.tsv").Values, golden.Matrix(t, "metrics/truth.tsv").Values
	scores, positives := make([][]float32, byGene.Cols), make([][]int32, byGene.Cols)
	for gene := range truth.Rows {
		for label, v := range truth.Row(gene) {
			if scores[label] = append(scores[label], byGene.At(gene, label)); v == 1 {
				positives[label] = append(positives[label], int32(gene))
			}
		}
	}
	want := golden.Read(t, golden.Path("metrics/expected.json"), func(_ string, r io.Reader) (s Scores, err error) { return s, json.NewDecoder(r).Decode(&s) })
	got := Evaluate(scores, positives)
	if !(math.Abs(got.MaxF1-want.MaxF1)+math.Abs(got.MicroAUPRC-want.MicroAUPRC)+math.Abs(got.MacroAUPRC-want.MacroAUPRC) < 1e-9) {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func TestCurveMatchesTryingEveryThreshold(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		levels := rapid.SliceOfN(rapid.IntRange(-8, 8), 1, 60).Draw(t, "scores")
		scores, count := make([]float32, len(levels)), rapid.IntRange(1, len(levels)).Draw(t, "positives")
		for i, level := range levels {
			scores[i] = float32(level)
		}
		var wantF1, wantArea, recall float64
		precision := 1.0
		for _, threshold := range slices.Backward(slices.Compact(slices.Sorted(slices.Values(levels)))) {
			reaching := func(some []int) float64 {
				return float64(len(slices.DeleteFunc(slices.Clone(some), func(v int) bool { return v < threshold })))
			}
			p, r := reaching(levels[:count])/reaching(levels), reaching(levels[:count])/float64(count)
			wantF1, wantArea, precision, recall = max(wantF1, 2*p*r/max(p+r, 1e-30)), wantArea+(r-recall)*(p+precision)/2, p, r
		}
		if f1, area := curve([][]float32{scores}, slices.Clone(scores[:count])); math.Abs(f1-wantF1)+math.Abs(area-wantArea) > 1e-12 {
			t.Fatalf("F1 %g and area %g, want %g and %g", f1, area, wantF1, wantArea)
		}
	})
}

func TestALadderFindsWhatASearchDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float32(), 2, 40).Draw(t, "values")
		sorted := slices.Sorted(slices.Values(values[len(values)/2:]))
		l := newLadder(sorted)
		for _, v := range values {
			wantAt, wantFound := slices.BinarySearch(sorted, v)
			if at, found := l.find(v); at != wantAt || found != wantFound {
				t.Fatalf("%g is at %d, %t; want %d, %t", v, at, found, wantAt, wantFound)
			}
		}
	})
}

func TestTallyBinsByTheNearestTenth(t *testing.T) {
	logit := func(p float64) float32 { return float32(math.Log(p / (1 - p))) }
	got := Tally([][]float32{{logit(0.76), logit(0.84), -100}, {logit(0.74), 100, logit(0.8)}}, [][]int32{{0}, {1, 2}})
	for i, want := range (Reliability{0: {1, 0, 0}, 7: {1, 0, 0.74}, 8: {3, 2, 2.4}, 10: {1, 1, 1}}) {
		if b := got[i]; b.Predictions != want.Predictions || b.True != want.True || math.Abs(b.Expected-want.Expected) > 1e-5 {
			t.Errorf("bin %d is %+v, want %+v", i, b, want)
		}
	}
}
