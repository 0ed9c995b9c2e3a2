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
	// Estimate is missing if the stage is cached, or nothing tells what it takes.
	Estimate *Estimate `json:"estimate,omitempty"`
}

// An Outlook is what a run would do.
type Outlook struct {
	Stages []Forecast `json:"stages"`
	// Estimate is for all the stages that have one.
	Estimate Estimate `json:"estimate"`
}

// Plan says what Run would do, from the local cache alone. It stores no result, and needs no GPU.
func Plan(ctx context.Context, graph *Graph, options Options) (*Outlook, error) {
	r, err := newRunner(graph, options)
	if err != nil {
		return nil, err
	}
	f := forecaster{r.newPlanner(false), &history{ctx: ctx, cache: r.Cache, workflow: graph.Name}, newEstimator(&r.Options)}
	forecasts := make([]Forecast, len(graph.nodes))
	for i, n := range graph.nodes {
		forecasts[i], err = f.forecast(ctx, n)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, fmt.Errorf("stage %s: %w", n.id, err)
		}
	}
	return &Outlook{forecasts, f.estimates.whole}, nil
}

// A forecaster puts what a planner finds into words and figures.
type forecaster struct {
	*planner
	past      *history
	estimates *estimator
}

func (p forecaster) forecast(ctx context.Context, n *node) (Forecast, error) {
	s := &stage{node: n, entry: newEntry(n)}
	if err := p.findCached(ctx, s); err != nil {
		return Forecast{}, err
	}
	f := Forecast{ID: n.id, Action: "run", Key: s.entry.Key}
	for _, up := range p.awaited(n) {
		f.Action, f.After = "wait", append(f.After, up.id)
	}
	f.After = slices.Compact(f.After)
	switch {
	case p.records[n] != nil:
		f.Action = "cached"
		if n.volatile() {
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
		f.Why = p.past.explain(s.entry)
	}
	p.vouch(n)
	root, err := p.foresee(ctx, s)
	if root != nil {
		f.Estimate, err = p.weigh(root)
	}
	if f.After == nil {
		f.Tasks = s.entry.Tasks
	}
	switch {
	case err != nil && (f.After == nil || root == nil && p.certain[n]):
		f.Why = append(f.Why, "it will fail: "+err.Error())
	case err != nil:
		f.Why = append(f.Why, "it may fail: "+err.Error())
	case f.Estimate == nil && p.past.lastRan(n) != nil:
		f.Estimate = p.estimates.recall(n, p.past.lastRan(n))
	}
	return f, nil
}

// weigh counts a stage's tasks, and estimates it if its type can.
func (p forecaster) weigh(root *piece) (*Estimate, error) {
	var declared float64
	for part := range root.reached() {
		declared += part.needs.Seconds
		if part.record == nil {
			root.stage.entry.Tasks.Ran++
		}
	}
	err := p.admit(root)
	if _, sketches := root.stage.spec.(Sketcher); declared == 0 && !sketches {
		return nil, err
	}
	return p.estimates.add(root), err
}
