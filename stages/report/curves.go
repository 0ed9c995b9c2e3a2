package report

import (
	"cmp"
	"io"

	"github.com/pollux/pollux/stages/internal/figures"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

func (r *reporter) drawRunningSums() error {
	for _, member := range r.having(curvesFile) {
		steps, errSteps := workflow.Parse(r.Job, member.File(curvesFile), readSteps)
		descriptions, errSets := r.readColumn(member.File(setsFile), "set", "description")
		if err := cmp.Or(errSteps, errSets); err != nil {
			return err
		}
		if steps != nil {
			r.add(member.Label, figures.RunningSums(steps, descriptions, r.Top))
		}
	}
	return nil
}

func readSteps(name string, file io.Reader) (steps []figures.Step, err error) {
	err = table.ReadColumns(name, file, []string{"ranking", "set", "rank", "sum"}, func(r *table.Reader, fields []string) error {
		if table.IsMissing(fields[3]) {
			return nil
		}
		rank, errRank := r.Number(fields[2])
		sum, errSum := r.Number(fields[3])
		steps = append(steps, figures.Step{Ranking: fields[0], Set: fields[1], Rank: rank, Sum: sum})
		return cmp.Or(errRank, errSum)
	})
	return steps, err
}

func (r *reporter) drawResnik() error {
	for _, member := range r.having(resnikFile) {
		points, err := workflow.Parse(r.Job, member.File(resnikFile), readResnik)
		if err != nil {
			return err
		}
		if points != nil {
			r.add(member.Label, figures.Resnik(points))
		}
	}
	return nil
}

func readResnik(name string, file io.Reader) (points []figures.ResnikPoint, err error) {
	err = table.ReadColumns(name, file, []string{"scores", "share", "mean_resnik"}, func(r *table.Reader, fields []string) error {
		share, errShare := r.Number(fields[1])
		mean, errMean := r.Number(fields[2])
		if errShare == nil && (share <= 0 || share > 1) {
			errShare = r.Errorf("the share %s is not above 0 and at most 1", fields[1])
		}
		points = append(points, figures.ResnikPoint{Scores: fields[0], Share: share, Mean: mean})
		return cmp.Or(errShare, errMean)
	})
	return points, err
}
