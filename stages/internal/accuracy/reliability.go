package accuracy

import (
	"github.com/pollux/pollux/stages/internal/simd"
)

// Reliability has a Bin for the probabilities that round to 0, 0.1, and so on up to 1.
type Reliability [11]Bin

// A Bin counts predictions, and the true ones among them. Expected is the sum of their probabilities.
type Bin struct {
	Predictions int     `json:"predictions"`
	True        int     `json:"true"`
	Expected    float64 `json:"expected"`
}

// Tally bins a table of logits, laid out as for Evaluate.
func Tally(logits [][]float32, positives [][]int32) (r Reliability) {
	var probabilities []float32
	bin := func(p float32) *Bin { return &r[int(10*p+0.5)] }
	for label, row := range logits {
		probabilities = append(probabilities[:0], row...)
		simd.Sigmoid(probabilities)
		for _, p := range probabilities {
			b := bin(p)
			b.Predictions, b.Expected = b.Predictions+1, b.Expected+float64(p)
		}
		for _, gene := range positives[label] {
			bin(probabilities[gene]).True++
		}
	}
	return r
}

// Add counts other's predictions too.
func (r *Reliability) Add(other Reliability) {
	for i, b := range other {
		r[i] = Bin{r[i].Predictions + b.Predictions, r[i].True + b.True, r[i].Expected + b.Expected}
	}
}
