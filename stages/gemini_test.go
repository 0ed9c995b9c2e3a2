package stages_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/pollux/pollux/configs"
	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/stages/internal/table"
)

func TestGoldenGemini(t *testing.T) { onEachDevice(t, testGoldenGemini) }

func testGoldenGemini(t *testing.T, l *lab) {
	r := l.mustRun(`
params: {moment: kurtosis}
sweep: {moment: [mean, variance, skewness, kurtosis]}
stages:
  networks:   {uses: networks,   in: {files: ./gemini/networks}}
  rwr:        {uses: rwr,        in: {networks: networks}}
  pooling:    {uses: pooling,    in: {diffusion: rwr}, with: {moment: $moment}}
  kurtosis:   {uses: pooling,    in: {diffusion: rwr}}
  clustering: {uses: clustering, in: {features: kurtosis}}
  mashup:     {uses: embedding,  in: {diffusion: rwr}, with: {dim: 12}}
`)
	for moment, absolute := range map[string]float64{"mean": 0, "variance": 0, "skewness": 1e-4, "kurtosis": 0} {
		golden.Compare(t, r.matrix("pooling/moment="+moment+"/features.tsv"), golden.Matrix(t, "gemini/pooling."+moment+".tsv"), golden.Tolerance{Relative: 1e-4, Absolute: absolute})
	}
	golden.Compare(t, r.matrix("clustering/clusters.tsv"), golden.Matrix(t, "gemini/clusters.tsv"), golden.Tolerance{Relative: 1e-7})
	golden.Compare(t, r.matrix("mashup/embedding.tsv"), golden.Matrix(t, "gemini/embedding.mashup.tsv"), golden.Tolerance{Absolute: 1e-3, AnySign: true})
}

func TestMixupDrawsByWeight(t *testing.T) {
	r := runWorkflow(t, `
stages:
  networks: {uses: networks, in: {files: ./gemini/networks}}
  rwr:      {uses: rwr,      in: {networks: networks}}
  mixup:    {uses: mixup,    in: {diffusion: rwr, weights: ./gemini/clusters.tsv}, with: {samples: 6000}}
  fixed:    {uses: mixup,    in: {diffusion: rwr}, with: {fraction: 0.5, lambda: 0.25}}
`)
	// The first two families, of 8 and 4 networks, are a cluster each; the third is two clusters of one.
	samples := r.text("mixup/samples.tsv")
	for family, want := range []int{3000, 3000, 6000} {
		if drawn := strings.Count(samples, fmt.Sprint("family", family)); drawn < want-200 || drawn > want+200 {
			t.Errorf("family %d was drawn %d times of 12,000", family, drawn)
		}
	}
	if low := strings.Count(samples, "\t0.1") + strings.Count(samples, "\t0.2"); low < 1080 || low > 1320 {
		t.Errorf("%d of 6,000 lambdas are from 0.1 to 0.3", low)
	}
	if fixed := r.text("fixed/samples.tsv"); strings.Count(fixed, "\t0.25\n") != 7 || strings.Count(fixed, "\n") != 8 {
		t.Error(fixed)
	}
}

// Mixing a network with itself gives that network, so Gemini of one network is a multiple of its Mashup.
func TestMixturesOfCopiesAreTheNetwork(t *testing.T) {
	r := runWorkflow(t, `
stages:
  one:    {uses: networks,  in: {files: ./gemini/networks/family0-0.tsv}}
  copies: {uses: networks,  in: {files: [one, ./gemini/networks/family0-0.tsv]}}
  walk:   {uses: rwr,       in: {networks: one}}
  walks:  {uses: rwr,       in: {networks: copies}}
  mixup:  {uses: mixup,     in: {diffusion: walks}, with: {samples: 16}}
  gemini: {uses: embedding, in: {diffusion: mixup}, with: {dim: 5}}
  mashup: {uses: embedding, in: {diffusion: walk},  with: {dim: 5}}
`)
	want := r.matrix("mashup/embedding.tsv")
	for i := range want.Values.Data {
		want.Values.Data[i] *= 2 // the fourth root of 16
	}
	golden.Compare(t, r.matrix("gemini/embedding.tsv"), want, golden.Tolerance{Absolute: 1e-3})
}

func TestJobsDoNotChangeTheBytes(t *testing.T) {
	source, _ := configs.Workflow("quickstart")
	one, several := runOn(t, 1, source, "method=gemini"), runOn(t, 3, source, "method=gemini")
	for i, e := range one.Stages {
		if other := several.Stages[i]; e.Key != other.Key || !slices.Equal(e.Results, other.Results) {
			t.Errorf("%s differs", e.ID)
		}
	}
	// Guessing by the labels' frequencies would score about 0.04.
	if m := one.metrics("predict"); m["macro_auprc"] < 0.5 {
		t.Errorf("the planted modules were not found: %v", m)
	}
}

func TestYeastMashupEigenvalues(t *testing.T) { onEachDevice(t, testYeastMashupEigenvalues) }

func testYeastMashupEigenvalues(t *testing.T, l *lab) {
	r := l.mustRun(`
params: {data: {type: path}}
stages:
  networks:   {uses: networks,   in: {files: $data}}
  rwr:        {uses: rwr,        in: {networks: networks}}
  pooling:    {uses: pooling,    in: {diffusion: rwr}}
  clustering: {uses: clustering, in: {features: pooling}}
  mashup:     {uses: embedding,  in: {diffusion: rwr}}
`, "data="+golden.RealData(t, "yeast/networks"))
	if got := fmt.Sprint(r.metrics("networks"), r.metrics("clustering")["clusters"]); got != "map[edges:672935 genes:6206 networks:300] 75" {
		t.Error(got)
	}
	got, worst := r.matrix("mashup/eigenvalues.tsv").Values.Data, 0.0
	for k, text := range golden.Read(t, golden.Path("yeast-mashup-eigenvalues.txt"), table.ReadList) {
		want, err := strconv.ParseFloat(text, 64)
		golden.Must(t, err)
		worst = max(worst, float64(got[k])/want-1, 1-float64(got[k])/want)
	}
	if t.Logf("the worst relative error is %.2g", worst); !(worst < 1e-3) || len(got) != 200 {
		t.Fail()
	}
}

// The scores depend on which networks mixup happens to draw, so the bounds are on the mean over seeds.
func TestYeastGeminiPredictsFunction(t *testing.T) { onEachDevice(t, testYeastGeminiPredictsFunction) }

func testYeastGeminiPredictsFunction(t *testing.T, l *lab) {
	longTrial(t)
	source, _ := configs.Workflow("gemini")
	r := l.mustRun(source+"sweep: {seed: [1, 2, 3, 4, 5]}", "networks="+golden.RealData(t, "yeast/networks"), "labels="+golden.RealData(t, "yeast/go.gmt.gz"))
	for metric, least := range map[string]float64{"max_f1": 0.595, "micro_auprc": 0.63, "macro_auprc": 0.335} {
		var values []float64
		for seed := range 5 {
			values = append(values, r.metrics(fmt.Sprint("predict/seed=", seed+1))[metric])
		}
		if t.Logf("%s: %.4f, mean %.4f", metric, values, stat.Mean(values, nil)); stat.Mean(values, nil) < least {
			t.Errorf("%s is below %g", metric, least)
		}
	}
}
