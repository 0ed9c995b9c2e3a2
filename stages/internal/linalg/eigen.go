package linalg

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/pollux/pollux/stages/internal/simd"
)

const (
	// A pair is done when |Av − λv| ≤ eigenTolerance·λ + eigenNoise·λ₁. The second term is float32's floor.
	eigenTolerance, eigenNoise = 2e-5, 5e-7
	// maxGrowth is how far a filter may raise one direction over another. Cholesky
	// orthogonalisation squares it, and the square must be within float32's reach.
	maxGrowth   = 1e3
	maxDegree   = 40
	eigenRounds = 100
)

// ErrNoConvergence reports that an eigensolver did not reach its tolerance.
var ErrNoConvergence = errors.New("the eigenvectors did not converge")

// subspaceWidth adds spare vectors to the d wanted: convergence depends on the gap
// between eigenvalue d and the first one outside the subspace.
func subspaceWidth(n, d int) int { return min(n, RoundUp(d+max(32, d/4), simd.Lanes)) }

// EigenBytes is the memory that TopEigen needs beside its matrix.
func EigenBytes(n, d int) int64 {
	p := int64(subspaceWidth(n, d))
	if isDirect(n, d) {
		return directBytes(n, d)
	}
	return 4*4*int64(n)*(p+2*simd.Lanes) + 6*8*p*p
}

// isDirect reports whether so many vectors are wanted that reducing the whole matrix is quicker than iterating.
func isDirect(n, d int) bool { return 8*subspaceWidth(n, d) >= n }

// WideEigenNeeds returns TopEigen's memory on a wide device, and about its time. Both are 0 if it leaves the work to the host.
func WideEigenNeeds(n, d int) (bytes int64, seconds float64) {
	if isDirect(n, d) {
		return 0, 0
	}
	p := subspaceWidth(n, d)
	return SymmetricBytes(n) + 24*int64(n+p)*int64(RowStep(p)), float64(n)*float64(n)/1e8 + math.Pow(float64(p), 3)/5e7
}

// EigenSeconds is about the time of TopEigen on one core.
func EigenSeconds(n, d int) float64 {
	if isDirect(n, d) {
		return directSeconds(n, d)
	}
	return float64(n) * float64(n) * float64(subspaceWidth(n, d)) / 4e9
}

// TopEigen returns the d largest eigenvalues of the positive semi-definite a, in
// descending order, and their eigenvectors as columns. Both are on the host. It uses a up.
//
// Unless d is a large share of all, it is subspace iteration with Chebyshev filters (Zhou and Saad 2007), which,
// unlike Lanczos, finds every copy of a repeated eigenvalue. Leading pairs are
// locked as they converge, so the filters can grow stronger.
func TopEigen(dev Device, a *Symmetric, d int) ([]float64, Matrix, error) {
	n, p := a.N, subspaceWidth(a.N, d)
	if isDirect(n, d) {
		return directEigen(dev.Host().Loop, a, d)
	}
	a.MoveTo(dev)
	s := &subspace{
		a: a, dev: dev, values: make([]float64, p),
		basis: dev.Put(Random(rand.New(rand.NewPCG(1, 1)), n, p, 1)), spare: [2]Matrix{dev.New(n, p), dev.New(n, p)},
	}
	defer dev.Free(append(a.bands, s.basis, s.spare[0], s.spare[1])...)
	s.orthonormalise()
	for range eigenRounds {
		s.rayleighRitz(d)
		if s.err != nil {
			return nil, Matrix{}, s.err
		}
		if s.locked >= d {
			return s.values[:d], dev.Get(s.basis).ColRange(0, d), dev.Err()
		}
		s.filter(d)
	}
	return nil, Matrix{}, ErrNoConvergence
}

// A subspace is the state of TopEigen. Its methods give up once err is set.
type subspace struct {
	a      *Symmetric
	dev    Device
	basis  Matrix // the locked vectors, then the active ones
	spare  [2]Matrix
	values []float64
	locked int
	round  int
	err    error
}

func (s *subspace) active(m Matrix) Matrix { return m.ColRange(s.locked, m.Cols) }

// dots returns xᵀy on the host.
func (s *subspace) dots(x, y Matrix) Matrix {
	c := s.dev.New(x.Cols, y.Cols)
	defer s.dev.Free(c)
	s.dev.Mul(c, x.T(), y)
	s.err = cmp.Or(s.err, s.dev.Err())
	return s.dev.Get(c)
}

// deflate removes the locked directions from x.
func (s *subspace) deflate(x Matrix) {
	done, shares := s.basis.ColRange(0, s.locked), s.dev.New(s.locked, x.Cols)
	defer s.dev.Free(shares)
	s.dev.Mul(shares, done.T(), x)
	s.dev.MulAdd(x, done, shares, -1)
}

// apply sets y to the deflated matrix times x.
func (s *subspace) apply(y, x Matrix) {
	s.a.mul(s.dev, y, x)
	s.deflate(y)
}

// rotate sets x to x·by, where by is on the host.
func (s *subspace) rotate(x, by Matrix) {
	by = s.dev.Put(by)
	defer s.dev.Free(by)
	s.dev.Mul(s.active(s.spare[1]), x, by)
	s.dev.Copy(x, s.active(s.spare[1]))
}

// orthonormalise repeats Cholesky QR until a pass starts from nearly orthogonal
// vectors. Where they are too near dependence to factorise, a shift lets the pass
// improve them all the same (Fukaya et al. 2020).
func (s *subspace) orthonormalise() {
	x := s.active(s.basis)
	for pass := 0; s.err == nil; pass++ {
		s.deflate(x)
		gram := symmetric64(s.dots(x, x))
		if s.err != nil {
			return
		}
		var factor mat.Cholesky
		shifted := false
		for shift := 1e-6; !factor.Factorize(gram); shift *= 10 {
			shifted = true
			if shift > 1 || pass > 10 {
				s.err = ErrNoConvergence
				return
			}
			for j := range x.Cols {
				gram.SetSym(j, j, gram.At(j, j)*(1+shift))
			}
		}
		var inverse mat.TriDense
		_ = inverse.InverseTri(factor.RawU()) // the only error is a poor condition, which the next pass mends
		s.rotate(x, from64(&inverse))
		if pass > 0 && !shifted && factor.Cond() < 4*float64(x.Cols) {
			return
		}
	}
}

// rayleighRitz turns the active vectors into the best eigenvectors that their
// span holds, and locks the leading ones that have converged.
func (s *subspace) rayleighRitz(d int) {
	x, y := s.active(s.basis), s.active(s.spare[0])
	s.apply(y, x)
	projected := s.dots(x, y)
	if s.err != nil {
		return
	}
	values, rotation, err := directEigen(s.dev.Host().Loop, lowerOf(projected), x.Cols)
	if err != nil {
		s.err = err
		return
	}
	copy(s.values[s.locked:], values)
	s.rotate(x, rotation)
	s.rotate(y, rotation)
	norms := residuals(s.dev.Get(x), s.dev.Get(y), values)
	for j := 0; s.locked < d && norms[j] <= eigenTolerance*values[j]+eigenNoise*s.values[0]; j++ {
		s.locked++
	}
	s.round++
}

// residuals returns |y − λx| for each value λ, and its column of x and y.
func residuals(x, y Matrix, values []float64) []float64 {
	norms := make([]float64, len(values))
	for i := range x.Rows {
		xs, ys := x.Row(i), y.Row(i)
		for j, value := range values {
			residual := float64(ys[j]) - value*float64(xs[j])
			norms[j] += residual * residual
		}
	}
	for j, square := range norms {
		norms[j] = math.Sqrt(square)
	}
	return norms
}

// filter damps the part of the spectrum below the subspace.
func (s *subspace) filter(d int) {
	// The cut stays clear of eigenvalue d even where the spectrum is flat, and clear of zero.
	cut := max(min(s.values[len(s.values)-1], 0.99*s.values[d-1]), eigenNoise*s.values[0])
	growthPerDegree := func(value float64) float64 { return math.Acosh(max(2*value/cut-1, 1.0001)) }
	degree := int(min(maxDegree, max(1, math.Log(maxGrowth)/growthPerDegree(s.values[s.locked]))))
	if s.round == 1 {
		degree = 1 // a random subspace says nothing of the largest eigenvalue
	}
	// A Rayleigh-Ritz step costs several products, so low degrees are repeated.
	for done := 0; done < 4; done += degree {
		s.chebyshev(degree, cut)
		s.orthonormalise()
	}
}

// chebyshev applies the polynomial of the given degree that stays within ±1 on [0, cut].
func (s *subspace) chebyshev(degree int, cut float64) {
	current, previous, product := s.active(s.basis), s.active(s.spare[0]), s.active(s.spare[1])
	s.dev.Clear(previous)
	for k := range degree {
		// Tₖ₊₁ = 2t·Tₖ − Tₖ₋₁ with t = 2A/cut − 1, but T₁ = t·T₀.
		factor := float32(min(k+1, 2))
		s.apply(product, current)
		s.dev.AddScaled(previous, previous, -2)
		s.dev.AddScaled(previous, current, -factor)
		s.dev.AddScaled(previous, product, 2*factor/float32(cut))
		current, previous = previous, current
	}
	s.dev.Copy(s.active(s.basis), current)
}

// DenseEigen returns all of a's eigenvalues in descending order, and their eigenvectors as columns.
func DenseEigen(a mat.Symmetric) ([]float64, *mat.Dense, error) {
	var eigen mat.EigenSym
	if !eigen.Factorize(a, true) {
		return nil, nil, ErrNoConvergence
	}
	values, vectors := eigen.Values(nil), new(mat.Dense)
	eigen.VectorsTo(vectors)
	slices.Reverse(values)
	for i := range values {
		slices.Reverse(vectors.RawRowView(i))
	}
	return values, vectors, nil
}

func lowerOf(m Matrix) *Symmetric {
	s := NewSymmetric(m.Rows)
	for i := range s.N {
		copy(s.Row(i), m.Row(i))
	}
	return s
}

func symmetric64(m Matrix) *mat.SymDense {
	s := mat.NewSymDense(m.Rows, nil)
	for i := range m.Rows {
		for j := range i + 1 {
			s.SetSym(j, i, (float64(m.At(i, j))+float64(m.At(j, i)))/2)
		}
	}
	return s
}

func from64(from mat.Matrix) Matrix {
	m := New(from.Dims())
	for i := range m.Rows {
		for j := range m.Cols {
			m.Set(i, j, float32(from.At(i, j)))
		}
	}
	return m
}
