package figures

import (
	"fmt"

	"github.com/pollux/pollux/stages/internal/chart"
	"github.com/pollux/pollux/stages/internal/table"
)

// A Step is a set's running sum at one rank of a ranking.
type Step struct {
	Ranking, Set string
	Rank, Sum    float64
}

// RunningSums draws up to so many rankings. The steps come by ranking, then set, then rank.
func RunningSums(steps []Step, descriptions Descriptions, most int) Figure {
	c := chart.XY{X: "rank of the gene", Columns: 3, Lines: true, Bare: true, OwnLegends: true}
	rankings, drawn := 0, 0
	for i, step := range steps {
		if i == 0 || step.Ranking != steps[i-1].Ranking {
			rankings++
			if rankings <= most {
				c.Panels = append(c.Panels, chart.Panel{Title: step.Ranking, Y: "running sum"})
			}
		}
		if rankings > most {
			continue
		}
		panel := &c.Panels[rankings-1]
		if panel.Series == nil || step.Set != steps[i-1].Set {
			panel.Series = append(panel.Series, chart.Series{Key: chart.Key{Name: descriptions.label(step.Set), Style: chart.Style(len(panel.Series))}})
		}
		line := &panel.Series[len(panel.Series)-1]
		line.Points, drawn = append(line.Points, chart.Point{X: step.Rank, Y: step.Sum}), i+1
	}
	caption := "Each ranking's top sets. A sum rises while the genes at those ranks are in or near the set, so a peak above zero means enrichment at the top of the ranking, and a trough at the bottom. The mark is at the set's score."
	if rankings > most {
		caption += fmt.Sprintf(" These are the first %d of %d rankings.", most, rankings)
	}
	return Figure{
		Name: "running-sums", Title: "Running sums", Caption: caption, SVG: c.SVG(), header: []string{"ranking", "set", "rank", "sum"},
		rows: func(w *table.Writer) {
			for _, step := range steps[:drawn] {
				w.Text(step.Ranking, step.Set).Int(int(step.Rank)).Float(step.Sum).EndRow()
			}
		},
	}
}
