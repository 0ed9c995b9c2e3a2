package benchmark

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/pollux/pollux/stages/internal/stats"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

// The stage types that are told the right answers.
var (
	Matching   = declare("benchmark.matching", "Finds how high each query ranks its right set among the candidates.", "rank", matching{})
	Enrichment = declare("benchmark.enrichment", "Finds the average precision with which each query brings up its right sets.", "auprc", enrichment{})
)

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

// run measures each query that has a right set among the scores. NA counts as −∞.
func (in Inputs) run(job *workflow.Job, name string, measure func(scores []float64, right []bool) float64) error {
	t, errTruth := in.readTruth(job)
	sizes, errSizes := readSizes(job, in.Sizes)
	if err := cmp.Or(errTruth, errSizes); err != nil {
		return err
	}
	strangers := 0
	isKnown := func(query string) bool {
		known := t.right[t.groupOf(query)] != nil
		if !known {
			strangers++
		}
		return known
	}
	m, err := workflow.Parse(job, in.Scores, func(name string, r io.Reader) (table.Matrix, error) {
		return table.ReadScores(name, r, isKnown, func(set string) bool { return t.candidates[set] })
	})
	if err != nil {
		return err
	}
	var queries, unanswerable []string
	var values []float64
	met, missing := map[string]bool{}, 0
	for i, query := range m.RowNames {
		group := t.groupOf(query)
		met[group] = true
		scores, isRight := make([]float64, len(m.ColNames)), make([]bool, len(m.ColNames))
		for j, set := range m.ColNames {
			scores[j], isRight[j] = float64(m.Values.At(i, j)), t.right[group][set]
			if math.IsNaN(scores[j]) {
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
	}
	if unanswerable != nil {
		job.Note("left out the queries whose right sets were not scored: %s", table.Few(unanswerable))
	}
	if groups, sets := len(t.right)-len(met), len(t.candidates)-len(m.ColNames); strangers+groups+sets+missing > 0 {
		job.Note("%d scored queries are not in the truth; of that, %d queries or groups and %d sets were not scored; %d scores are NA, and rank last", strangers, groups, sets, missing)
	}
	return write(job, name, queries, values, sizes, len(m.ColNames))
}
