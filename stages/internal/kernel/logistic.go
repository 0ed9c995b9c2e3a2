package kernel

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// The precisions of the coefficients' priors. A product of two clues needs more proof than one clue.
const singlePrior, productPrior = 2.0, 50.0

// A logistic is a regression whose logit is offset + xᵀ·form·x. x has a column for each example, and ends with a row of ones.
type logistic struct {
	x       linalg.Matrix
	offsets []float32
	truth   []bool
	// clumping is how many examples count as one against the priors.
	clumping float64
}

// A fitness is the loss at some coefficients, and its first two derivatives.
type fitness struct {
	loss      float64
	slopes    []float64
	curvature *mat.SymDense
}

// solve sets the lower triangle of form by Newton's method, halving any step that does not lower the loss.
func (l logistic) solve(loop linalg.Loop, form linalg.Matrix) error {
	const rounds = 25
	count := form.Rows * (form.Rows + 1) / 2
	best, trial, step, loss := make([]float64, count), make([]float64, count), make([]float64, count), math.Inf(1)
	for range rounds {
		f, err := l.evaluate(loop, floats.SubTo(trial, best, step))
		if err != nil {
			return err
		}
		if !(f.loss < loss) {
			floats.Scale(0.5, step)
			continue
		}
		loss = f.loss
		copy(best, trial)
		var factor mat.Cholesky
		if !factor.Factorize(f.curvature) {
			return linalg.ErrNotDefinite
		}
		_ = factor.SolveVecTo(mat.NewVecDense(count, step), mat.NewVecDense(count, f.slopes)) // a poor condition only slows it down
		if floats.Dot(step, f.slopes) < 1e-4*loss {
			floats.Sub(best, step)
			break
		}
	}
	l.eachProduct(func(k, i, j int) { form.Set(i, j, float32(best[k])) })
	return nil
}

func (l logistic) eachProduct(visit func(k, i, j int)) {
	for i, k := 0, 0; i < l.x.Rows; i++ {
		for j := range i + 1 {
			visit(k, i, j)
			k++
		}
	}
}

func (l logistic) evaluate(loop linalg.Loop, coefficients []float64) (fitness, error) {
	const partSize = 1 << 14
	count := len(coefficients)
	losses, sums := make([]float64, l.x.Cols/partSize+1), make([]linalg.Matrix, l.x.Cols/partSize+1)
	err := linalg.Blocks(loop, l.x.Cols, partSize, func(from, to int) {
		losses[from/partSize], sums[from/partSize] = l.sum(coefficients, from, to)
	})
	f := fitness{floats.Sum(losses), make([]float64, count), mat.NewSymDense(count, nil)}
	for _, part := range sums {
		for a := range part.Cols {
			f.slopes[a] += float64(part.At(count, a))
			for b := range a + 1 {
				f.curvature.SetSym(a, b, f.curvature.At(a, b)+float64(part.At(a, b)))
			}
		}
	}
	l.eachProduct(func(k, i, j int) {
		prior := l.prior(i, j)
		f.loss, f.slopes[k] = f.loss+prior*coefficients[k]*coefficients[k]/2, f.slopes[k]+prior*coefficients[k]
		// The factor outweighs float32's rounding of the sums.
		f.curvature.SetSym(k, k, f.curvature.At(k, k)*(1+1e-5)+prior)
	})
	return f, err
}

// prior is the precision for the product of clues i and j, where j ≤ i.
func (l logistic) prior(i, j int) float64 {
	switch ones := l.x.Rows - 1; {
	case i == ones && (j == ones || j == logScore): // the guess's own two terms
		return singlePrior
	case i == ones, (i == labelSize || i == smallness) && j < labelSize: // what a label's clues are worth depends on its size
		return singlePrior * l.clumping
	}
	return productPrior * l.clumping
}

// sum returns some examples' loss, and their curvature with their slopes as one more row.
func (l logistic) sum(coefficients []float64, from, to int) (loss float64, sums linalg.Matrix) {
	const chunk = 256
	count := len(coefficients)
	sums = linalg.New(count+1, count)
	products, room := linalg.New(count, chunk), linalg.New(2, chunk)
	for ; from < to; from += chunk {
		n := min(chunk, to-from)
		products, x := products.ColRange(0, n), l.x.ColRange(from, from+n)
		logits, roots := room.Row(0)[:n], room.Row(1)[:n]
		copy(logits, l.offsets[from:])
		l.eachProduct(func(k, i, j int) {
			copy(products.Row(k), x.Row(i))
			multiply(products.Row(k), x.Row(j))
			simd.Axpy(logits, products.Row(k), float32(coefficients[k]))
		})
		residuals := logits
		for j, logit := range logits {
			z := float64(logit)
			p := 1 / (1 + math.Exp(-min(max(z, -simd.ExpLimit), simd.ExpLimit)))
			loss, residuals[j], roots[j] = loss+max(z, 0)-math.Log(max(p, 1-p)), float32(p), float32(math.Sqrt(p*(1-p)))
			if l.truth[from+j] {
				loss, residuals[j] = loss-z, float32(p-1)
			}
		}
		for k := range count {
			sums.Row(count)[k] += linalg.Dot(products.Row(k), residuals)
			multiply(products.Row(k), roots)
		}
		linalg.MulAdd(sums.RowRange(0, count), products, products.T(), 1)
	}
	return loss, sums
}
