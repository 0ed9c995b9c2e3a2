package ranking

import (
	"cmp"
	"math"
	"slices"
)

// A Ranking is genes by falling score, and counts of what it took to get there.
type Ranking struct {
	Genes  []int32
	Scores []float64
	// Missing rows had no score, and Repeated ones a gene that has a stronger row.
	Missing, Repeated, Infinite, Tied int
}

// Rank sorts the rows whose gene has a place, which is -1 for none. Of a gene's rows it keeps the one
// furthest from zero. Ties go by the gene's place, so the rows' order never matters. An infinite score,
// as from p = 0, stays at its end of the list, but counts as the largest finite one.
func Rank(rows []Scored, place func(gene string) int32) (r Ranking) {
	scores, largest := map[int32]float64{}, 0.0
	for _, row := range rows {
		gene := place(row.Gene)
		before, repeated := scores[gene]
		switch size := math.Abs(row.Score); {
		case gene < 0:
		case math.IsNaN(size):
			r.Missing++
		case repeated:
			r.Repeated++
			if cmp.Or(cmp.Compare(size, math.Abs(before)), cmp.Compare(row.Score, before)) > 0 {
				scores[gene] = row.Score
			}
		default:
			scores[gene] = row.Score
		}
	}
	type entry struct {
		gene  int32
		score float64
	}
	entries := make([]entry, 0, len(scores))
	for gene, score := range scores {
		entries = append(entries, entry{gene, score})
		if math.IsInf(score, 0) {
			r.Infinite++
		} else {
			largest = max(largest, math.Abs(score))
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(b.score, a.score), int(a.gene-b.gene)) })
	for i, e := range entries {
		if i > 0 && e.score == entries[i-1].score {
			r.Tied++
		}
		r.Genes, r.Scores = append(r.Genes, e.gene), append(r.Scores, min(max(e.score, -largest), largest))
	}
	return r
}
