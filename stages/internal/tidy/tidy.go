// Package tidy tabulates the outcomes of a sweep, and tests them against one another.
package tidy

import (
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/pollux/pollux/stages/internal/table"
)

// A Setting is a parameter's value. The stage's name is one too.
type Setting struct{ Name, Value string }

// Stage is the name of the Setting that holds the stage's.
const Stage = "stage"

// Swept returns a swept parameter's Setting, under another name if it has the stage's.
func Swept(name, value string) Setting {
	if name == Stage {
		name += "_param"
	}
	return Setting{name, value}
}

// Settings say which combination an outcome is of.
type Settings []Setting

// Get returns a setting's value, or "".
func (s Settings) Get(name string) string {
	if at := slices.IndexFunc(s, func(one Setting) bool { return one.Name == name }); at >= 0 {
		return s[at].Value
	}
	return ""
}

// Without returns the other settings.
func (s Settings) Without(names ...string) Settings {
	return slices.DeleteFunc(slices.Clone(s), func(one Setting) bool { return slices.Contains(names, one.Name) })
}

func (s Settings) String() string {
	var parts []string
	for _, one := range s {
		parts = append(parts, one.Name+"="+one.Value)
	}
	return strings.Join(parts, ",")
}

// An Outcome is one stage's results at one combination.
type Outcome struct {
	Settings
	Metrics map[string]float64
	// Items has each measure's value on each fold or query.
	Items map[string]map[string]float64
}

// Seeds returns the outcomes' settings that are called seed or NAME_seed.
func Seeds(outcomes []Outcome) []string {
	settings, _, _ := Names(outcomes)
	return slices.DeleteFunc(settings, func(name string) bool { return !strings.HasSuffix("_"+name, "_seed") })
}

// A Group is the outcomes that differ only in the settings that are averaged over.
type Group struct {
	Settings
	Outcomes []Outcome
}

// Groups returns the groups in the order in which they first appear.
func Groups(outcomes []Outcome, over ...string) (groups []Group) {
	numbers := map[string]int{}
	for _, o := range outcomes {
		settings := o.Without(over...)
		number, known := numbers[settings.String()]
		if !known {
			number, groups = len(groups), append(groups, Group{Settings: settings})
			numbers[settings.String()] = number
		}
		groups[number].Outcomes = append(groups[number].Outcomes, o)
	}
	return groups
}

// MeanSE returns the mean and its standard error, which is NaN for a single value.
func MeanSE(values []float64) (mean, se float64) {
	mean, deviation := stat.MeanStdDev(values, nil)
	return mean, deviation / math.Sqrt(float64(len(values)))
}

// Metric returns a metric's values over the group.
func (g Group) Metric(name string) (values []float64) {
	for _, o := range g.Outcomes {
		if v, ok := o.Metrics[name]; ok {
			values = append(values, v)
		}
	}
	return values
}

// Items returns a measure's mean, over the group, on each item.
func (g Group) Items(measure string) map[string]float64 {
	all, means := map[string][]float64{}, map[string]float64{}
	for _, o := range g.Outcomes {
		for item, v := range o.Items[measure] {
			all[item] = append(all[item], v)
		}
	}
	for item, values := range all {
		means[item] = stat.Mean(values, nil)
	}
	return means
}

// Names returns the outcomes' settings in their order, and their metrics and measures, sorted.
func Names(outcomes []Outcome) (settings, metrics, measures []string) {
	for _, o := range outcomes {
		for _, s := range o.Settings {
			if !slices.Contains(settings, s.Name) {
				settings = append(settings, s.Name)
			}
		}
		metrics, measures = slices.AppendSeq(metrics, maps.Keys(o.Metrics)), slices.AppendSeq(measures, maps.Keys(o.Items))
	}
	slices.Sort(metrics)
	slices.Sort(measures)
	return settings, slices.Compact(metrics), slices.Compact(measures)
}

func (s Settings) write(w *table.Writer, names []string) *table.Writer {
	for _, name := range names {
		w.Value(s.Get(name))
	}
	return w
}

// Write writes a row for each outcome: its settings and metrics.
func Write(out io.Writer, outcomes []Outcome) error {
	settings, metrics, _ := Names(outcomes)
	header := slices.Clone(settings)
	for _, name := range metrics {
		if slices.Contains(settings, name) {
			name += "_metric"
		}
		header = append(header, name)
	}
	w := table.NewWriter(out, header...)
	for _, o := range outcomes {
		o.write(w, settings)
		for _, name := range metrics {
			w.Float(stat.Mean(Group{Outcomes: []Outcome{o}}.Metric(name), nil))
		}
		w.EndRow()
	}
	return w.Flush()
}

// WriteMeans writes a row for each group and metric: the mean, its standard error, and of how many.
func WriteMeans(out io.Writer, outcomes []Outcome, over ...string) error {
	settings, metrics, _ := Names(outcomes)
	settings = slices.DeleteFunc(settings, func(name string) bool { return slices.Contains(over, name) })
	w := table.NewWriter(out, append(slices.Clone(settings), "metric", "mean", "se", "n")...)
	for _, g := range Groups(outcomes, over...) {
		for _, name := range metrics {
			if values := g.Metric(name); values != nil && !IsError(name, metrics) {
				mean, se := MeanSE(values)
				g.write(w, settings).Text(name).Float(mean).Float(se).Int(len(values)).EndRow()
			}
		}
	}
	return w.Flush()
}

// IsError reports whether a metric is another's standard error.
func IsError(name string, metrics []string) bool {
	of, ok := strings.CutSuffix(name, "_se")
	return ok && slices.Contains(metrics, of)
}
