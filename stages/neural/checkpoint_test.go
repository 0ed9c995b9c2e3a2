package neural

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/stages/networks"
	"github.com/pollux/pollux/workflow"
)

func init() { checkpointInterval = 0 }

// A logWatcher is called with every line.
type logWatcher func(line []byte)

func (see logWatcher) Write(line []byte) (int, error) {
	see(line)
	return len(line), nil
}

// train runs the stage in the cache, and stops it after the given epoch, if it gets there.
func train(t *testing.T, folder, stage, stopAfter string) (entry *workflow.Entry, log string) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	cache, err := artifacts.Open(t.Context(), folder, hclog.NewNullLogger())
	golden.Must(t, err)
	defer cache.Close(t.Context())
	graph, err := workflow.Compile(workflow.Request{Folder: golden.Path("gemini"), Source: "stages:\n  n: {uses: networks, in: {files: ./networks}}\n  trained: " + stage},
		workflow.Catalogue{networks.Type, Autoencoder, ETNA, BIONIC})
	golden.Must(t, err)
	logger := hclog.New(&hclog.LoggerOptions{Level: hclog.Debug, Output: logWatcher(func(line []byte) {
		if log += string(line); bytes.Contains(line, []byte(" epoch="+stopAfter+" ")) {
			stop()
		}
	})})
	record, _ := workflow.Run(ctx, graph, workflow.Options{Cache: cache, Out: t.TempDir(), Log: logger})
	return record.Stages[1], log
}

func TestTrainingGoesOnFromACheckpointToTheSameBytes(t *testing.T) {
	for _, stage := range []string{
		"{uses: embedding.autoencoder, in: {networks: n}, with: {dim: 4, hidden: 12, batch: 16, epochs: 5}}",
		"{uses: embedding.bionic, in: {networks: n}, with: {dim: 4, heads: 2, head_size: 4, batch: 40, epochs: 5}}",
		"{uses: embedding.etna, in: {networks: n, other: n, orthologs: ./networks/family1-0.tsv}, with: {dim: 4, hidden: 12, batch: 32, rounds: 5}}",
	} {
		whole, _ := train(t, t.TempDir(), stage, "never")
		folder := t.TempDir()
		if stopped, _ := train(t, folder, stage, "3"); stopped.HasResult() {
			t.Fatalf("%s did not stop", stage)
		}
		resumed, log := train(t, folder, stage, "never")
		if !whole.HasResult() || !slices.Equal(resumed.Results, whole.Results) || strings.Contains(log, " epoch=2 ") {
			t.Errorf("%s: %+v\n%s", stage, resumed, log)
		}
	}
}

func TestACheckpointThatIsCutShortIsDropped(t *testing.T) {
	const stage = "{uses: embedding.autoencoder, in: {networks: n}, with: {dim: 4, hidden: 12, epochs: 5}}"
	folder := t.TempDir()
	train(t, folder, stage, "3")
	saved, err := filepath.Glob(filepath.Join(folder, "*/*/*/checkpoint.bin"))
	if golden.Must(t, err); len(saved) != 1 {
		t.Fatal(saved)
	}
	golden.Must(t, os.Truncate(saved[0], 1000))
	if failed, _ := train(t, folder, stage, "never"); !strings.Contains(failed.Error, "run again to start afresh") {
		t.Error(failed.Error)
	}
	if again, log := train(t, folder, stage, "never"); !again.HasResult() {
		t.Error(log)
	}
}
