package benchmark

import (
	"cmp"
	"fmt"
	"io"
	"math"

	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

// Terms is the stage type benchmark.terms.
var Terms = declare("benchmark.terms", "Finds how high each of one species' terms ranks the same term of another, as a share of the terms that both have.", "normalised_rank", terms{})

type terms struct{ Scored }

func readScores(job *workflow.Job, file workflow.File) (table.Matrix, error) {
	every := func(string) bool { return true }
	return workflow.Parse(job, file, func(name string, r io.Reader) (table.Matrix, error) { return table.ReadScores(name, r, every, every) })
}

// scoresBytes is about the memory of a table of scores, which takes six bytes for each, or fewer if it is compressed.
func scoresBytes(file workflow.File) int64 { return 2 * file.Size }

func (t terms) Split(*workflow.Job) (*workflow.Work, error) {
	return &workflow.Work{Step: t, Needs: workflow.Needs{Memory: scoresBytes(t.Scores), Seconds: float64(t.Scores.Size) / 100e6}}, nil
}

// Run passes over NA. Without their orthologs it is the right pairs that most often have
// too few genes left, so ranking those last would measure the overlap after all.
func (t terms) Run(job *workflow.Job) error {
	m, errScores := readScores(job, t.Scores)
	sizes, errSizes := readSizes(job, t.Sizes)
	if err := cmp.Or(errScores, errSizes); err != nil {
		return err
	}
	var shared [][2]int // row and column
	columns := map[string]int{}
	for j, name := range m.ColNames {
		columns[name] = j
	}
	for i, name := range m.RowNames {
		if j, ok := columns[name]; ok {
			shared = append(shared, [2]int{i, j})
		}
	}
	var queries []string
	var ranks []float64
	for _, at := range shared {
		row := m.Values.Row(at[0])
		if rank := normalisedRank(row, row[at[1]], shared); !math.IsNaN(rank) {
			queries, ranks = append(queries, m.RowNames[at[0]]), append(ranks, rank)
		}
	}
	if len(shared) < 2 || queries == nil {
		return fmt.Errorf("%s has too few terms that are scored against themselves: %d of its rows (%s) are also among its columns (%s)",
			job.Origin(t.Scores), len(shared), table.Few(m.RowNames), table.Few(m.ColNames))
	} else if len(queries) < len(shared) {
		job.Note("left out %d of the %d shared terms, whose score with themselves is NA", len(shared)-len(queries), len(shared))
	}
	return write(job, "normalised_rank", queries, ranks, sizes, len(shared))
}

// normalisedRank is a score's rank among those in the shared columns, the mean for ties, over their number.
func normalisedRank(row []float32, own float32, shared [][2]int) float64 {
	var above, level, below float64
	for _, at := range shared {
		switch v := row[at[1]]; {
		case v > own:
			above++
		case v == own:
			level++
		case v < own:
			below++
		}
	}
	if level == 0 {
		return math.NaN()
	}
	return (above + (level+1)/2) / (above + level + below)
}
