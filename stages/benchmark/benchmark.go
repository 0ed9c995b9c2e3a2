// Package benchmark has the stages that score gene set methods against known answers.
package benchmark

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"gonum.org/v1/gonum/stat"

	"github.com/pollux/pollux/stages/internal/stats"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

func declare(name, help, measure string, spec any) *workflow.Type {
	return &workflow.Type{Name: name, Version: 1, Help: help, Makes: "benchmark", Spec: spec, Results: []workflow.Result{
		{Name: workflow.MetricsFile, Help: fmt.Sprintf("mean_%s, median_%[1]s, queries, candidates", measure)},
		{Name: "items.tsv", Help: "query, size, " + measure},
	}}
}

// Scored is what every benchmark measures.
type Scored struct {
	Scores workflow.File `in:"scores" file:"z.tsv" help:"a matrix with a row for each query and a column for each set"`
	Sizes  workflow.File `in:"sizes" file:"sets.tsv" beside:"scores" optional:"true" help:"a table with the columns set and size; by default the one beside the scores"`
}

func readSizes(job *workflow.Job, file workflow.File) (sizes map[string]string, err error) {
	sizes = map[string]string{}
	if !workflow.Given(file) {
		return sizes, nil
	}
	return sizes, job.Read(file, func(name string, content io.Reader) error {
		return table.ReadColumns(name, content, []string{"set", "size"}, func(_ *table.Reader, fields []string) error {
			sizes[fields[0]] = cmp.Or(sizes[fields[0]], fields[1]) // the queries come first
			return nil
		})
	})
}

func write(job *workflow.Job, name string, queries []string, values []float64, sizes map[string]string, candidates int) error {
	return errors.Join(
		job.Write("items.tsv", func(out io.Writer) error {
			w := table.NewWriter(out, "query", "size", name)
			for i, query := range queries {
				w.Text(query, cmp.Or(sizes[query], "NA")).Float(values[i]).EndRow()
			}
			return w.Flush()
		}),
		workflow.WriteJSON(job, workflow.MetricsFile, map[string]float64{
			"mean_" + name: stat.Mean(values, nil), "median_" + name: stats.Median(values), "queries": float64(len(queries)), "candidates": float64(candidates),
		}),
	)
}
