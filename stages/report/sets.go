package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/figures"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

func (r *reporter) readGroups() (map[string]string, error) {
	if !workflow.Given(r.Groups) {
		return nil, nil
	}
	pairs, err := workflow.Parse(r.Job, r.Groups, table.ReadPairs)
	groups := map[string]string{}
	for _, pair := range pairs { // a header matches nothing, and does no harm
		if own := strings.Split(groups[pair[0]], " + "); !slices.Contains(own, pair[1]) {
			groups[pair[0]] = strings.TrimPrefix(strings.Join(slices.Sorted(slices.Values(append(own, pair[1]))), " + "), " + ")
		}
	}
	return groups, err
}

// isWithin takes the comparison's word for whether both its sides are one collection, as two species' terms have the same names.
func (r *reporter) isWithin(member workflow.Member) (bool, error) {
	file := member.File(workflow.MetricsFile)
	if !workflow.Given(file) {
		return false, nil
	}
	metrics, err := workflow.ReadJSON[struct{ Within float64 }](r.Job, file)
	return metrics.Within == 1, err
}

func (r *reporter) drawScores() error {
	groups, err := r.readGroups()
	if err != nil {
		return err
	}
	grouped := 0
	for _, member := range r.having(scoresFile) {
		s := figures.Scores{Groups: groups, TwoSided: workflow.Given(member.File(curvesFile))}
		if s.Matrix, err = r.readScores(member.File(scoresFile), every); err != nil {
			return err
		}
		if s.Descriptions, err = r.readColumn(member.File(setsFile), "set", "description"); err != nil {
			return err
		}
		rows, columns := s.Grouped()
		grouped += rows + columns
		if groups != nil {
			r.note("groups names %d of %d rows, and %d of %d columns", rows, len(s.RowNames), columns, len(s.ColNames))
		}
		if s.Within, err = r.isWithin(member); err != nil {
			return err
		}
		s = s.Reaching(r.MinZ)
		if s.RowNames == nil {
			r.note("%s has no heat map, as it has no score, or none that reaches min_z", cmp.Or(member.Label, scoresFile))
			continue
		}
		components, err := s.PCA(r.Parallel)
		if err != nil {
			return err
		}
		r.add(member.Label, s.HeatMap(r.Top))
		r.add(member.Label, components...)
	}
	if groups != nil && grouped == 0 {
		return fmt.Errorf("%s names no row or column of a %s among the results; its rows are a set's name and its group", r.Origin(r.Groups), scoresFile)
	}
	return nil
}
