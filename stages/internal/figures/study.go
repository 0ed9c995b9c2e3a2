package figures

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/pollux/pollux/stages/internal/chart"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/stages/internal/tidy"
)

// A View is the user's choice of what to show. Whatever is empty gets a default.
type View struct {
	X, Colour, Facet string
	Y                []string
}

// Check rejects a choice that none of the outcomes has.
func (v View) Check(all []tidy.Outcome) error {
	settings, metrics, _ := tidy.Names(all)
	choices := func(names []string) string {
		return cmp.Or(strings.Join(names, ", "), "none, as no result has metrics")
	}
	for _, choice := range []tidy.Setting{{Name: "x", Value: v.X}, {Name: "colour", Value: v.Colour}, {Name: "facet", Value: v.Facet}} {
		if choice.Value != "" && !slices.Contains(settings, choice.Value) {
			return fmt.Errorf("%s is %q, which is no gathered parameter of a result with metrics; the choices are %s", choice.Name, choice.Value, choices(settings))
		}
	}
	for _, name := range v.Y {
		if !slices.Contains(metrics, name) {
			return fmt.Errorf("y is %q, which is no result's metric; the choices are %s", name, choices(metrics))
		}
	}
	return nil
}

// A Study is outcomes that can be compared, as they have metrics in common.
type Study struct {
	View
	Outcomes []tidy.Outcome
	// Tests are of its groups against their references.
	Tests  []tidy.Test
	over   []string
	groups []tidy.Group
}

// Studies sorts outcomes by the metrics that they have, and averages them over some settings.
func Studies(all []tidy.Outcome, view View, over []string) (studies []Study) {
	for _, o := range all {
		_, own, _ := tidy.Names([]tidy.Outcome{o})
		at := slices.IndexFunc(studies, func(s Study) bool {
			first, shared := s.Outcomes[0], 0
			for _, name := range own {
				if _, ok := first.Metrics[name]; ok {
					shared++
				}
			}
			// The two benchmarks share their counts, and no more.
			return first.Get(tidy.Stage) == o.Get(tidy.Stage) || 2*shared > min(len(own), len(first.Metrics))
		})
		if at < 0 {
			at, studies = len(studies), append(studies, Study{View: view, over: over})
		}
		studies[at].Outcomes = append(studies[at].Outcomes, o)
	}
	for i := range studies {
		s := &studies[i]
		s.groups = tidy.Groups(s.Outcomes, over...)
		for _, choice := range []*string{&s.Colour, &s.Facet} {
			if s.values(*choice) == nil { // it is another study's
				*choice = ""
			}
		}
	}
	return studies
}

// values returns a setting's distinct values in the order of the groups, without "".
func (s Study) values(setting string) (values []string) {
	for _, g := range s.groups {
		if v := g.Get(setting); v != "" && !slices.Contains(values, v) {
			values = append(values, v)
		}
	}
	return values
}

// varying returns the settings that tell the groups apart.
func (s Study) varying() []string {
	settings, _, _ := tidy.Names(s.Outcomes)
	return slices.DeleteFunc(settings, func(name string) bool { return len(s.values(name)) < 2 })
}

func (s Study) stages() string { return table.Few(s.values(tidy.Stage)) }

// label spells some settings out. One that is alone needs no name, unless it is a bare number or a switch.
func label(settings tidy.Settings, names []string) string {
	var parts []string
	for _, name := range names {
		switch v := settings.Get(name); {
		case v == "":
		case name == tidy.Stage || len(names) == 1 && !table.IsNumber(v) && v != "true" && v != "false":
			parts = append(parts, v)
		default:
			parts = append(parts, name+"="+v)
		}
	}
	return cmp.Or(strings.Join(parts, ", "), settings.Get(tidy.Stage))
}

// keys names each group, in the style of its value of the setting for colour.
func (s Study) keys() (keys []chart.Key) {
	varying := s.varying()
	if len(varying) == 0 { // a lone group still says what it is
		varying, _, _ = tidy.Names([]tidy.Outcome{{Settings: s.groups[0].Settings}})
	}
	colour := cmp.Or(s.Colour, append(varying, tidy.Stage)[0])
	for _, g := range s.groups {
		keys = append(keys, chart.Key{Name: label(g.Settings, varying), Style: chart.Style(slices.Index(s.values(colour), g.Get(colour)))})
	}
	return keys
}

// estimate returns a metric's mean and standard error, each NaN if there is none. The error is over the
// folds where there are any, so that it means the same for a method with one seed as for one with several.
func estimate(g tidy.Group, metric string) (mean, se float64) {
	values := g.Metric(metric)
	if values == nil {
		return math.NaN(), math.NaN()
	}
	mean, se = tidy.MeanSE(values)
	if _, folds := sortedItems(g, metric); len(folds) > 1 {
		_, se = tidy.MeanSE(folds)
	} else if len(values) == 1 {
		se = stat.Mean(g.Metric(metric+"_se"), nil)
	}
	return mean, se
}

func (s Study) errorBars() string {
	over := strings.Join(s.over, " and ")
	switch {
	case s.isPrediction() && len(s.groups) < len(s.Outcomes):
		return "Each fold is averaged over " + over + ", and bars are one standard error over the folds."
	case s.isPrediction():
		return "Bars are one standard error over the folds."
	case len(s.groups) < len(s.Outcomes):
		return "Points are means over " + over + ", and bars one standard error."
	}
	return "A bar, where a stage gives one, is a standard error."
}
