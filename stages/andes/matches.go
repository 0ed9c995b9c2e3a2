package andes

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/andes"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

// results are a finished comparison.
type results struct {
	*universe
	andes.Comparison
	andes.Result
	a, b   *side
	listPs []float64 // of every pair, if one side is queries
}

// strengths order the pairs: z where there is one.
func (r results) strengths() linalg.Matrix {
	if r.HasNull() {
		return r.Z
	}
	return r.Scores
}

// A match is a set of A and one of B. Matches go by merit, which rises as p falls, and then by strength. Without a p, the two are the same.
type match struct {
	i, j            int
	strength, merit float32
}

func stronger(x, y match) int {
	return cmp.Or(cmp.Compare(y.merit, x.merit), cmp.Compare(y.strength, x.strength))
}

// top returns each set's strongest matches, or all of a lone query's, with NA last.
func (r results) top(most int) ([]match, error) {
	all := r.strengths()
	if all.Rows == 1 {
		most = all.Cols
	}
	tops := make([][]match, all.Rows)
	err := r.Parallel(all.Rows, func(i int) {
		if r.Levels != nil {
			tops[i] = strongest(i, all.Row(i), r.Levels[i], most)
			return
		}
		merits := all.Row(i)
		if r.listPs != nil {
			merits = make([]float32, all.Cols)
			for j := range merits {
				merits[j] = float32(-math.Log(r.listPs[i*all.Cols+j]))
			}
		}
		tops[i] = strongest(i, all.Row(i), merits, most)
	})
	return slices.Concat(tops...), err
}

// strongest returns so many of set i's matches, in order. It sorts only the few that pass the weakest of those kept so far.
func strongest[T andes.Level | float32](i int, strengths []float32, merits []T, most int) []match {
	var kept []match
	weakest := match{strength: float32(math.NaN()), merit: float32(math.NaN())}
	for j, merit := range merits {
		if float32(merit) < weakest.merit {
			continue
		}
		if m := (match{i, j, strengths[j], float32(merit)}); len(kept) < most || stronger(m, weakest) < 0 {
			kept = append(kept, m)
		}
		if len(kept) == 3*most {
			slices.SortStableFunc(kept, stronger)
			kept, weakest = kept[:most], kept[most-1]
		}
	}
	slices.SortStableFunc(kept, stronger)
	return kept[:min(most, len(kept))]
}

// write lists so many matches of each set, and explains so many in all.
func (r results) write(top, explain int) error {
	return together(r.Job, func() error {
		s := r.significance()
		matches, err := r.top(top)
		if err != nil {
			return err
		}
		return errors.Join(
			r.Write("matches.tsv", func(w io.Writer) error { return r.writeMatches(w, matches, s) }),
			r.Write("pairs.tsv", func(w io.Writer) error { return r.writePairs(w, matches, explain) }),
			r.writeMetrics(s), r.writeSets(r.a, r.b), r.writeLost(),
		)
	}, func() error {
		return r.Write(zFile, func(out io.Writer) error { return writeRows(out, "set", r.a.names(), r.b.names(), r.writeStrengths) })
	})
}

type compareMetrics struct {
	Significant *int `json:"significant,omitempty"`
	Tests       int  `json:"tests"`
	Within      int  `json:"within"`
}

func (r results) writeMetrics(s significance) error {
	all, missing := r.strengths(), 0
	for i := range all.Rows {
		for _, v := range all.Row(i) {
			if math.IsNaN(float64(v)) {
				missing++
			}
		}
	}
	if missing > 0 {
		r.Note("%d pairs are NA: too few genes are left without the overlap, or the score cannot vary", missing)
	}
	metrics := compareMetrics{Significant: s.significant, Tests: all.Rows*all.Cols - missing}
	if slices.Equal(r.a.names(), r.b.names()) && slices.EqualFunc(r.A.Sets, r.B.Sets, slices.Equal) {
		metrics.Within = 1
	}
	return workflow.WriteJSON(r.Job, workflow.MetricsFile, metrics)
}

func (r results) writeStrengths(w *table.Writer, i int) {
	if r.HasNull() {
		w.Thousandths(r.Z.Row(i))
		return
	}
	for _, v := range r.Scores.Row(i) {
		w.Float32(v)
	}
}

func (r results) writeMatches(out io.Writer, matches []match, s significance) error {
	w := table.NewWriter(out, "set", "against", "description", "size", "against_size", "overlap", "score", "z", "p", "fdr")
	for _, m := range matches {
		a, b := r.A.Sets[m.i], r.B.Sets[m.j]
		z := float32(math.NaN())
		if r.HasNull() {
			z = m.strength
		}
		p, rate := s.of(m.i, m.j)
		w.Text(r.a.sets[m.i].Name, r.b.sets[m.j].Name, r.b.sets[m.j].Description).Int(len(a)).Int(len(b)).Int(andes.Overlap(r.Counterparts(a), b))
		w.Float32(r.Scores.At(m.i, m.j)).Float32(z).Short(p).Short(rate).EndRow()
	}
	return w.Flush()
}

func (r results) writePairs(out io.Writer, matches []match, most int) error {
	const pairsEach = 10
	matches = slices.DeleteFunc(slices.Clone(matches), func(m match) bool {
		return r.Space == nil || math.IsNaN(float64(m.strength)) || slices.Equal(r.A.Sets[m.i], r.B.Sets[m.j])
	})
	slices.SortStableFunc(matches, stronger)
	matches = matches[:min(len(matches), most)]
	pairs := make([][]andes.Pair, len(matches))
	if err := r.Parallel(len(matches), func(k int) { pairs[k] = r.Explain(matches[k].i, matches[k].j, pairsEach) }); err != nil {
		return err
	}
	w := table.NewWriter(out, "set", "against", "gene", "against_gene", "similarity", "embedded", "against_embedded")
	for k, m := range matches {
		for _, p := range pairs[k] {
			w.Text(r.a.sets[m.i].Name, r.b.sets[m.j].Name, r.a.written(m.i, p.A), r.b.written(m.j, p.B))
			w.Short(float64(p.Similarity)).Text(r.genes[p.A], r.genes[p.B]).EndRow()
		}
	}
	return w.Flush()
}
