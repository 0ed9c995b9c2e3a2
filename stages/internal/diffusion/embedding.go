package diffusion

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/pollux/pollux/stages/internal/linalg"
)

// Embed returns G's top d eigenvalues, and the embedding: each eigenvector times the
// fourth root of its eigenvalue, with its largest entry positive. It uses g up.
func (g *Gram) Embed(dev linalg.Device, d int) ([]float64, linalg.Matrix, error) {
	values, vector, err := g.eigen(dev, d)
	if err != nil {
		return nil, linalg.Matrix{}, err
	}
	return values, scaled(g.products.N, values, vector, func(v float64) float64 { return math.Pow(v, 0.25) }), nil
}

// scaled returns each eigenvector times a root of its eigenvalue, with its largest entry positive.
func scaled(n int, values []float64, vector func(i, k int) float64, root func(float64) float64) linalg.Matrix {
	embedding := linalg.New(n, len(values))
	for k := range values {
		values[k] = max(values[k], 0)
		var largest float64
		for i := range embedding.Rows {
			if v := vector(i, k); math.Abs(v) > math.Abs(largest) {
				largest = v
			}
		}
		scale := math.Copysign(root(values[k]), largest)
		for i := range embedding.Rows {
			embedding.Set(i, k, float32(scale*vector(i, k)))
		}
	}
	return embedding
}

// lowRank returns the h with which G = Σ S·Sᵀ + h1ᵀ + 1hᵀ.
func (g *Gram) lowRank() []float64 {
	n := g.products.N
	c, h := -math.Log(float64(n)), slices.Clone(g.sums[:n])
	floats.Scale(c, h)
	floats.AddConst(c*c*float64(n)*g.sums[n]/2, h)
	return h
}

// eigen takes the first pair out of G in float64. That eigenvalue is some 10⁷
// times the 200th; what is left is within float32's reach.
func (g *Gram) eigen(dev linalg.Device, d int) (values []float64, vector func(i, k int) float64, err error) {
	n, h := g.products.N, g.lowRank()
	if n < 32 { // the first eigenvalue need not stand out
		whole := mat.NewSymDense(n, nil)
		for i := range n {
			for j, v := range g.products.Row(i) {
				whole.SetSym(j, i, float64(v)+h[i]+h[j])
			}
		}
		values, vectors, err := linalg.DenseEigen(whole)
		if err != nil {
			return nil, nil, err
		}
		return values[:d], vectors.At, nil
	}
	first, u := g.firstPair(dev.Host(), h)
	var rest linalg.Matrix
	if d > 1 {
		err = dev.Host().Loop(n, func(i int) {
			row := g.products.Row(i)
			for j, v := range row {
				row[j] = float32(float64(v) + h[i] + h[j] - first*u[i]*u[j])
			}
		})
		if err == nil {
			values, rest, err = linalg.TopEigen(dev, g.products, d-1)
		}
	}
	return append([]float64{first}, values...), func(i, k int) float64 {
		if k == 0 {
			return u[i]
		}
		return float64(rest.At(i, k-1))
	}, cmp.Or(err, dev.Err())
}

// firstPair is power iteration. From 32 genes on, each step gains at least a
// factor of five, since S averages at most log 2 where c is −log n.
func (g *Gram) firstPair(cpu *linalg.CPU, h []float64) (value float64, u []float64) {
	u = slices.Repeat([]float64{1 / math.Sqrt(float64(len(h)))}, len(h))
	for range 30 {
		next := g.times(cpu, u)
		floats.AddConst(floats.Dot(h, u), next)
		floats.AddScaled(next, floats.Sum(u), h)
		value = floats.Norm(next, 2)
		floats.Scale(1/value, next)
		change := floats.Distance(next, u, 2)
		u = next
		if change < 1e-11 {
			break
		}
	}
	return value, u
}

// times returns Σ S·Sᵀ times u. The rows are dealt into a fixed number of parts, which keeps the order of the sums.
func (g *Gram) times(cpu *linalg.CPU, u []float64) []float64 {
	const parts = 16
	shares := mat.NewDense(parts, len(u), nil)
	cpu.Each(parts, func(part int) {
		share := shares.RawRowView(part)
		for i := part; i < len(u); i += parts {
			row, sum := g.products.Row(i), 0.0
			for j, v := range row[:i] {
				sum += float64(v) * u[j]
				share[j] += float64(v) * u[i]
			}
			share[i] += sum + float64(row[i])*u[i]
		}
	})
	product := make([]float64, len(u))
	for part := range parts {
		floats.Add(product, shares.RawRowView(part))
	}
	return product
}
