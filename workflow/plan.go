package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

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
	// Estimate is missing if the stage is cached, or nothing tells what it takes.
	Estimate *Estimate `json:"estimate,omitempty"`
}

// An Outlook is what a run would do.
type Outlook struct {
	Stages []Forecast `json:"stages"`
	// Estimate is for all the stages that have one.
	Estimate Estimate `json:"estimate"`
}

// Plan says what Run would do, from the local cache alone. It stores no result.
func Plan(ctx context.Context, graph *Graph, options Options) (*Outlook, error) {
	r, err := newRunner(graph, options)
	if err != nil {
		return nil, err
	}
	r.files.sketches = new(sketchpad)
	p := planner{
		runner: r, past: history{ctx: ctx, cache: r.Cache, workflow: graph.Name}, estimates: newEstimator(&r.Options),
		records: map[*node]*artifacts.Record{}, standIns: map[*node]func() *artifacts.Record{},
	}
	forecasts := make([]Forecast, len(graph.nodes))
	for i, n := range graph.nodes {
		forecasts[i], err = p.forecast(ctx, n)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, fmt.Errorf("stage %s: %w", n.id, err)
		}
	}
	return &Outlook{forecasts, p.estimates.whole}, nil
}

type planner struct {
	*runner
	past      history
	estimates *estimator
	records   map[*node]*artifacts.Record
	// standIns are for the stages that will run. They are drawn when first wanted.
	standIns map[*node]func() *artifacts.Record
}

func (p *planner) forecast(ctx context.Context, n *node) (Forecast, error) {
	s, f := &stage{node: n, entry: newEntry(n)}, Forecast{ID: n.id, Action: "wait"}
	task, err := p.bind(ctx, n, s.entry, func(n *node) *artifacts.Record { return p.records[n] })
	if err != nil {
		return f, err
	}
	for _, up := range n.upstream() {
		if p.records[up] == nil {
			f.After = append(f.After, up.id)
		}
	}
	if f.After = slices.Compact(f.After); f.After == nil {
		f.Action, f.Key = "run", task.Key()
		if !p.forced[n] {
			p.records[n] = p.Cache.Peek(ctx, f.Key)
		}
	}
	switch {
	case p.records[n] != nil:
		if f.Action = "cached"; n.volatile() {
			f.Why = []string{"the run will ask the server whether that is current"}
		}
		s.entry.describe(n, p.records[n])
		f.Why = append(f.Why, p.graph.unreadable(n, s.entry)...)
		return f, nil
	case p.measured[n]:
		f.Why = []string{"its time or memory is checked"}
	case p.forced[n]:
		f.Why = []string{"forced"}
	default:
		s.entry.Key = f.Key
		f.Why = p.past.explain(s.entry)
	}
	if f.Action == "wait" {
		task = p.bindStandIns(ctx, n)
	}
	if task != nil {
		if f.Estimate, err = p.weigh(ctx, s, task); f.Action == "run" {
			if f.Tasks = s.entry.Tasks; err != nil {
				f.Why = append(f.Why, "it will fail: "+err.Error())
			}
		} else if err != nil {
			f.Why = append(f.Why, "it may fail: "+err.Error())
		}
	}
	if f.Estimate == nil && err == nil {
		if past := p.past.lastRan(n); past != nil {
			f.Estimate = p.estimates.recall(n, past)
		}
	}
	return f, nil
}

// bindStandIns returns the task that a stage would have if the stand-ins were real, or nil.
func (p *planner) bindStandIns(ctx context.Context, n *node) *Task {
	recordOf := func(up *node) *artifacts.Record {
		if standIn := p.standIns[up]; standIn != nil {
			return standIn()
		}
		return p.records[up]
	}
	if n.typ == commandType || slices.ContainsFunc(n.upstream(), func(up *node) bool { return recordOf(up) == nil }) {
		return nil
	}
	task, _ := p.bind(ctx, n, newEntry(n), recordOf) // a stand-in need not have every file
	return task
}

// weigh splits a stage, counts its tasks, and estimates it if its type can.
func (p *planner) weigh(ctx context.Context, s *stage, task *Task) (*Estimate, error) {
	root := &piece{stage: s, task: task, key: task.Key()}
	if err := p.split(ctx, root); err != nil {
		return nil, err
	}
	var declared float64
	for part := range root.reached() {
		if p.wanted(part) {
			part.record = p.Cache.Peek(ctx, part.key)
		}
		if declared += part.needs.Seconds; part.record == nil {
			s.entry.Tasks.Ran++
		}
	}
	_, sketches := s.spec.(Sketcher)
	if found := root.record; found != nil || sketches {
		p.standIns[s.node] = sync.OnceValue(func() *artifacts.Record {
			if found != nil {
				return found
			}
			return p.sketch(ctx, root, task)
		})
	}
	err := p.admit(root)
	if declared == 0 && !sketches {
		return nil, err
	}
	return p.estimates.add(root), err
}

// history is the stages of a workflow's latest runs, read when first needed.
type history struct {
	ctx      context.Context
	cache    *artifacts.Cache
	workflow string
	byID     map[string]*Entry
	ran      map[string]*Entry   // by id, and for any combination by name and a slash
	byName   map[string][]*Entry // the newest first
}

func (h *history) load() {
	if h.byID != nil {
		return
	}
	h.byID, h.ran, h.byName = map[string]*Entry{}, map[string]*Entry{}, map[string][]*Entry{}
	runs, entries := 0, 0
	for record := range SavedRuns(h.ctx, h.cache, h.workflow) {
		for _, e := range record.Stages {
			if e.Status == Ran {
				h.ran[e.ID], h.ran[e.Name+"/"] = cmp.Or(h.ran[e.ID], e), cmp.Or(h.ran[e.Name+"/"], e)
			}
			if e.Status != Skipped && h.byID[e.ID] == nil {
				h.byID[e.ID], h.byName[e.Name] = e, append(h.byName[e.Name], e)
			}
		}
		if runs, entries = runs+1, entries+len(record.Stages); runs == recentRuns || entries > 50_000 {
			return // older runs of so large a workflow would take longer than the plan
		}
	}
}

func (h *history) lastRan(n *node) *Entry {
	h.load()
	return cmp.Or(h.ran[n.id], h.ran[n.name+"/"])
}

func (h *history) explain(now *Entry) []string {
	h.load()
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
