package stages

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/tidy"
	"github.com/pollux/pollux/workflow"
)

// swept returns a run's swept stages, but those without metrics if others have some, and the swept parameters that are seeds.
func swept(record *workflow.RunRecord) (outcomes []tidy.Outcome, seeds []string) {
	hasMetrics := map[string]bool{}
	for _, e := range record.Stages {
		if len(e.Sweep) > 0 && len(e.Metrics) > 0 {
			hasMetrics[e.Name] = true
		}
	}
	for _, e := range record.Stages {
		if len(e.Sweep) == 0 || len(hasMetrics) > 0 && !hasMetrics[e.Name] {
			continue
		}
		o := tidy.Outcome{Settings: tidy.Settings{{Name: tidy.Stage, Value: e.Name}}, Metrics: e.Metrics}
		for _, name := range slices.Sorted(maps.Keys(e.Sweep)) {
			o.Settings = append(o.Settings, tidy.Swept(name, workflow.Show(e.Sweep[name])))
		}
		outcomes = append(outcomes, o)
	}
	return outcomes, tidy.Seeds(outcomes)
}

// SweepTables returns the tidy tables of a run's sweep by their file names, if it has one.
func SweepTables(record *workflow.RunRecord) map[string][]byte {
	outcomes, seeds := swept(record)
	if outcomes == nil {
		return nil
	}
	var all, means bytes.Buffer
	_, _ = tidy.Write(&all, outcomes), tidy.WriteMeans(&means, outcomes, seeds...) // into memory
	return map[string][]byte{workflow.SweepFile: all.Bytes(), workflow.SweepMeansFile: means.Bytes()}
}

// A SeedMean is a stage's metrics at one combination, averaged over its seeds, with each one's standard error as NAME_se.
type SeedMean struct {
	ID      string
	Seeds   int
	Metrics map[string]float64
}

// SeedMeans returns the means of the combinations that have several seeds.
func SeedMeans(record *workflow.RunRecord) (means []SeedMean) {
	outcomes, seeds := swept(record)
	_, metrics, _ := tidy.Names(outcomes)
	for _, g := range tidy.Groups(outcomes, seeds...) {
		m := SeedMean{ID: strings.TrimSuffix(g.Get(tidy.Stage)+"/"+g.Without(tidy.Stage).String(), "/"), Metrics: map[string]float64{}}
		for _, name := range metrics {
			if values := g.Metric(name); len(values) > 1 && !tidy.IsError(name, metrics) {
				m.Metrics[name], m.Metrics[name+"_se"] = tidy.MeanSE(values)
				m.Seeds = max(m.Seeds, len(values))
			}
		}
		if m.Seeds > 0 {
			means = append(means, m)
		}
	}
	return means
}
