// Package outcomes serves the stages that read other stages' metrics.
package outcomes

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/stages/internal/tidy"
	"github.com/pollux/pollux/workflow"
)

// Pairing has the parameters that say how outcomes are averaged and compared.
type Pairing struct {
	Reference []string `with:"reference" help:"what the others are tested against, as name=value, such as method=mashup or stage=NAME; by default the first"`
	Over      []string `with:"over" help:"the gathered parameters to average over; by default seed, and any NAME_seed"`
}

// Check implements workflow.Checker.
func (p Pairing) Check() error {
	if at := slices.IndexFunc(p.Reference, func(text string) bool { return !strings.Contains(text, "=") }); at >= 0 {
		return fmt.Errorf("reference must be name=value, not %q", p.Reference[at])
	}
	return nil
}

// Settle fills in the default of Over, or checks the user's.
func (p *Pairing) Settle(all []tidy.Outcome) error {
	settings, _, _ := tidy.Names(all)
	for _, name := range p.Over {
		if !slices.Contains(settings, name) {
			return fmt.Errorf("over has %q, which is no gathered parameter of a result with metrics; the choices are %s", name, strings.Join(settings, ", "))
		}
	}
	if p.Over == nil {
		p.Over = tidy.Seeds(all)
	}
	return nil
}

// Tests tests each group against its reference.
func (p Pairing) Tests(all []tidy.Outcome, wilcoxon bool) ([]tidy.Test, error) {
	var reference tidy.Settings
	for _, text := range p.Reference {
		name, value, _ := strings.Cut(text, "=")
		reference = append(reference, tidy.Setting{Name: name, Value: value})
		// A parameter that --set has pinned is no longer among the settings.
		if slices.ContainsFunc(all, func(o tidy.Outcome) bool { return o.Get(name) != "" }) && !slices.ContainsFunc(all, func(o tidy.Outcome) bool { return o.Get(name) == value }) {
			return nil, fmt.Errorf("no result has the reference's %s", text)
		}
	}
	_, _, measures := tidy.Names(all)
	return tidy.Tests(tidy.Groups(all, p.Over...), reference, measures, wilcoxon), nil
}

// Settings returns a member's stage and gathered values.
func Settings(member workflow.Member) tidy.Settings {
	settings := tidy.Settings{{Name: tidy.Stage, Value: cmp.Or(member.Source(), "results")}}
	for _, s := range member.Sweep {
		settings = append(settings, tidy.Swept(s.Name, s.Value))
	}
	return settings
}

// Read returns the outcomes of the members that have metrics.
func Read(job *workflow.Job, results workflow.Input) (all []tidy.Outcome, err error) {
	for _, member := range results {
		o, file := tidy.Outcome{Settings: Settings(member)}, member.File(workflow.MetricsFile)
		if !workflow.Given(file) {
			continue
		}
		text, err := workflow.Parse(job, file, func(_ string, r io.Reader) ([]byte, error) { return io.ReadAll(r) })
		if items := cmp.Or(member.File("folds.tsv"), member.File("items.tsv")); workflow.Given(items) && err == nil {
			o.Items, err = workflow.Parse(job, items, readItems)
		}
		if err != nil {
			return nil, err
		}
		o.Metrics, _ = workflow.ParseMetrics(text)
		all = append(all, o)
	}
	return all, nil
}

// readItems passes over the columns that describe an item rather than measure it.
func readItems(name string, file io.Reader) (map[string]map[string]float64, error) {
	isMeasure := func(column string) bool {
		return !slices.Contains([]string{"genes", "size", "epochs", "best_epoch"}, column)
	}
	m, err := table.ReadScores(name, file, func(string) bool { return true }, isMeasure)
	items := map[string]map[string]float64{}
	for j, measure := range m.ColNames {
		items[measure] = map[string]float64{}
		for i, item := range m.RowNames[:m.Values.Rows] {
			if v := float64(m.Values.At(i, j)); !math.IsNaN(v) {
				items[measure][item] = v
			}
		}
	}
	return items, err
}
