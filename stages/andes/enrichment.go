package andes

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/andes"
	"github.com/pollux/pollux/stages/internal/stats"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

// order returns the tested sets, the furthest from chance first.
func (l *list) order() (sets []int) {
	for i, r := range l.results {
		if !math.IsNaN(r.Score) {
			sets = append(sets, i)
		}
	}
	slices.SortStableFunc(sets, func(a, b int) int { return cmp.Compare(math.Abs(l.results[b].Z), math.Abs(l.results[a].Z)) })
	return sets
}

func (e *enricher) write() error {
	var names []string
	var metrics struct {
		Significant int `json:"significant"`
		Tests       int `json:"tests"`
	}
	unjudged := 0
	for _, l := range e.lists {
		names = append(names, l.name)
		for _, i := range l.order() {
			metrics.Tests++
			if l.results[i].FDR <= significantFDR {
				metrics.Significant++
			} else if math.IsNaN(l.results[i].Z) {
				unjudged++
			}
		}
	}
	if unjudged > 0 {
		e.Note("%d results have no z, as no random set scored with their sign, or all scored the same", unjudged)
	}
	return errors.Join(
		e.Write("enrichment.tsv", e.writeEnrichment),
		e.Write(zFile, func(out io.Writer) error {
			return writeRows(out, "ranking", names, e.sets.names(), func(w *table.Writer, i int) {
				for _, r := range e.lists[i].results {
					w.Float32(float32(r.Z))
				}
			})
		}),
		e.Write("curves.tsv", e.writeCurves), e.writeSets(e.sets), e.writeLost(), workflow.WriteJSON(e.Job, workflow.MetricsFile, metrics),
	)
}

func (e *enricher) writeEnrichment(out io.Writer) error {
	w := table.NewWriter(out).Text("set", "ranking", "description", "size", "score", "z", "p", "fdr")
	if e.lists[0].empirical != nil {
		w.Text("empirical_p", "empirical_fdr")
	}
	w.EndRow()
	for _, l := range e.lists {
		rates, g := stats.Adjust(l.empirical), e.gsea(l.Ranking)
		for _, i := range l.order() {
			r, members := l.results[i], e.sets.Sets[i]
			if e.Method != "andes" {
				members = g.Ranked(members)
			}
			w.Text(e.sets.sets[i].Name, l.name, e.sets.sets[i].Description).Int(len(members)).Float32(float32(r.Score)).Float32(float32(r.Z)).Short(r.P).Short(r.FDR)
			if l.empirical != nil {
				w.Short(l.empirical[i]).Short(rates[i])
			}
			w.EndRow()
		}
	}
	return w.Flush()
}

func (e *enricher) writeCurves(out io.Writer) (err error) {
	const topSets, points = 5, 200
	w := table.NewWriter(out, "ranking", "set", "rank", "sum")
	for _, l := range e.lists {
		top := l.order()
		top = top[:min(topSets, len(top))]
		var sets [][]int32
		var curves [][]float64
		for _, i := range top {
			sets = append(sets, e.sets.Sets[i])
			if e.Method != "andes" {
				curves = append(curves, e.gsea(l.Ranking).Curve(e.sets.Sets[i]))
			}
		}
		if e.Method == "andes" {
			if curves, err = andes.RankedCurves(e.Parallel, e.embedding, sets, l.Genes); err != nil {
				return err
			}
		}
		for k, curve := range curves {
			low, high, every := slices.Min(curve), slices.Max(curve), len(curve)/points+1
			for rank, sum := range curve {
				if rank%every == 0 || rank == len(curve)-1 || sum == low || sum == high {
					w.Text(l.name, e.sets.sets[top[k]].Name).Int(rank + 1).Short(sum).EndRow()
				}
			}
		}
	}
	return w.Flush()
}
