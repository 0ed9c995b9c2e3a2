package workflow

import (
	"cmp"
	"context"

	"github.com/pollux/pollux/artifacts"
)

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
		runs, entries = runs+1, entries+len(record.Stages)
		if runs == recentRuns || entries > 50_000 {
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
