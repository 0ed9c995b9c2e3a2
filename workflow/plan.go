package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/pollux/pollux/artifacts"
)

// A Forecast is what a run would do with one stage at one combination.
type Forecast struct {
	ID string `json:"id"`
	// Action is cached, run, or wait: it depends on what the stages in After give.
	Action string   `json:"action"`
	After  []string `json:"after,omitempty"`
	// Why tells what differs from the last run that had the stage.
	Why []string      `json:"why,omitempty"`
	Key artifacts.Key `json:"key,omitzero"`
	// Tasks, for a stage that will run, counts those that will and those that are cached.
	Tasks TaskCounts `json:"tasks"`
}

// Plan says what Run would do, from the local cache alone. It stores no result.
func Plan(ctx context.Context, graph *Graph, options Options) ([]Forecast, error) {
	r, err := newRunner(graph, options)
	if err != nil {
		return nil, err
	}
	past := history{ctx: ctx, cache: r.Cache, workflow: graph.Name}
	forecasts, records := make([]Forecast, len(graph.nodes)), make([]*artifacts.Record, len(graph.nodes))
	for i, n := range graph.nodes {
		s, f := &stage{node: n, entry: newEntry(n)}, &forecasts[i]
		task, err := r.bind(ctx, n, s.entry, func(n *node) *artifacts.Record { return records[n.index] })
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, fmt.Errorf("stage %s: %w", n.id, err)
		}
		f.ID, f.Action = n.id, "wait"
		for _, up := range n.upstream() {
			if records[up.index] == nil {
				f.After = append(f.After, up.id)
			}
		}
		if f.After = slices.Compact(f.After); f.After == nil {
			f.Action, f.Key = "run", task.Key()
			if !r.forced[n] {
				records[i] = r.Cache.Peek(ctx, f.Key)
			}
		}
		switch {
		case records[i] != nil:
			if f.Action = "cached"; n.volatile() {
				f.Why = []string{"the run will ask the server whether that is current"}
			}
		case r.measured[n]:
			f.Why = []string{"its time or memory is checked"}
		case r.forced[n]:
			f.Why = []string{"forced"}
		default:
			s.entry.Key = f.Key
			f.Why = past.explain(s.entry)
		}
		if f.Action == "run" {
			if err := r.countTasks(ctx, &piece{stage: s, task: task, key: f.Key}); err != nil {
				f.Why = append(f.Why, "it will fail: "+err.Error())
			}
			f.Tasks = s.entry.Tasks
		}
	}
	return forecasts, nil
}

func (r *runner) countTasks(ctx context.Context, root *piece) error {
	if err := r.split(ctx, root); err != nil {
		return err
	}
	for p := range root.reached() {
		if r.wanted(p) {
			p.record = r.Cache.Peek(ctx, p.key)
		}
		if p.record == nil {
			root.stage.entry.Tasks.Ran++
		}
	}
	return r.admit(root)
}

// history is the stages of a workflow's latest runs, read when first needed.
type history struct {
	ctx      context.Context
	cache    *artifacts.Cache
	workflow string
	byID     map[string]*Entry
	byName   map[string][]*Entry // the newest first
}

func (h *history) load() {
	h.byID, h.byName = map[string]*Entry{}, map[string][]*Entry{}
	runs, entries := 0, 0
	for record := range SavedRuns(h.ctx, h.cache, h.workflow) {
		for _, e := range record.Stages {
			if e.Status != Skipped && h.byID[e.ID] == nil {
				h.byID[e.ID], h.byName[e.Name] = e, append(h.byName[e.Name], e)
			}
		}
		if runs, entries = runs+1, entries+len(record.Stages); runs == recentRuns || entries > 50_000 {
			return // older runs of so large a workflow would take longer than the plan
		}
	}
}

func (h *history) explain(now *Entry) []string {
	if h.byID == nil {
		h.load()
	}
	before := h.byID[now.ID]
	if before == nil { // a new combination is compared with one of the nearest
		for _, other := range h.byName[now.Name][:min(50, len(h.byName[now.Name]))] {
			if before == nil || len(Changes(other, now)) < len(Changes(before, now)) {
				before = other
			}
		}
	}
	if before == nil {
		return []string{"not run before"}
	}
	changes := Changes(before, now)
	switch {
	case len(changes) > 0 || now.Key == artifacts.Key{}:
		return changes
	case before.Status == Failed:
		return []string{"it failed last time"}
	}
	return []string{"its result is not in the local cache"}
}
