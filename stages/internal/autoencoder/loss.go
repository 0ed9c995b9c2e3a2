package autoencoder

import (
	"math"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/nn"
	"github.com/pollux/pollux/stages/internal/simd"
)

// crossEntropy is the weighted sum of log(1 + eᶻ) − xz. The targets x have a row for each sample.
func crossEntropy(targets linalg.Matrix, weights []float32) nn.Loss {
	return func(out linalg.Matrix, from int) (total float64) {
		softplus, sigmoid := make([]float32, out.Cols), make([]float32, out.Cols)
		for unit := range out.Rows {
			logits, column := out.Row(unit), targets.Data[from+unit:]
			copy(softplus, logits)
			simd.Exp(softplus)
			simd.Log1p(softplus)
			copy(sigmoid, logits)
			simd.Sigmoid(sigmoid)
			var sum float32
			for i, z := range logits {
				x := column[i*targets.RowStep]
				if z > simd.ExpLimit {
					softplus[i] = z
				}
				sum += weights[i] * (softplus[i] - x*z)
				logits[i] = weights[i] * (sigmoid[i] - x)
			}
			total += float64(sum)
		}
		return total
	}
}

// The cost of neighbours whose cosine is not positive, and the least cosine that has a gradient.
const worstLog, leastCosine = 100, 1e-12

// proximity is the part of the loss that bears on the codes z alone: the batch's mean of
// ‖zᵢ‖ − Σⱼ Aᵢⱼ log cos(zᵢ, zⱼ), with j in the batch.
type proximity struct {
	// place is 1 + each gene's position in the batch, or 0.
	place             []int32
	directions, pulls linalg.Matrix
}

func newProximity(genes int) proximity { return proximity{place: make([]int32, genes)} }

// add returns the loss, and adds its gradient to the given one.
func (p *proximity) add(gradient, codes linalg.Matrix, graph *network.Graph, genes []int) (loss float64) {
	p.directions, p.pulls = p.directions.Reshape(codes.Cols, codes.Rows), p.pulls.Reshape(1, codes.Rows)
	p.directions.CopyFrom(codes.T())
	lengths := make([]float32, len(genes))
	for i, gene := range genes {
		p.place[gene], lengths[i] = int32(i+1), normalise(p.directions.Row(i))
	}
	for i, gene := range genes {
		own, pull := p.directions.Row(i), p.pulls.Row(0)
		loss += float64(lengths[i])
		copy(pull, own)
		neighbours, weights := graph.Row(int32(gene))
		for k, neighbour := range neighbours {
			if p.place[neighbour] == 0 {
				continue
			}
			other := p.directions.Row(int(p.place[neighbour] - 1))
			cosine := linalg.Dot(own, other)
			if cosine < leastCosine {
				loss += worstLog * float64(weights[k])
				continue
			}
			loss -= float64(weights[k]) * math.Log(float64(cosine))
			gain := 2 * weights[k] / lengths[i] // the edge is in the neighbour's sum too
			simd.Axpy(pull, other, -gain/cosine)
			simd.Axpy(pull, own, gain)
		}
		for unit, v := range pull {
			gradient.Row(unit)[i] += v / float32(len(genes))
		}
	}
	for _, gene := range genes {
		p.place[gene] = 0
	}
	return loss / float64(len(genes))
}
