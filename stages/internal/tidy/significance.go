package tidy

import (
	"io"
	"maps"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/pollux/pollux/stages/internal/stats"
	"github.com/pollux/pollux/stages/internal/table"
)

// A Test is a paired comparison of one group with its reference, on one measure.
type Test struct {
	Group, Reference Settings
	Measure          string
	Pairs            int
	Difference, P    float64
}

// Tests compares each group with the one that has the reference's settings, and the group's own
// wherever else it has any. Without a reference, the first group is everyone's.
func Tests(groups []Group, reference Settings, measures []string, wilcoxon bool) (tests []Test) {
	p := stats.PairedT
	if wilcoxon {
		p = stats.Wilcoxon
	}
	for i, g := range groups {
		at := slices.IndexFunc(groups, func(other Group) bool { return reference == nil || other.isReferenceOf(g, reference) })
		if at < 0 || at == i {
			continue
		}
		for _, measure := range measures {
			var differences []float64
			own, theirs := g.Items(measure), groups[at].Items(measure)
			for _, item := range slices.Sorted(maps.Keys(own)) {
				if v, ok := theirs[item]; ok {
					differences = append(differences, own[item]-v)
				}
			}
			if differences != nil {
				tests = append(tests, Test{g.Settings, groups[at].Settings, measure, len(differences), stat.Mean(differences, nil), p(differences)})
			}
		}
	}
	return tests
}

func (g Group) isReferenceOf(other Group, reference Settings) bool {
	lacks := func(s Setting) bool { return g.Get(s.Name) != s.Value }
	disagrees := func(s Setting) bool {
		return reference.Get(s.Name) == "" && other.Get(s.Name) != "" && other.Get(s.Name) != s.Value
	}
	return !slices.ContainsFunc(reference, lacks) && !slices.ContainsFunc(g.Settings, disagrees)
}

// WriteTests writes a row for each test.
func WriteTests(out io.Writer, tests []Test) error {
	w := table.NewWriter(out, "group", "reference", "measure", "pairs", "difference", "p")
	for _, t := range tests {
		w.Text(t.Group.String(), t.Reference.String(), t.Measure).Int(t.Pairs).Short(t.Difference).Short(t.P).EndRow()
	}
	return w.Flush()
}
