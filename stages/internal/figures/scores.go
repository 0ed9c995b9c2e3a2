package figures

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/chart"
	"github.com/pollux/pollux/stages/internal/geometry"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/table"
)

// Scores are a matrix of z-scores, in which NaN is missing, and what is known about its rows and columns.
type Scores struct {
	table.Matrix
	// TwoSided says that a very low score is as strong as a very high one.
	TwoSided bool
	// Within says that the rows and the columns are one collection.
	Within       bool
	Descriptions Descriptions
	Groups       map[string]string
	// filter describes what Reaching left out.
	filter string
}

// strength is −∞ for a missing score. That of a set with itself would crowd out all others, so it is the next lowest.
func (s Scores) strength(i, j int) float64 {
	switch v := float64(s.Values.At(i, j)); {
	case math.IsNaN(v):
		return math.Inf(-1)
	case s.Within && s.RowNames[i] == s.ColNames[j]:
		return -math.MaxFloat64
	case s.TwoSided:
		return math.Abs(v)
	default:
		return v
	}
}

// peaks returns the strength of each row's and each column's strongest score.
func (s Scores) peaks() (rows, columns []float64) {
	rows, columns = slices.Repeat([]float64{math.Inf(-1)}, len(s.RowNames)), slices.Repeat([]float64{math.Inf(-1)}, len(s.ColNames))
	for i := range rows {
		for j := range columns {
			v := s.strength(i, j)
			rows[i], columns[j] = max(rows[i], v), max(columns[j], v)
		}
	}
	return rows, columns
}

// strongest returns the places of the values that reach least, the largest first.
func strongest(values []float64, least float64) (places []int) {
	for i, v := range values {
		if v >= least {
			places = append(places, i)
		}
	}
	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(values[b], values[a]) })
	return places
}

func (s Scores) part(rows, columns []int) Scores {
	slices.Sort(rows)
	slices.Sort(columns)
	m := table.Matrix{Values: linalg.New(len(rows), len(columns))}
	for y, i := range rows {
		m.RowNames = append(m.RowNames, s.RowNames[i])
		for x, j := range columns {
			m.Values.Set(y, x, s.Values.At(i, j))
		}
	}
	for _, j := range columns {
		m.ColNames = append(m.ColNames, s.ColNames[j])
	}
	s.Matrix = m
	return s
}

// Reaching keeps the rows and columns with a score at least so strong or, given nil, with any score.
func (s Scores) Reaching(least *float64) Scores {
	bound := *cmp.Or(least, new(-math.MaxFloat64))
	if least != nil {
		s.filter = fmt.Sprintf(" Only rows and columns with a score of strength %g or more count.", bound)
	}
	rows, columns := s.peaks()
	return s.part(strongest(rows, bound), strongest(columns, bound))
}

// top keeps the strongest rows, and the columns of their best matches, then of their second best, and so on.
func (s Scores) top(most int) Scores {
	peaks, _ := s.peaks()
	rows := strongest(peaks, math.Inf(-1))[:min(most, len(peaks))]
	matches, strengths := make([][]int, len(rows)), make([]float64, len(s.ColNames))
	for at, i := range rows {
		for j := range strengths {
			strengths[j] = s.strength(i, j)
		}
		matches[at] = strongest(strengths, math.Inf(-1))
	}
	var columns []int
	for rank := range min(most, len(strengths)) {
		for _, own := range matches {
			if len(columns) < most && !slices.Contains(columns, own[rank]) {
				columns = append(columns, own[rank])
			}
		}
	}
	return s.part(rows, columns)
}

func (s Scores) classes() classes {
	return classify(lookUp(s.Groups, slices.Concat(s.RowNames, s.ColNames)), "no group")
}

func (s Scores) side(names []string, values linalg.Matrix, groups classes) chart.Side {
	rows := linalg.New(values.Rows, values.Cols)
	rows.CopyFrom(values)
	side := chart.Side{Tree: geometry.Cluster(rows)}
	for _, name := range names {
		side.Names = append(side.Names, s.Descriptions.label(name))
		if groups.keys != nil {
			side.Styles = append(side.Styles, groups.styleOf(s.Groups[name]))
		}
	}
	return side
}

// HeatMap clusters up to so many rows and columns.
func (s Scores) HeatMap(most int) Figure {
	top, groups := s.top(most), s.classes()
	c := chart.HeatMap{Values: top.Values, Scale: "z (or the score, for a method without one)", Rows: top.side(top.RowNames, top.Values, groups), Columns: top.side(top.ColNames, top.Values.T(), groups)}
	for _, key := range groups.keys {
		if key.Style != chart.Muted && slices.Contains(slices.Concat(c.Rows.Styles, c.Columns.Styles), key.Style) {
			c.Legend = append(c.Legend, key)
		}
	}
	peaks, _ := top.peaks()
	if slices.Max(peaks) <= 0 { // so the scale ends at the lowest score
		top.TwoSided = true
		peaks, _ = top.peaks()
	}
	c.Limit = cmp.Or(max(0, slices.Max(peaks)), 1)
	return Figure{
		Name: "heatmap", Title: "Heat map", SVG: c.SVG(),
		Caption: fmt.Sprintf("The %d of %d rows with the strongest scores, and their best matches: %d of %d columns.%s Both are clustered by average linkage on Euclidean distance. The colours end at the strongest score between different sets. Grey is a missing score.",
			len(top.RowNames), len(s.RowNames), len(top.ColNames), len(s.ColNames), s.filter),
		rows: func(w *table.Writer) {
			w.Text("name")
			for _, j := range c.Columns.Tree.Rows {
				w.Text(top.ColNames[j])
			}
			w.EndRow()
			for _, i := range c.Rows.Tree.Rows {
				w.Text(top.RowNames[i])
				for _, j := range c.Columns.Tree.Rows {
					w.Float32(top.Values.At(i, j))
				}
				w.EndRow()
			}
		},
	}
}

// Grouped counts the rows and the columns that have a group.
func (s Scores) Grouped() (rows, columns int) {
	return len(without(lookUp(s.Groups, s.RowNames), "")), len(without(lookUp(s.Groups, s.ColNames), ""))
}

// PCA places the rows by their scores, or the columns if only they have groups. It needs three to place.
func (s Scores) PCA(loop linalg.Loop) ([]Figure, error) {
	names, values, what := s.RowNames, s.Values, [2]string{"rows", "columns"}
	if rows, columns := s.Grouped(); rows == 0 && columns > 0 {
		names, values, what = s.ColNames, s.Values.T(), [2]string{"columns", "rows"}
	}
	if values.Rows < 3 || values.Cols < 2 {
		return nil, nil
	}
	places, shares, err := geometry.PCA(loop, values)
	if err != nil {
		return nil, err
	}
	axis := func(k int) string { return fmt.Sprintf("PC%d (%.1f%% of the variance)", k+1, 100*shares[k]) }
	class := lookUp(s.Groups, names)
	return []Figure{{
		Name: "pca", Title: "Principal components of the scores", SVG: plane(axis(0), axis(1), s.classes().scatter(places, class, names)),
		Caption: fmt.Sprintf("The %d %s of the scores, placed by the first two principal components of their %d %s, so that those with like matches lie together.%s A missing score counts as the mean of the others.",
			values.Rows, what[0], values.Cols, what[1], s.filter),
		header: []string{"name", "group", "pc1", "pc2"},
		rows: func(w *table.Writer) {
			for i, name := range names {
				w.Text(name, class[i]).Short(places[i][0]).Short(places[i][1]).EndRow()
			}
		},
	}}, nil
}
