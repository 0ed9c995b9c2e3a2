package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// ErrCheckFailed is Run's error when every stage ran and a check failed. The record has the verdicts.
var ErrCheckFailed = errors.New("a check failed")

// Passed is the Status of a Verdict that is neither Failed nor Skipped.
const Passed Status = "passed"

// A Verdict is what came of one bound of a check, at one combination.
type Verdict struct {
	// Metric is STAGE.NAME, and At its combination.
	Metric string `json:"metric"`
	At     string `json:"at,omitempty"`
	Rule   string `json:"rule"`
	Status Status `json:"status"`
	// Value is the metric's, and Reference that of the other point or the baseline.
	Value     *float64 `json:"value,omitempty"`
	Reference *float64 `json:"reference,omitempty"`
	Message   string   `json:"message"`
	// Changes are the parameters, files and versions behind a failure that differ from the baseline, or else from the last run that passed.
	Changes []string `json:"changes,omitempty"`
}

// Name is the metric with its combination.
func (v Verdict) Name() string { return v.Metric + parenthesised(v.At) }

// A reading is a metric's value at one combination, or its mean over several.
type reading struct {
	settings []Setting
	over     []string // the values that were averaged over
	entries  []*Entry
	value    float64
	missing  string // why there is no value
}

// readings returns the stage's combinations in a run that are selected.
func (c check) readings(record *RunRecord, selected selection) (all []*reading) {
	groups := map[string]*reading{}
	for _, e := range record.Stages {
		if e.Name != c.stage || !selected.has(e.Sweep.settings()) {
			continue
		}
		settings := slices.DeleteFunc(e.Sweep.settings(), func(s Setting) bool { return slices.Contains(c.meanOver, s.Name) })
		r := groups[describe(settings)]
		if r == nil {
			r = &reading{settings: settings}
			groups[describe(settings)], all = r, append(all, r)
		}
		r.over = append(r.over, describe(slices.DeleteFunc(e.Sweep.settings(), func(s Setting) bool { return has(settings, s.Name) })))
		value, missing := c.read(e)
		r.entries, r.value, r.missing = append(r.entries, e), r.value+value, cmp.Or(r.missing, missing)
	}
	for _, r := range all {
		r.value /= float64(len(r.entries))
		slices.Sort(r.over)
	}
	return all
}

func (c check) read(e *Entry) (value float64, missing string) {
	value, ok := e.Metrics[c.metric]
	switch {
	case e.Status == Failed || e.Status == Skipped:
		return 0, fmt.Sprintf("stage %s has the status %s", e.ID, e.Status)
	case c.measures() && e.Memory == 0:
		return 0, fmt.Sprintf("stage %s was not measured", e.ID)
	case c.measures():
		return map[string]float64{secondsMetric: e.Seconds, memoryMetric: float64(e.Memory)}[c.metric], ""
	case !ok:
		return 0, fmt.Sprintf("stage %s has no finite metric %s; it has %s", e.ID, c.metric, cmp.Or(strings.Join(slices.Sorted(maps.Keys(e.Metrics)), ", "), "none"))
	}
	return value, ""
}

func (c check) format(value float64) string {
	if c.metric == memoryMetric {
		return humanize.SIWithDigits(value, 1, "B")
	}
	return strconv.FormatFloat(value, 'g', 6, 64)
}

// A judge holds a finished run to its checks.
type judge struct {
	graph            *Graph
	record, baseline *RunRecord
	// earlier is the run that a failure is explained against, or nil.
	earlier func() *RunRecord
}

func (j judge) verdicts() (all []Verdict) {
	for _, c := range j.graph.checks {
		for _, r := range c.rules {
			blank := Verdict{Metric: c.stage + "." + c.metric, At: describe(c.where.written), Rule: r.field, Status: Skipped}
			var verdicts []Verdict
			switch {
			case len(j.graph.Request.Stages) > 0 && !slices.Contains(j.graph.Stages(), c.stage):
				blank.Message = "its stage was not asked for"
			case r.needsBaseline() && j.baseline == nil:
				blank.Message = "there is no --baseline"
			default:
				blank.Status, blank.Message = Failed, "the check matches no combination of this run"
				verdicts = j.apply(c, r, blank)
			}
			if verdicts == nil {
				verdicts = []Verdict{blank}
			}
			all = append(all, verdicts...)
		}
	}
	return all
}

func (j judge) apply(c check, r rule, blank Verdict) (verdicts []Verdict) {
	var others []*reading
	if r.needsBaseline() {
		others = c.readings(j.baseline, selection{})
	} else if r.point.written != nil {
		others = c.readings(j.record, c.where.movedTo(r.point))
	}
	for _, own := range c.readings(j.record, c.where) {
		// The other point is like this one in all that the rule does not name. So is the baseline's, but for what neither run swept.
		shared := slices.DeleteFunc(slices.Concat(own.settings, j.record.Params.settings()), func(s Setting) bool { return r.point.covers(s.Name) })
		references := slices.DeleteFunc(slices.Clone(others), func(other *reading) bool {
			return !agrees(other.settings, shared) || r.needsBaseline() && !agrees(j.baseline.Params.settings(), own.settings)
		})
		if slices.ContainsFunc(references, func(other *reading) bool { return other.entries[0] == own.entries[0] }) {
			if !slices.ContainsFunc(own.settings, func(s Setting) bool { return r.point.covers(s.Name) }) {
				v := blank
				v.At, v.Message = describe(own.settings), fmt.Sprintf("does not vary with %s, so it has nothing to be compared with", r.point.written[0].Name)
				verdicts = append(verdicts, v)
			}
			continue // it is the other point
		}
		if len(references) == 0 {
			references = []*reading{nil}
		}
		for _, reference := range references {
			v := blank
			v.At = describe(own.settings)
			c.decide(&v, r, own, reference)
			if v.Status == Failed && j.earlier() != nil {
				v.Changes = j.graph.causes(j.earlier(), j.record, own.entries[0])
			}
			verdicts = append(verdicts, v)
		}
	}
	return verdicts
}

func (c check) decide(v *Verdict, r rule, own, reference *reading) {
	v.Message = own.missing
	if own.missing != "" {
		return
	}
	v.Value = &own.value
	bound, basis := r.limit, ""
	if r.point.written != nil || r.needsBaseline() {
		basis = "the baseline"
		if !r.needsBaseline() {
			basis = describe(cmp.Or(reference, &reading{settings: r.point.written}).settings)
		}
		if reference == nil || reference.missing != "" {
			v.Message = fmt.Sprintf("there is no value for %s%s", basis, parenthesised(cmp.Or(reference, &reading{}).missing))
			return
		}
		if r.needsBaseline() && !slices.Equal(own.over, reference.over) {
			v.Message = fmt.Sprintf("is a mean over %v, but the baseline's is over %v", own.over, reference.over)
			return
		}
		if r.field == "max_drop" && !r.relative && reference.value != 0 && r.limit >= math.Abs(reference.value) {
			v.Reference = &reference.value
			v.Message = fmt.Sprintf("may drop by %s, which is all of the baseline's %s; give a smaller max_drop, or a percentage such as 2%%", c.format(r.limit), c.format(reference.value))
			return
		}
		margin := r.limit
		if r.relative {
			margin *= math.Abs(reference.value)
		}
		if r.field == "below" || r.field == "max_drop" {
			margin = -margin
		}
		v.Reference, bound, basis = &reference.value, reference.value+margin, fmt.Sprintf(", as %s has %s", basis, c.format(reference.value))
	}
	// A sum such as 0.1 + 0.2 must not fail a value that is exactly on its bound.
	order := cmp.Compare(own.value, bound)
	if math.Abs(own.value-bound) <= 1e-12*math.Abs(bound) {
		order = 0
	}
	need, holds := "at least", order >= 0
	switch {
	case r.field == "above" && r.limit == 0:
		need, holds = "more than", order > 0
	case r.field == "below" && r.limit == 0:
		need, holds = "less than", order < 0
	case r.field == "max" || r.field == "max_rise" || r.field == "below":
		need, holds = "at most", order <= 0
	}
	v.Message = fmt.Sprintf("is %s, and must be %s %s%s", c.format(own.value), need, c.format(bound), basis)
	if holds {
		v.Status = Passed
	}
}
