package predict

import (
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
)

type prediction struct {
	Label int     `json:"label"`
	Logit float32 `json:"logit"`
}

func (p prediction) probability() float32 { return float32(1 / (1 + math.Exp(-float64(p.Logit)))) }

// likeliest returns each column's top labels, the likeliest first, among those that are wanted there.
func likeliest(logits linalg.Matrix, top int, wanted func(label, column int) bool) [][]prediction {
	best := make([][]prediction, logits.Cols)
	if top == 0 {
		return best
	}
	bars := slices.Repeat([]float32{-math.MaxFloat32}, logits.Cols)
	for label := range logits.Rows {
		for column, logit := range logits.Row(label) {
			if logit <= bars[column] || !wanted(label, column) {
				continue
			}
			list := best[column][:min(len(best[column]), top-1)]
			at := len(list)
			for at > 0 && list[at-1].Logit < logit {
				at--
			}
			if best[column] = slices.Insert(list, at, prediction{label, logit}); len(list) == top-1 {
				bars[column] = best[column][top-1].Logit
			}
		}
	}
	return best
}

func (d *dataset) has(gene, label int) bool {
	_, found := slices.BinarySearch(d.labelsOf[gene], int32(label))
	return found
}
