package andes

import (
	"fmt"
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/andes"
	"github.com/pollux/pollux/stages/internal/ranking"
)

func (e *enricher) gsea(r ranking.Ranking) *andes.GSEA {
	return andes.NewGSEA(len(e.genes), r.Genes, r.Scores, e.neighbours)
}

func (e *enricher) score() (err error) {
	if e.Method == "gspa" {
		if e.neighbours, err = andes.Neighbours(e.Parallel, e.embedding, len(e.genes), float32(1-e.Radius)); err != nil {
			return err
		}
	}
	var scores [][]andes.Enrichment
	if e.Method == "andes" {
		var rankings []ranking.Ranking
		for _, l := range e.lists {
			rankings = append(rankings, l.Ranking)
		}
		if scores, err = e.scoresIn(rankings); err != nil {
			return err
		}
	}
	for i, l := range e.lists {
		if e.Method == "andes" {
			l.results = scores[i]
			err = andes.Judge(e.Parallel, e.embedding, e.sets.Side, l.Genes, l.results, e.draws(), e.Seed)
		} else {
			err = e.runGSEA(l)
		}
		if err != nil {
			return err
		}
		e.Progress(float64(i+1) / float64(len(e.lists)+1))
	}
	return nil
}

// runGSEA tests the sets that have enough genes in this ranking, and for gsea not too many.
func (e *enricher) runGSEA(l *list) error {
	g, nan := e.gsea(l.Ranking), math.NaN()
	l.results = slices.Repeat([]andes.Enrichment{{Score: nan, Z: nan, P: nan, FDR: nan}}, len(e.sets.Sets))
	var tested []int
	var sets [][]int32
	for i, set := range e.sets.Sets {
		if n := len(g.Ranked(set)); n > 0 && (e.sets.queries || e.Method == "gspa" || n >= e.MinSize && n <= e.MaxSize) {
			tested, sets = append(tested, i), append(sets, set)
		}
	}
	if sets == nil {
		return fmt.Errorf("no set has from %d to %d genes in the ranking %s", e.MinSize, e.MaxSize, l.name)
	}
	results, err := g.Run(e.Parallel, sets, e.draws(), e.Seed)
	for k, result := range results {
		l.results[tested[k]] = result
	}
	return err
}

// scoresIn returns each set's score in each of the rankings.
func (e *enricher) scoresIn(rankings []ranking.Ranking) ([][]andes.Enrichment, error) {
	if e.Method == "andes" {
		var orders [][]int32
		for _, r := range rankings {
			orders = append(orders, r.Genes)
		}
		return andes.RankedScores(e.Parallel, e.embedding, e.sets.Sets, orders)
	}
	scores := make([][]andes.Enrichment, len(rankings))
	return scores, e.Parallel(len(rankings), func(i int) {
		g := e.gsea(rankings[i])
		for _, set := range e.sets.Sets {
			scores[i] = append(scores[i], andes.Enrichment{Score: g.Score(set)})
		}
	})
}

// permute counts how often permuted classes give each set a score as far from zero.
func (e *enricher) permute() error {
	const atOnce = 100
	l := e.lists[0]
	if l.shuffled == nil || e.Permutations == 0 {
		return nil
	}
	l.empirical = make([]float64, len(l.results))
	for done := 0; done < e.Permutations; done += atOnce {
		rankings := make([]ranking.Ranking, min(atOnce, e.Permutations-done))
		if err := e.Parallel(len(rankings), func(k int) { rankings[k] = ranking.Rank(l.shuffled(done+k), e.placeOf) }); err != nil {
			return err
		}
		scores, err := e.scoresIn(rankings)
		if err != nil {
			return err
		}
		for _, permuted := range scores {
			for i, r := range permuted {
				if math.Abs(r.Score) >= math.Abs(l.results[i].Score) {
					l.empirical[i]++
				}
			}
		}
	}
	for i, further := range l.empirical {
		l.empirical[i] = (1 + further) / float64(1+e.Permutations)
		if math.IsNaN(l.results[i].Score) {
			l.empirical[i] = math.NaN()
		}
	}
	return nil
}
