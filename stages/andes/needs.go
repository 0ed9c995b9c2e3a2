package andes

import (
	"github.com/pollux/pollux/stages/internal/andes"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

// An extent is about how much an input of sets holds.
type extent struct{ sets, lists, widest int }

func (c compare) measure(job *workflow.Job, input workflow.Input) (e extent) {
	for _, file := range input[0].Files {
		if !isGMT(file.Name) {
			e.sets, e.lists = e.sets+1, e.lists+1
		} else if size, err := workflow.Parse(job, file, table.Measure); err == nil {
			// Size limits usually leave under half of a collection.
			e.sets, e.widest = e.sets+size.Rows/2+1, max(e.widest, min(size.Cols, c.MaxSize))
		}
	}
	return e
}

// pairSeconds is about the time for one pair of sets.
func (c compare) pairSeconds() float64 {
	switch {
	case c.TopK > 0 && c.RemoveOverlap:
		return 40e-6
	case c.TopK > 0:
		return 3e-6
	case c.RemoveOverlap || c.Method == andes.CorrectedT:
		return 1.2e-6
	case c.Method != andes.BestMatch:
		return 0.2e-6
	}
	return 0.025e-6
}

func (c compare) Split(job *workflow.Job) (*workflow.Work, error) {
	a := c.measure(job, c.Sets)
	b := a
	if !c.hasTwinSides() {
		b = c.measure(job, c.Against)
	}
	pairs := int64(a.sets) * int64(b.sets)
	needs := workflow.Needs{Memory: c.memory() + 10*pairs, Seconds: c.seconds(0) + float64(pairs)*c.pairSeconds()}
	if (andes.Comparison{Method: c.Method}).HasNull() {
		// A draw takes a time for each pair of genes, and a query is scored again for each.
		perDraw := 4e-9*c.scale()*float64(max(a.widest, 300)*max(b.widest, 300)) + float64(max(a.lists*b.sets, b.lists*a.sets))*2*c.pairSeconds()
		needs.Seconds += float64(c.Draws) * perDraw
	}
	if c.inNetwork() {
		needs.Memory, needs.Seconds = needs.Memory+750<<20, needs.Seconds+5
	}
	return &workflow.Work{Step: c, Needs: needs}, nil
}
