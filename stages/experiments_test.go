package stages_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/pollux/pollux/configs"
	"github.com/pollux/pollux/stages"
	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/workflow"
)

func TestThePapersExperimentsRunOnDownloadsAndOnOwnFiles(t *testing.T) {
	made := runWorkflow(t, "stages: {s: {uses: simulate, with: {genes: 150, networks: 6, edge_lists: true}}}")
	edges, labels := made.path("s/edges"), "labels="+made.path("s/sets.gmt")
	for name, c := range map[string]struct {
		own    []string
		report string
	}{
		"gemini-methods":  {[]string{"networks=" + edges}, "report"},
		"gemini-sources":  {[]string{"biogrid_networks=" + edges + "/*[0-2].*", "string_networks=" + edges + "/*[3-5].*"}, "report"},
		"gemini-ablation": {[]string{"networks=" + edges}, "mixtures"},
	} {
		t.Run(name, func(t *testing.T) {
			source, _ := configs.Workflow(name)
			mirror := "mirror=" + publish(t, "yeast").URL
			for _, set := range [][]string{append(c.own, labels), nil} {
				r := runWorkflow(t, source, append(set, "dim=8", mirror)...)
				if downloaded := strings.Contains(string(r.JSON()), `"uses": "download.`); downloaded != (set == nil) || !strings.Contains(r.text(c.report+"/report.html"), "<svg") {
					t.Error(set, downloaded)
				}
			}
		})
	}
}

func TestBIONICJoinsTheComparisonOnlyOnRequest(t *testing.T) {
	made := runWorkflow(t, "stages: {s: {uses: simulate, with: {genes: 100, networks: 2, edge_lists: true}}}")
	source, _ := configs.Workflow("gemini-methods")
	set, l := []string{"networks=" + made.path("s/edges"), "labels=" + made.path("s/sets.gmt"), "dim=8", "bionic_epochs=2"}, newLab(t)
	if slices.Contains(l.compile(source, set...).Stages(), "bionic") {
		t.Error("BIONIC runs unasked")
	}
	graph, err := workflow.Compile(workflow.Request{Source: source, Set: set, Sweep: []string{"method=gemini,bionic"}}, stages.All())
	golden.Must(t, err)
	record, err := workflow.Run(t.Context(), graph, l.Options)
	golden.Must(t, err)
	if r := (run{record, t, l.Out}); r.metrics("bionic")["epochs"] != 2 || r.metrics("predict/method=bionic")["max_f1"] == 0 || !strings.Contains(r.text("report/report.html"), "bionic") {
		t.Errorf("%s", r.JSON())
	}
}

func TestASweepSharesAllThatItCan(t *testing.T) {
	const source = `
params: {dim: 4, seed: 1}
sweep: {dim: [%s], seed: [1, 2, 3]}
stages:
  data:       {uses: simulate,   with: {genes: 100, networks: 4}}
  rwr:        {uses: rwr,        in: {networks: data}}
  pooling:    {uses: pooling,    in: {diffusion: rwr}}
  clustering: {uses: clustering, in: {features: pooling}}
  mixup:      {uses: mixup,      in: {diffusion: rwr, weights: clustering}, with: {seed: $seed}}
  embedding:  {uses: embedding,  in: {diffusion: mixup}, with: {dim: $dim}}
  predict:    {uses: predict,    in: {embedding: embedding, labels: data}, with: {epochs: 2}}
`
	l := newLab(t)
	ran := func(dims string) (stages, embeddingTasks int) {
		for _, e := range l.mustRun(fmt.Sprintf(source, dims)).Stages {
			if e.Status == workflow.Ran {
				stages++
			}
			if e.Name == "embedding" {
				embeddingTasks += e.Tasks.Ran
			}
		}
		return stages, embeddingTasks
	}
	// Each seed has one Gram matrix, and each dim its eigenvectors of that.
	if stages, tasks := ran("4, 5, 6, 7"); stages != 4+3+12+12 || tasks != 3+12 {
		t.Errorf("%d stages and %d tasks", stages, tasks)
	}
	outlook, err := workflow.Plan(t.Context(), l.compile(fmt.Sprintf(source, "4, 5, 6, 7, 8")), l.Options)
	golden.Must(t, err)
	for _, f := range outlook.Stages {
		if (f.Action != "cached") != strings.Contains(f.ID, "dim=8") || f.Action == "run" && f.Tasks != (workflow.TaskCounts{Ran: 1, Cached: 1}) {
			t.Errorf("%+v", f)
		}
	}
	if stages, tasks := ran("4, 5, 6, 7, 8"); stages != 3+3 || tasks != 3 {
		t.Errorf("%d stages and %d tasks", stages, tasks)
	}
}

// The figures are those of one seed of a PyTorch implementation. PCA's macro-AUPRC is the least steady: PyTorch gave
// 0.274 on an embedding of its own, and 0.305 on Pollux's, which matches scikit-learn's to six digits.
func TestYeastMethodComparison(t *testing.T) {
	longTrial(t)
	source, _ := configs.Workflow("gemini-methods")
	r := runWorkflow(t, source, "networks="+golden.RealData(t, "yeast/networks"), "labels="+golden.RealData(t, "yeast/go.gmt.gz"))
	for method, want := range map[string][3]float64{
		"gemini": {0.604, 0.638, 0.350}, "mashup": {0.596, 0.627, 0.315},
		"mean_mashup": {0.577, 0.598, 0.327}, "mean_svd": {0.562, 0.581, 0.291}, "mean_pca": {0.557, 0.576, 0.305},
	} {
		for i, metric := range []string{"max_f1", "micro_auprc", "macro_auprc"} {
			if got := r.metrics("predict/method=" + method)[metric]; math.Abs(got-want[i]) > 0.015 {
				t.Errorf("%s of %s is %.3f, want %.3f", metric, method, got, want[i])
			}
		}
	}
}
