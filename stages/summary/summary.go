// Package summary has the stage that tabulates and tests other stages' metrics.
package summary

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/pollux/pollux/stages/internal/tidy"
	"github.com/pollux/pollux/stages/outcomes"
	"github.com/pollux/pollux/workflow"
)

// Type is the stage type summary.
var Type = &workflow.Type{
	Name: "summary", Version: 3, Makes: "summary", Spec: spec{},
	Help: "Tabulates the metrics of gathered stages, and tests them against a reference over their folds or items.",
	Results: []workflow.Result{
		{Name: "summary.tsv", Help: "a row for each stage and combination: its parameters and metrics"},
		{Name: "means.tsv", Help: "each metric's mean and standard error over the seeds"},
		{Name: "tests.tsv", Help: "group, reference, measure, pairs, difference, p: two-sided and paired, on the rows of folds.tsv or items.tsv"},
	},
}

type spec struct {
	Results workflow.Input `in:"results" kinds:"any" list:"true" located:"true" help:"stages with metrics"`
	Test    string         `with:"test" default:"t" oneof:"t,wilcoxon" help:"the paired test"`
	outcomes.Pairing
}

func (s spec) Run(job *workflow.Job) error {
	all, err := outcomes.Read(job, s.Results)
	if err != nil {
		return err
	} else if all == nil {
		return errors.New("none of the results has a metrics.json")
	}
	if err := s.Settle(all); err != nil {
		return err
	}
	tests, err := s.Tests(all, s.Test == "wilcoxon")
	if err != nil {
		return fmt.Errorf("%w; the results are %s", err, s.labels())
	}
	return errors.Join(
		job.Write("summary.tsv", func(w io.Writer) error { return tidy.Write(w, all) }),
		job.Write("means.tsv", func(w io.Writer) error { return tidy.WriteMeans(w, all, s.Over...) }),
		job.Write("tests.tsv", func(w io.Writer) error { return tidy.WriteTests(w, tests) }),
	)
}

func (s spec) labels() string {
	const most = 20
	var labels []string
	for _, member := range s.Results {
		labels = append(labels, member.Label)
	}
	if len(labels) > most {
		labels = append(labels[:most], "…")
	}
	return strings.Join(labels, ", ")
}
