// Package accuracy scores multi-label predictions by their precision-recall curves.
package accuracy

import "slices"

// Scores are the Gemini paper's three measures. An AUPRC is the trapezoid area,
// starting at recall 0 and precision 1, with tied scores as one step.
type Scores struct {
	// MaxF1 and MicroAUPRC rank all pairs of gene and label together.
	MaxF1      float64 `json:"max_f1"`
	MicroAUPRC float64 `json:"micro_auprc"`
	// MacroAUPRC is the mean over the labels that have a positive gene.
	MacroAUPRC float64 `json:"macro_auprc"`
}

// Evaluate scores a table with a row for each label and a column for each gene.
// positives has each label's true columns; at least one label must have some.
func Evaluate(scores [][]float32, positives [][]int32) Scores {
	var all []float32
	var result Scores
	var labels float64
	for label, genes := range positives {
		if len(genes) == 0 {
			continue
		}
		row, from := scores[label:label+1], len(all)
		for _, gene := range genes {
			all = append(all, row[0][gene])
		}
		_, area := curve(row, all[from:])
		result.MacroAUPRC, labels = result.MacroAUPRC+area, labels+1
	}
	result.MacroAUPRC /= labels
	result.MaxF1, result.MicroAUPRC = curve(scores, all)
	return result
}

// curve needs no sorting of the scores: recall moves only at the positives' scores,
// so it is enough to count the scores at and between those.
func curve(scores [][]float32, positives []float32) (maxF1, area float64) {
	slices.Sort(positives)
	// For the first of each run of equal positives: the scores equal to it, and those between it and the run below.
	equal, below := make([]int, len(positives)), make([]int, len(positives)+1)
	places := newLadder(positives)
	for _, row := range scores {
		for _, score := range row {
			if score < positives[0] { // past full recall
				continue
			}
			if at, found := places.find(score); found {
				equal[at]++
			} else {
				below[at]++
			}
		}
	}
	total := float64(len(positives))
	var called, right float64
	for end := len(positives); end > 0; {
		start, _ := places.find(positives[end-1])
		before := 1.0
		called += float64(below[end])
		if called > 0 {
			before = right / called
		}
		called, right = called+float64(equal[start]), right+float64(end-start)
		area += float64(end-start) / total * (before + right/called) / 2
		maxF1, end = max(maxF1, 2*right/(called+total)), start
	}
	return maxF1, area
}
