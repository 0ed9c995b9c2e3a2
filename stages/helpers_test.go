package stages_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/stages"
	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

// A run is a finished workflow, whose paths start from the reference files' folder.
type run struct {
	*workflow.RunRecord
	t   *testing.T
	out string
}

func runOn(t *testing.T, jobs int, source string, set ...string) run {
	t.Helper()
	graph, err := workflow.Compile(workflow.Request{File: "test.yaml", Folder: golden.Path("."), Source: source, Set: set}, stages.All())
	golden.Must(t, err)
	cache, err := artifacts.Open(t.Context(), t.TempDir(), hclog.NewNullLogger())
	golden.Must(t, err)
	defer cache.Close(t.Context())
	r := run{t: t, out: t.TempDir()}
	r.RunRecord, err = workflow.Run(t.Context(), graph, workflow.Options{Cache: cache, Out: r.out, Jobs: jobs})
	if errors.Is(err, workflow.ErrFailed) {
		for _, e := range r.Stages {
			if e.Error != "" {
				t.Fatalf("%s: %s", e.ID, e.Error)
			}
		}
	}
	golden.Must(t, err)
	return r
}

func runWorkflow(t *testing.T, source string, set ...string) run {
	t.Helper()
	return runOn(t, 0, source, set...)
}

func (r run) matrix(name string) table.Matrix {
	return golden.Read(r.t, filepath.Join(r.out, name), table.ReadMatrix)
}

func (r run) text(name string) string {
	data, err := os.ReadFile(filepath.Join(r.out, name))
	golden.Must(r.t, err)
	return string(data)
}

func (r run) metrics(id string) map[string]float64 {
	for _, e := range r.Stages {
		if e.ID == id {
			return e.Metrics
		}
	}
	r.t.Fatalf("no stage %s", id)
	return nil
}

// longTrial skips a test that takes minutes, unless POLLUX_FULL is set.
func longTrial(t *testing.T) {
	t.Helper()
	if os.Getenv("POLLUX_FULL") == "" {
		t.Skip("POLLUX_FULL is not set")
	}
}
