package diffusion

import (
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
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
func (w *Walk) Pool(loop linalg.Loop) ([]PowerSums, error) {
	var strips [][]int32
	for _, b := range w.blocks {
		strips = slices.AppendSeq(strips, slices.Chunk(b.genes, simd.PanelCols))
	}
	pooled := make([]PowerSums, len(w.blockOf))
	return pooled, loop(len(strips), func(s int) {
		w.Columns(strips[s], func(_ []int32, rows linalg.Matrix) {
			var sums [simd.PanelCols]PowerSums
			for i := range rows.Rows {
				for lane, v := range rows.Row(i) {
					x, sum := float64(v), &sums[lane%simd.PanelCols]
					square := x * x
					sum[0], sum[1], sum[2], sum[3] = sum[0]+x, sum[1]+square, sum[2]+square*x, sum[3]+square*square
				}
			}
			for lane, gene := range strips[s] {
				pooled[gene] = sums[lane]
			}
		})
	})
}
