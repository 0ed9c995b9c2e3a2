package diffusion

import (
	"math"

	"github.com/pollux/pollux/stages/internal/linalg"
)

// PowerSums are the sums of the first four powers of a column of R.
type PowerSums [4]float64

// Absent is the column of a gene that a network lacks: a single 1.
var Absent = PowerSums{1, 1, 1, 1}

// Moment returns the population mean, variance, skewness or kurtosis (not
// excess) of the column in a collection of n genes: equation 6 of the paper.
func (p PowerSums) Moment(name string, n int) float64 {
	mean, second, third, fourth := p[0]/float64(n), p[1]/float64(n), p[2]/float64(n), p[3]/float64(n)
	variance := second - mean*mean // never zero: a column's largest entry is on the diagonal alone
	switch name {
	case "mean":
		return mean
	case "variance":
		return variance
	case "skewness":
		return (third - 3*mean*second + 2*mean*mean*mean) / math.Pow(variance, 1.5)
	}
	return (fourth - 4*mean*third + 6*mean*mean*second - 3*mean*mean*mean*mean) / (variance * variance)
}

// Pool returns the power sums of the column of each of the network's genes.
func (w *Walk) Pool() ([]PowerSums, error) {
	pooled := make([]PowerSums, len(w.blockOf))
	for _, b := range w.blocks {
		if b.isInverted() {
			for row, sums := range w.dev.PowerSums(b.inverse) {
				pooled[b.genes[row]] = sums
			}
			continue
		}
		picks := make([]linalg.Pick, len(b.genes))
		for row, gene := range b.genes {
			picks[row] = linalg.Pick{From: int32(row), To: gene}
		}
		w.eachPanel(b, picks, func(panel linalg.Matrix, lanes []linalg.Pick) {
			for lane, sums := range linalg.Core.PowerSums(panel) {
				pooled[lanes[lane].To] = sums
			}
		})
	}
	return pooled, w.dev.Err()
}
