package report

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/figures"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/stages/internal/tidy"
	"github.com/pollux/pollux/stages/outcomes"
	"github.com/pollux/pollux/workflow"
)

// readStudies checks the parameters about metrics, before anything slow is drawn.
func (r *reporter) readStudies() ([]figures.Study, error) {
	all, err := outcomes.Read(r.Job, r.Results)
	if err == nil {
		err = r.Settle(all)
	}
	if err != nil {
		return nil, err
	}
	none := new("")
	view := figures.View{X: *cmp.Or(r.X, none), Colour: *cmp.Or(r.Colour, none), Facet: *cmp.Or(r.Facet, none), Y: r.Y}
	// What the user wants to see is not averaged away.
	r.Over = slices.DeleteFunc(slices.Clone(r.Over), func(name string) bool { return name == view.X || name == view.Colour || name == view.Facet })
	if _, err := r.Tests(all, false); err != nil { // as when --sweep has left the reference out
		r.note("%v, so the first is the reference", err)
		r.Reference = nil
	}
	return figures.Studies(all, view, r.Over), view.Check(all)
}

func (r *reporter) drawStudies(studies []figures.Study) error {
	sizes, err := r.readSizes()
	if err != nil {
		return err
	}
	for _, s := range studies {
		_, isBenchmark := sizes[s.Outcomes[0].String()]
		// The reference is among the results, but need not be in this study.
		s.Tests, _ = r.Tests(s.Outcomes, isBenchmark)
		if s.Tests == nil && r.Reference != nil && len(s.Outcomes) > 1 && s.Outcomes[0].Items != nil {
			r.note("%s has no tests, as there is nothing to pair with the reference %s", s.Outcomes[0].Get(tidy.Stage), strings.Join(r.Reference, ","))
		}
		r.add("", s.Sweep()...)
		if isBenchmark {
			r.add("", s.Boxes(sizes)...)
		}
		r.add("", s.Comparison(false)...)
		r.page.Facts = append(r.page.Facts, s.Facts()...)
	}
	return nil
}

// readSizes has an entry for every benchmark, even one that knows no sizes.
func (r *reporter) readSizes() (figures.Sizes, error) {
	sizes := figures.Sizes{}
	for _, member := range r.Results {
		if !workflow.Given(member.File(itemsFile)) {
			continue
		}
		m, err := r.readScores(member.File(itemsFile), func(column string) bool { return column == "size" })
		if err != nil {
			return nil, err
		}
		own := map[string]float64{}
		for i, query := range m.RowNames {
			if m.ColNames != nil && !math.IsNaN(float64(m.Values.At(i, 0))) {
				own[query] = float64(m.Values.At(i, 0))
			}
		}
		sizes[outcomes.Settings(member).String()] = own
	}
	return sizes, nil
}

func every(string) bool { return true }

func (r *reporter) readScores(file workflow.File, wantColumn func(string) bool) (table.Matrix, error) {
	return workflow.Parse(r.Job, file, func(name string, content io.Reader) (table.Matrix, error) {
		return table.ReadScores(name, content, every, wantColumn)
	})
}
