package workflow

import (
	"context"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pollux/pollux/artifacts"
)

// SavedRuns yields the readable runs in a cache, the newest first: those of one workflow, or with "" all.
func SavedRuns(ctx context.Context, cache *artifacts.Cache, workflow string) iter.Seq[*RunRecord] {
	return func(yield func(*RunRecord) bool) {
		names, _ := cache.Runs(ctx) // a cache that opened has this folder, or has no runs
		for _, name := range slices.Backward(names) {
			if workflow != "" && !strings.HasSuffix(name, workflowSuffix(workflow)) {
				continue
			}
			if record, err := savedRun(ctx, cache, name); err == nil && !yield(record) {
				return
			}
		}
	}
}

func savedRun(ctx context.Context, cache *artifacts.Cache, name string) (*RunRecord, error) {
	data, err := cache.Run(ctx, name)
	if err != nil {
		return nil, err
	}
	return ReadRunRecord(data)
}

// FindRun returns the run that a person names: by its record's file or folder of results,
// as last, as last~N for N runs before that, or by a part of its id that no other has.
func FindRun(ctx context.Context, cache *artifacts.Cache, name string) (*RunRecord, error) {
	if info, err := os.Stat(name); err == nil {
		if info.IsDir() {
			name = filepath.Join(name, RecordFile)
		}
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		record, err := ReadRunRecord(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return record, nil
	}
	saved, err := cache.Runs(ctx)
	if err != nil {
		return nil, err
	}
	word, count, counted := strings.Cut(name, "~")
	if back, err := strconv.ParseUint(count, 10, 31); word == "last" && (err == nil || !counted) {
		if int(back) >= len(saved) {
			return nil, fmt.Errorf("there is no run %s, as the cache has %d", name, len(saved))
		}
		return savedRun(ctx, cache, saved[len(saved)-1-int(back)])
	}
	saved = slices.DeleteFunc(saved, func(file string) bool { return !strings.Contains(file[:max(0, strings.LastIndex(file, "-"))], name) })
	if len(saved) == 0 {
		return nil, fmt.Errorf("there is no file %s, nor a run with that id; pollux runs lists them", name)
	} else if len(saved) > 1 {
		return nil, fmt.Errorf("%d runs have %q in their id; give more of it", len(saved), name)
	}
	return savedRun(ctx, cache, saved[0])
}

// lastPassed returns the latest of a workflow's recent runs in which nothing failed, or nil.
func lastPassed(ctx context.Context, cache *artifacts.Cache, workflow string) *RunRecord {
	seen := 0
	for record := range SavedRuns(ctx, cache, workflow) {
		if record.Status == runDone {
			return record
		}
		seen++
		if seen == recentRuns {
			break
		}
	}
	return nil
}

// recentRuns is how far back an explanation looks.
const recentRuns = 20
