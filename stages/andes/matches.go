package andes

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/pollux/pollux/stages/internal/andes"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/stats"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

// results are a finished comparison.
type results struct {
	compare compare
	*universe
	andes.Comparison
	a, b      *side
	scores, z linalg.Matrix
	listPs    []float64 // of every pair, if one side is queries
}

// strengths order the pairs: z where there is one.
func (r results) strengths() linalg.Matrix {
	if r.HasNull() {
		return r.z
	}
	return r.scores
}

func (r results) p(strength float32) float64 {
	switch {
	case r.HasNull():
		return stats.NormalTail(float64(strength))
	case r.Method == andes.Hypergeometric:
		return max(math.Pow(10, -float64(strength)), stats.LeastP)
	}
	return math.NaN()
}

// tally counts the pairs of each strength that has a p, and those with no strength.
func (r results) tally() (counts map[float32]int, missing int) {
	// Nearly every z is a multiple of a thousandth in this range, and an array is far quicker than a map.
	const reach = 100_000
	counts, common, all, hasP := map[float32]int{}, make([]int, 2*reach), r.strengths(), !math.IsNaN(r.p(0))
	for i := range all.Rows {
		for _, v := range all.Row(i) {
			switch {
			case r.z.Rows > 0 && v > -99 && v < 99:
				common[int(float64(v)*1000+reach+0.5)]++
			case math.IsNaN(float64(v)):
				missing++
			case hasP:
				counts[v]++
			}
		}
	}
	for at, count := range common {
		if count > 0 {
			counts[float32(float64(at-reach)/1000)] += count
		}
	}
	return counts, missing
}

// A match is a set of A and one of B. Matches go by merit, which is their strength, or for a query −log p.
type match struct {
	i, j            int
	strength, merit float32
}

func stronger(x, y match) int {
	return cmp.Or(cmp.Compare(y.merit, x.merit), cmp.Compare(y.strength, x.strength))
}

// top returns each set's strongest matches, or all of a lone query's, with NA last.
func (r results) top() ([]match, error) {
	all, most := r.strengths(), r.compare.Top
	if all.Rows == 1 {
		most = all.Cols
	}
	tops := make([][]match, all.Rows)
	err := r.Parallel(all.Rows, func(i int) {
		var kept []match
		least := match{strength: float32(math.NaN()), merit: float32(math.NaN())} // of those kept at the last cut
		cut := func() {
			slices.SortStableFunc(kept, stronger)
			kept = kept[:min(most, len(kept))]
			least = kept[len(kept)-1]
		}
		for j, v := range all.Row(i) {
			merit := v
			if r.listPs != nil {
				merit = float32(-math.Log(r.listPs[i*all.Cols+j]))
			}
			if m := (match{i, j, v, merit}); !(merit < least.merit) && (len(kept) < most || stronger(m, least) < 0) {
				if kept = append(kept, m); len(kept) == 3*most {
					cut()
				}
			}
		}
		cut()
		tops[i] = kept
	})
	return slices.Concat(tops...), err
}

func (r results) write() error {
	var matches []match
	var judge func(match) (p, fdr float64)
	var metrics map[string]int
	err := together(r.Job, func() error {
		return r.Write(zFile, func(out io.Writer) error { return writeRows(out, "set", r.a.names(), r.b.names(), r.writeStrengths) })
	}, func() (err error) {
		judge, metrics = r.significance()
		if matches, err = r.top(); err != nil {
			return err
		}
		return errors.Join(
			r.Write("matches.tsv", func(w io.Writer) error { return r.writeMatches(w, matches, judge) }),
			r.Write("pairs.tsv", func(w io.Writer) error { return r.writePairs(w, matches) }),
		)
	})
	return errors.Join(err, r.writeSets(r.a, r.b), r.writeLost(), workflow.WriteJSON(r.Job, workflow.MetricsFile, metrics))
}

// significance returns the source of a match's p and FDR, which may be NaN, and the stage's metrics.
func (r results) significance() (judge func(match) (p, fdr float64), metrics map[string]int) {
	counts, missing := r.tally()
	metrics = map[string]int{"tests": r.scores.Rows*r.scores.Cols - missing, "within": 0}
	if slices.Equal(r.a.names(), r.b.names()) && slices.EqualFunc(r.A.Sets, r.B.Sets, slices.Equal) {
		metrics["within"] = 1
	}
	if missing > 0 {
		r.Note("%d pairs are NA: too few genes are left without the overlap, or the score cannot vary", missing)
	}
	if r.listPs != nil {
		r.Note("a query's matches go by p, which allows for its length; z does not, and is negative for a list of thousands")
		rates := stats.Adjust(r.listPs)
		metrics["significant"] = floats.Count(func(rate float64) bool { return rate <= 0.05 }, rates)
		return func(m match) (p, fdr float64) { return r.listPs[m.i*r.z.Cols+m.j], rates[m.i*r.z.Cols+m.j] }, metrics
	}
	var rates map[float32]float64
	if !math.IsNaN(r.p(0)) {
		rates, metrics["significant"] = stats.FDR(counts, r.p), 0
	}
	for strength, rate := range rates {
		if rate <= 0.05 {
			metrics["significant"] += counts[strength]
		}
	}
	return func(m match) (p, fdr float64) {
		if rate, ok := rates[m.strength]; ok {
			return r.p(m.strength), rate
		}
		return math.NaN(), math.NaN()
	}, metrics
}

func (r results) writeStrengths(w *table.Writer, i int) {
	if r.HasNull() {
		w.Thousandths(r.z.Row(i))
		return
	}
	for _, v := range r.scores.Row(i) {
		w.Float32(v)
	}
}

func (r results) writeMatches(out io.Writer, matches []match, judge func(match) (p, fdr float64)) error {
	w := table.NewWriter(out, "set", "against", "description", "size", "against_size", "overlap", "score", "z", "p", "fdr")
	for _, m := range matches {
		a, b := r.A.Sets[m.i], r.B.Sets[m.j]
		z := float32(math.NaN())
		if r.HasNull() {
			z = m.strength
		}
		p, rate := judge(m)
		w.Text(r.a.sets[m.i].Name, r.b.sets[m.j].Name, r.b.sets[m.j].Description).Int(len(a)).Int(len(b)).Int(andes.Overlap(r.Counterparts(a), b))
		w.Float32(r.scores.At(m.i, m.j)).Float32(z).Short(p).Short(rate).EndRow()
	}
	return w.Flush()
}

func (r results) writePairs(out io.Writer, matches []match) error {
	const pairsEach = 10
	matches = slices.DeleteFunc(slices.Clone(matches), func(m match) bool {
		return r.Space == nil || math.IsNaN(float64(m.strength)) || slices.Equal(r.A.Sets[m.i], r.B.Sets[m.j])
	})
	slices.SortStableFunc(matches, stronger)
	matches = matches[:min(len(matches), r.compare.Explain)]
	pairs := make([][]andes.Pair, len(matches))
	if err := r.Parallel(len(matches), func(k int) { pairs[k] = r.Explain(matches[k].i, matches[k].j, pairsEach) }); err != nil {
		return err
	}
	w := table.NewWriter(out, "set", "against", "gene", "against_gene", "similarity")
	for k, m := range matches {
		for _, p := range pairs[k] {
			w.Text(r.a.sets[m.i].Name, r.b.sets[m.j].Name, r.genes[p.A], r.genes[p.B]).Short(float64(p.Similarity)).EndRow()
		}
	}
	return w.Flush()
}
