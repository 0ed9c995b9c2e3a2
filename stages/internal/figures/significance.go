package figures

import (
	"fmt"
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/chart"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/stages/internal/tidy"
)

// references returns the groups that others are tested against.
func (s Study) references() (references []tidy.Settings) {
	for _, t := range s.Tests {
		if place(references, t.Reference) < 0 {
			references = append(references, t.Reference)
		}
	}
	return references
}

func place(groups []tidy.Settings, group tidy.Settings) int {
	return slices.IndexFunc(groups, func(other tidy.Settings) bool { return slices.Equal(other, group) })
}

// test returns a group's test, with NaN if it has none, and a few words on it. Several references are told apart by number.
func (s Study) test(g tidy.Group, measure string) (test tidy.Test, note string) {
	numbered := func(format string, reference tidy.Settings) string {
		references := s.references()
		if len(references) == 1 {
			return ""
		}
		return fmt.Sprintf(format, place(references, reference)+1)
	}
	for _, t := range s.Tests {
		switch {
		case t.Measure != measure:
		case slices.Equal(t.Group, g.Settings) && math.IsNaN(t.P):
			return t, "no test"
		case slices.Equal(t.Group, g.Settings):
			return t, "p = " + chart.Number(t.P, 2) + numbered(" (ref. %d)", t.Reference)
		case slices.Equal(t.Reference, g.Settings):
			note = "reference" + numbered(" %d", g.Settings)
		}
	}
	return tidy.Test{Difference: math.NaN(), P: math.NaN()}, note
}

func (s Study) testing(name, items string) string {
	if s.Tests == nil {
		return ""
	}
	against := "the reference"
	if len(s.references()) > 1 {
		against += " whose number follows it"
	}
	return fmt.Sprintf(" Each p is from a two-sided %s over the %s against %s, with no correction for multiple tests.", name, items, against)
}

func writeTest(w *table.Writer, t tidy.Test) {
	w.Text(t.Reference.String()).Short(t.Difference).Short(t.P).EndRow()
}
