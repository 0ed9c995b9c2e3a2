package stages_test

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/pollux/pollux/stages"
	"github.com/pollux/pollux/stages/internal/cuda/cudatest"
	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/workflow"
)

func newGPULab(t *testing.T) *lab {
	cudatest.Card(t)
	l := newLab(t)
	l.Device, l.OpenGPU = workflow.CUDA, stages.OpenGPU
	return l
}

func onEachDevice(t *testing.T, test func(t *testing.T, l *lab)) {
	t.Run("cpu", func(t *testing.T) { test(t, newLab(t)) })
	t.Run("cuda", func(t *testing.T) { test(t, newGPULab(t)) })
}

// These are all the stages that can use a GPU, at a size that reaches its tensor cores.
const accelerated = `
stages:
  simulate:  {uses: simulate,  with: {genes: 2600, networks: 4}}
  rwr:       {uses: rwr,       in: {networks: simulate}}
  pooling:   {uses: pooling,   in: {diffusion: rwr}}
  mixup:     {uses: mixup,     in: {diffusion: rwr}}
  embedding: {uses: embedding, in: {diffusion: mixup}, with: {dim: 40}}
  mashup:    {uses: embedding.average, in: {networks: simulate}, with: {dim: 10}}
  pca:       {uses: embedding.average, in: {networks: simulate}, with: {dim: 10, method: pca}}
  netmf:     {uses: embedding.netmf,   in: {networks: simulate}, with: {dim: 40}}
  mlp:       {uses: predict,   in: {embedding: netmf, labels: simulate}, with: {folds: 2, epochs: 3}}
  kernel:    {uses: predict,   in: {networks: simulate, labels: simulate}, with: {folds: 2, model: kernel}}
  annotate:  {uses: annotate,  in: {networks: simulate, labels: simulate}}`

func TestOnlyTheStagesThatUseTheGPUHaveItInTheirKeys(t *testing.T) {
	l := newLab(t)
	upToMixup, _, _ := strings.Cut(estimated, "  mixup:")
	l.mustRun(upToMixup)
	l.Device = workflow.CUDA
	_, plan := l.plan(estimated)
	for id, want := range map[string]string{"simulate": "cached", "rwr": "cached", "pooling": "run"} {
		if plan[id].Action != want {
			t.Errorf("%s: %+v", id, plan[id])
		}
	}
	for id, uses := range map[string]bool{"pooling": true, "clustering": false, "embedding": true, "predict": true} {
		if e := plan[id].Estimate; uses != (e.GPUMemory > 0) {
			t.Errorf("%s: %+v", id, e)
		}
	}
}

func TestTheGPUGivesTheCPUsResultsWithinItsEstimates(t *testing.T) {
	var log bytes.Buffer
	l := newGPULab(t)
	l.Log = hclog.New(&hclog.LoggerOptions{Output: &log, Level: hclog.Debug, JSONFormat: true})
	_, plan := l.plan(accelerated)
	gpu, cpu := l.mustRun(accelerated), runWorkflow(t, accelerated)
	golden.Compare(t, gpu.matrix("pooling/features.tsv"), cpu.matrix("pooling/features.tsv"), golden.Tolerance{Relative: 1e-4})
	for _, id := range []string{"embedding", "mashup", "pca"} {
		golden.Compare(t, gpu.matrix(id+"/eigenvalues.tsv"), cpu.matrix(id+"/eigenvalues.tsv"), golden.Tolerance{Relative: 1e-3})
	}
	golden.Compare(t, gpu.matrix("annotate/weights.tsv"), cpu.matrix("annotate/weights.tsv"), golden.Tolerance{Relative: 1e-2})
	for _, id := range []string{"mlp", "kernel"} {
		for name, want := range cpu.metrics(id) {
			if got := gpu.metrics(id)[name]; !(math.Abs(got-want) < 1e-3) {
				t.Errorf("%s.%s is %g, want %g", id, name, got, want)
			}
		}
	}

	peaks := map[string]int64{}
	for lines := json.NewDecoder(&log); lines.More(); {
		var line struct {
			Stage string
			Peak  int64 `json:"peak_bytes"`
		}
		golden.Must(t, lines.Decode(&line))
		peaks[line.Stage] = max(peaks[line.Stage], line.Peak)
	}
	for _, e := range gpu.Stages {
		if peak, planned := peaks[e.ID], plan[e.ID].Estimate.GPUMemory; peak > planned || stages.All().Find(e.Uses).GPU != (peak > 0) {
			t.Errorf("%s held %d bytes of the GPU, and planned for %d", e.ID, peak, planned)
		}
	}

	again := newGPULab(t)
	again.Jobs = 1
	for i, e := range again.mustRun(accelerated).Stages {
		if !slices.Equal(e.Results, gpu.Stages[i].Results) {
			t.Errorf("%s differs with --jobs 1", e.ID)
		}
	}
}
