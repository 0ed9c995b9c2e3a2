package accuracy

import "slices"

// Ties counts the labels whose best score is shared by true and false genes. Their curves still start at precision 1,
// and Gain is what that adds to macro-AUPRC, over starting at the precision of the tied genes.
type Ties struct {
	Labels int     `json:"labels"`
	Gain   float64 `json:"gain"`
}

// FindTies takes a table laid out as for Evaluate.
func FindTies(scores [][]float32, positives [][]int32) (t Ties) {
	var labels float64
	for label, genes := range positives {
		if len(genes) == 0 {
			continue
		}
		row, best := scores[label], slices.Max(scores[label])
		var called, right float64
		for _, score := range row {
			if score == best {
				called++
			}
		}
		for _, gene := range genes {
			if row[gene] == best {
				right++
			}
		}
		labels++
		if 0 < right && right < called {
			t.Labels, t.Gain = t.Labels+1, t.Gain+right/float64(len(genes))*(1-right/called)/2
		}
	}
	t.Gain /= max(1, labels)
	return t
}
