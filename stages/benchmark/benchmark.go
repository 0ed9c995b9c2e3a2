// Package benchmark has the stages that score gene set methods against known answers.
package benchmark

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"slices"
	"strings"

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

// The stage types that are told the right answers.
var (
	Matching   = declare("benchmark.matching", "Finds how high each query ranks its right set among the candidates.", "rank", matching{})
	Enrichment = declare("benchmark.enrichment", "Finds the average precision with which each query brings up its right sets.", "auprc", enrichment{})
)

// Scored is what every benchmark measures.
type Scored struct {
	Scores workflow.File `in:"scores" file:"z.tsv" help:"a matrix with a row for each query and a column for each set"`
	Sizes  workflow.File `in:"sizes" file:"sets.tsv" beside:"scores" optional:"true" help:"a table with the columns set and size; by default the one beside the scores"`
}

// Inputs are those of the benchmarks that are told the right answers.
type Inputs struct {
	Scored
	Truth  workflow.Input `in:"truth" kinds:"files" help:"rows of a query, or its group, and a right set; or a folder with a file for each, whose first column has its sets. The sets named are the candidates"`
	Groups workflow.File  `in:"groups" file:"groups.tsv" optional:"true" help:"rows that start with a query and end with its group, such as its disease"`
}

type matching struct{ Inputs }

// Run gives NA the last ranks, and a query with several right sets their mean rank.
func (m matching) Run(job *workflow.Job) error {
	return m.run(job, "rank", func(scores []float64, right []bool) float64 {
		var own []float64
		for i, rank := range stats.Ranks(scores) {
			if right[i] {
				own = append(own, float64(len(scores)+1)-rank)
			}
		}
		return stat.Mean(own, nil)
	})
}

type enrichment struct {
	Inputs
	Order string `with:"order" default:"absolute" oneof:"absolute,signed" help:"whether a very low score counts as much as a very high one"`
}

func (e enrichment) Run(job *workflow.Job) error {
	return e.run(job, "auprc", func(scores []float64, right []bool) float64 {
		for i, v := range scores {
			if e.Order == "absolute" && !math.IsInf(v, -1) {
				scores[i] = math.Abs(v)
			}
		}
		return stats.AveragePrecision(scores, right)
	})
}

// readTruth returns the right sets of each query or group, and all that it names.
func (in Inputs) readTruth(job *workflow.Job) (right map[[2]string]bool, candidates map[string]bool, err error) {
	right, candidates = map[[2]string]bool{}, map[string]bool{}
	for _, file := range in.Truth[0].Files {
		rows, err := readEnds(job, file)
		if err != nil {
			return nil, nil, err
		}
		for _, row := range rows {
			pair := [2]string{row[0], row[1]}
			if !in.Truth[0].Lone {
				group, _, _ := strings.Cut(path.Base(file.Name), ".")
				pair = [2]string{group, row[0]}
			}
			right[pair], candidates[pair[1]] = true, true
		}
	}
	return right, candidates, nil
}

// readEnds returns the first, second and last field of each row. A header's match nothing, and do no harm.
func readEnds(job *workflow.Job, file workflow.File) ([][3]string, error) {
	return workflow.Parse(job, file, func(name string, content io.Reader) ([][3]string, error) {
		return table.Read(name, content, func(r *table.Reader) (rows [][3]string, _ error) {
			for r.Next() {
				rows = append(rows, [3]string{r.Field(0), r.Field(1), r.Field(r.Width() - 1)})
			}
			return rows, nil
		})
	})
}

func (in Inputs) readGroups(job *workflow.Job) (groupOf func(query string) string, err error) {
	if !workflow.Given(in.Groups) {
		return func(query string) string { return query }, nil
	}
	rows, err := readEnds(job, in.Groups)
	groups := map[string]string{}
	for _, row := range rows {
		groups[row[0]] = row[2]
	}
	return func(query string) string { return groups[query] }, err
}

func readSizes(job *workflow.Job, file workflow.File) (sizes map[string]string, err error) {
	if sizes = map[string]string{}; !workflow.Given(file) {
		return sizes, nil
	}
	return sizes, job.Read(file, func(name string, content io.Reader) error {
		return table.ReadColumns(name, content, []string{"set", "size"}, func(_ *table.Reader, fields []string) error {
			sizes[fields[0]] = cmp.Or(sizes[fields[0]], fields[1]) // the queries come first
			return nil
		})
	})
}

// run measures each query that has a right set among the scores. NA counts as −∞.
func (in Inputs) run(job *workflow.Job, name string, measure func(scores []float64, right []bool) float64) error {
	right, candidates, errTruth := in.readTruth(job)
	groupOf, errGroups := in.readGroups(job)
	sizes, errSizes := readSizes(job, in.Sizes)
	if err := cmp.Or(errTruth, errGroups, errSizes); err != nil {
		return err
	}
	known := map[string]bool{}
	for pair := range right {
		known[pair[0]] = true
	}
	strangers := 0
	m, err := workflow.Parse(job, in.Scores, func(name string, r io.Reader) (table.Matrix, error) {
		return table.ReadScores(name, r, func(query string) bool {
			if !known[groupOf(query)] {
				strangers++
			}
			return known[groupOf(query)]
		}, func(set string) bool { return candidates[set] })
	})
	if err != nil {
		return err
	}
	var queries, unanswerable []string
	missing := 0
	var values []float64
	for i, query := range m.RowNames {
		scores, isRight := make([]float64, len(m.ColNames)), make([]bool, len(m.ColNames))
		for j, set := range m.ColNames {
			if scores[j], isRight[j] = float64(m.Values.At(i, j)), right[[2]string{groupOf(query), set}]; math.IsNaN(scores[j]) {
				scores[j], missing = math.Inf(-1), missing+1
			}
		}
		if slices.Contains(isRight, true) {
			queries, values = append(queries, query), append(values, measure(scores, isRight))
		} else {
			unanswerable = append(unanswerable, query)
		}
	}
	if queries == nil {
		return fmt.Errorf("the truth fits no query: of the scores, %d rows and %d columns have a name that it has", len(m.RowNames), len(m.ColNames))
	} else if unanswerable != nil {
		job.Note("left out the queries whose right sets were not scored: %s", table.Few(unanswerable))
	}
	met := map[string]bool{}
	for _, query := range m.RowNames {
		met[groupOf(query)] = true
	}
	if strangers+len(known)-len(met)+len(candidates)-len(m.ColNames)+missing > 0 {
		job.Note("%d scored queries are not in the truth; of that, %d queries or groups and %d sets were not scored; %d scores are NA, and rank last",
			strangers, len(known)-len(met), len(candidates)-len(m.ColNames), missing)
	}
	return write(job, name, queries, values, sizes, len(m.ColNames))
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
