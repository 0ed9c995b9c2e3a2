package accuracy

import (
	"math"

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

// Worst returns the bin whose share of true predictions is furthest from its probability, if that is by more than 0.1 and chance.
func (r *Reliability) Worst() (worst Bin, isFarOff bool) {
	var most float64
	for _, b := range r {
		n := float64(b.Predictions)
		p := b.Expected / n
		if excess := math.Abs(float64(b.True)/n-p) - 0.1 - 3*math.Sqrt(p*(1-p)/n); b.Predictions > 0 && excess > most {
			worst, most = b, excess
		}
	}
	return worst, most > 0
}

// Add counts other's predictions too.
func (r *Reliability) Add(other Reliability) {
	for i, b := range other {
		r[i] = Bin{r[i].Predictions + b.Predictions, r[i].True + b.True, r[i].Expected + b.Expected}
	}
}
