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

// A lab is a cache and a folder of results, for runs that follow one another.
type lab struct {
	t *testing.T
	workflow.Options
}

func newLab(t *testing.T) *lab {
	cache, err := artifacts.Open(t.Context(), t.TempDir(), hclog.NewNullLogger())
	golden.Must(t, err)
	t.Cleanup(func() { cache.Close(t.Context()) })
	return &lab{t, workflow.Options{Cache: cache, Out: t.TempDir()}}
}

func (l *lab) compile(source string, set ...string) *workflow.Graph {
	l.t.Helper()
	graph, err := workflow.Compile(workflow.Request{File: "test.yaml", Folder: golden.Path("."), Source: source, Set: set}, stages.All())
	golden.Must(l.t, err)
	return graph
}

// run leaves failed stages to the caller.
func (l *lab) run(source string, set ...string) run {
	l.t.Helper()
	record, err := workflow.Run(l.t.Context(), l.compile(source, set...), l.Options)
	if !errors.Is(err, workflow.ErrFailed) {
		golden.Must(l.t, err)
	}
	return run{record, l.t, l.Out}
}

func (l *lab) mustRun(source string, set ...string) run {
	l.t.Helper()
	r := l.run(source, set...)
	for _, e := range r.Stages {
		if e.Error != "" {
			l.t.Fatalf("%s: %s", e.ID, e.Error)
		}
	}
	return r
}

func runOn(t *testing.T, jobs int, source string, set ...string) run {
	t.Helper()
	l := newLab(t)
	l.Jobs = jobs
	return l.mustRun(source, set...)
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

func (r run) metrics(id string) map[string]float64 { return r.entry(id).Metrics }

func (r run) entry(id string) *workflow.Entry {
	for _, e := range r.Stages {
		if e.ID == id {
			return e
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
