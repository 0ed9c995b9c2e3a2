package workflow

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pollux/pollux/artifacts"
)

// A Comparison is what differs between two runs.
type Comparison struct {
	// Changes are in the workflow's parameters, the release, the device and the machine.
	Changes []string     `json:"changes"`
	Stages  []Difference `json:"stages"`
	// Same counts the stages that are not listed, as nothing of them differs.
	Same int `json:"same"`
}

// A Difference is of one stage at one combination.
type Difference struct {
	ID string `json:"id"`
	// Changes are in what enters its key, or in its being there at all.
	Changes []string       `json:"changes,omitempty"`
	Metrics []MetricChange `json:"metrics,omitempty"`
	// Unpaired is set if only one of the runs has a result for it.
	Unpaired bool `json:"unpaired,omitempty"`
	// Files are the results whose bytes differ, or that only one run has.
	Files []string `json:"files,omitempty"`
}

// A MetricChange has nil for a run that lacks the metric.
type MetricChange struct {
	Name   string   `json:"name"`
	Before *float64 `json:"before"`
	After  *float64 `json:"after"`
}

// Compare lists what differs between two runs.
func Compare(before, now *RunRecord) (c Comparison) {
	for _, name := range union(before.Params, now.Params) {
		c.Changes = append(c.Changes, valueChanges(false, name, before.param(name), now.param(name))...)
	}
	for _, pair := range [][3]string{
		{"release", before.Release, now.Release}, {"device", before.Device.String(), now.Device.String()}, {"machine", before.Machine.String(), now.Machine.String()},
	} {
		if pair[1] != pair[2] {
			c.Changes = append(c.Changes, fmt.Sprintf("%s %s -> %s", pair[0], pair[1], pair[2]))
		}
	}
	earlier, met := before.index(), map[*Entry]bool{}
	for _, e := range now.Stages {
		old := earlier.counterpart(e, now)
		d := differ(old, e)
		met[old] = true
		if d.Changes == nil && d.Metrics == nil && d.Files == nil {
			c.Same++
		} else {
			c.Stages = append(c.Stages, d)
		}
	}
	for _, e := range before.Stages {
		if !met[e] {
			c.Stages = append(c.Stages, Difference{ID: e.ID, Unpaired: true, Changes: []string{"only in the first run"}})
		}
	}
	return c
}

// param returns a parameter's value, or its values if it was swept.
func (record *RunRecord) param(name string) json.RawMessage {
	values := map[string]bool{}
	for _, e := range record.Stages {
		if value, swept := e.Sweep[name]; swept {
			values[string(value)] = true
		}
	}
	if len(values) == 0 {
		return record.Params[name]
	}
	return json.RawMessage("[" + strings.Join(slices.Sorted(maps.Keys(values)), ",") + "]")
}

func differ(old, now *Entry) Difference {
	d := Difference{ID: now.ID}
	switch {
	case old == nil:
		d.Unpaired, d.Changes = true, []string{"only in the second run"}
		return d
	case old.HasResult() != now.HasResult():
		d.Unpaired, d.Changes = true, []string{fmt.Sprintf("status %s -> %s", old.Status, now.Status)}
		return d
	}
	d.Changes = Changes(old, now)
	for _, name := range union(old.Metrics, now.Metrics) {
		if a, b := old.metric(name), now.metric(name); a == nil || b == nil || *a != *b {
			d.Metrics = append(d.Metrics, MetricChange{name, a, b})
		}
	}
	before, after := old.contents(), now.contents()
	for _, name := range union(before, after) {
		if before[name] != after[name] {
			d.Files = append(d.Files, name)
		}
	}
	return d
}

// contents returns the results' bytes by name. Modes and empty folders do not count.
func (e *Entry) contents() map[string]artifacts.Blob {
	blobs := map[string]artifacts.Blob{}
	for _, file := range e.Results {
		if isFile(file) {
			blobs[file.Name] = file.Blob
		}
	}
	return blobs
}

func (e *Entry) metric(name string) *float64 {
	if value, ok := e.Metrics[name]; ok {
		return &value
	}
	return nil
}

// HasResult reports whether the stage ran or was cached.
func (e *Entry) HasResult() bool { return e.Status == Ran || e.Status == Cached }

// A runIndex finds a run's entries.
type runIndex struct {
	byID   map[string]*Entry
	byName map[string][]*Entry
	params []Setting
}

func (record *RunRecord) index() runIndex {
	x := runIndex{map[string]*Entry{}, map[string][]*Entry{}, record.Params.settings()}
	for _, e := range record.Stages {
		x.byID[e.ID], x.byName[e.Name] = e, append(x.byName[e.Name], e)
	}
	return x
}

// counterpart returns the entry that stands for one of another run, where a parameter may be swept that here is not, or nil.
func (x runIndex) counterpart(e *Entry, of *RunRecord) *Entry {
	if same := x.byID[e.ID]; same != nil {
		return same
	}
	settings, others := slices.Concat(e.Sweep.settings(), of.Params.settings()), x.byName[e.Name]
	others = others[:min(len(others), 200)]
	if at := slices.IndexFunc(others, func(other *Entry) bool { return agrees(other.Sweep.settings(), settings) }); at >= 0 && agrees(x.params, e.Sweep.settings()) {
		return others[at]
	}
	return nil
}

// causes returns the changes since an earlier run in an entry and all upstream of it, but for those that only follow from others.
func (g *Graph) causes(before, now *RunRecord, of *Entry) (causes []string) {
	earlier := before.index()
	for _, n := range g.withUpstream(func(n *node) bool { return n.id == of.ID }) {
		e := *now.Stages[n.index]
		old := earlier.counterpart(&e, now)
		if old == nil && len(earlier.byName[e.Name]) > 0 {
			old = earlier.byName[e.Name][0]
		}
		if old == nil || !old.HasResult() || !e.HasResult() {
			continue
		}
		e.Inputs = maps.Clone(e.Inputs)
		for _, input := range n.inputs {
			sameSources := slices.EqualFunc(old.Inputs[input.Name], e.Inputs[input.Name], func(a, b InputFile) bool { return stageOf(a.From) == stageOf(b.From) })
			if _, given := e.Inputs[input.Name]; given && input.sources[0].node != nil && sameSources {
				e.Inputs[input.Name] = nil
			}
		}
		changes := Changes(old, &e)
		if len(e.Sources) > 0 && len(changes) == 0 && !slices.Equal(old.Results, e.Results) {
			changes = []string{"the download changed"}
		}
		for _, change := range changes {
			causes = append(causes, e.Name+": "+change)
		}
	}
	return slices.Compact(causes)
}

func stageOf(id string) string {
	name, _, _ := strings.Cut(id, "/")
	return name
}
