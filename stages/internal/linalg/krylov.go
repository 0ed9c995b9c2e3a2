package linalg

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pollux/pollux/stages/internal/simd"
)

// An Operator is a symmetric matrix known by its products. It need not be definite.
type Operator struct {
	N int
	// Mul sets y to the matrix times x.
	Mul func(loop Loop, y, x Matrix) error
}

const (
	krylovBlock = simd.TileCols
	// A pair is done when |Av − λv| ≤ krylovTolerance·|λ| + KrylovNoise·|A|.
	krylovTolerance = 2e-5
	// KrylovNoise is the share of the largest eigenvalue below which Leading cannot tell one from zero.
	KrylovNoise = 3e-6
)

// krylovSizes returns how many vectors a restart keeps, and how many the space then grows to.
func krylovSizes(d, block int) (kept, most int) {
	kept = RoundUp(d+max(32, d/4), block)
	return kept, kept + max(kept, 4*block)
}

// LeadingBytes is the memory of Leading.
func LeadingBytes(n, d int) int64 {
	_, most := krylovSizes(d, krylovBlock)
	if 2*most >= n {
		most = n
	}
	return 12 * int64(n+most) * int64(most+krylovBlock)
}

// LeadingSeconds is about the time of Leading on one core, but for the operator's products.
func LeadingSeconds(n, d int) float64 { return float64(n) * float64(d) * float64(d) / 2e8 }

// dominantWay returns whether Dominant reduces the whole matrix, and about how long it takes on one core.
func dominantWay(n, d int) (direct bool, seconds float64) {
	_, most := krylovSizes(d, krylovBlock)
	iterating, reducing := float64(n)*float64(n)*float64(d+64)/15e9+LeadingSeconds(n, d), directSeconds(n, d)
	if reducing < iterating || 2*most >= n {
		return true, reducing
	}
	return false, iterating
}

// DominantNeeds returns the memory of Dominant beside its matrix, and about its time on one core.
func DominantNeeds(n, d int) (bytes int64, seconds float64) {
	direct, seconds := dominantWay(n, d)
	if direct {
		return directBytes(n, d), seconds
	}
	return LeadingBytes(n, d), seconds
}

// Dominant returns the d eigenvalues of largest magnitude, in that order, and their eigenvectors as columns. It uses s up.
func (s *Symmetric) Dominant(loop Loop, d int) ([]float64, Matrix, error) {
	if direct, _ := dominantWay(s.N, d); direct {
		return directLeading(loop, s, d, math.Abs)
	}
	s.MoveTo(Core)
	return Operator{s.N, func(loop Loop, y, x Matrix) error {
		cpu := NewCPU(loop)
		s.mul(cpu, y, x)
		return cpu.Err()
	}}.Leading(loop, d, math.Abs)
}

// Leading returns the d eigenvalues with the highest scores, in that order, and their eigenvectors as
// columns. The score must favour the ends of the spectrum: the value itself, or its magnitude.
//
// It is block Lanczos with thick restarts (Wu and Simon 2000), which works on both ends at once.
// That finds no more copies of an eigenvalue than its block has columns, so it widens the block until none has as many.
func (a Operator) Leading(loop Loop, d int, score func(value float64) float64) ([]float64, Matrix, error) {
	for block := krylovBlock; ; block *= 2 {
		k := krylov{Operator: a, subspace: subspace{dev: NewCPU(loop)}, score: score, rng: rand.New(rand.NewPCG(1, 1))}
		k.solve(d, block)
		if k.err != nil || k.dev.Err() != nil {
			return nil, Matrix{}, cmp.Or(k.dev.Err(), k.err)
		}
		if values := k.values[:d]; block >= d || !hasRun(values, block) {
			return values, k.basis.ColRange(0, d), nil
		}
	}
}

// hasRun reports whether any value, but for zero, occurs so many times.
func hasRun(values []float64, length int) bool {
	sorted := slices.Sorted(slices.Values(values))
	noise := KrylovNoise * max(-sorted[0], sorted[len(sorted)-1])
	for i, last := range sorted[length-1:] {
		if math.Abs(last) > noise && last-sorted[i] <= 2*(krylovTolerance*math.Abs(last)+noise) {
			return true
		}
	}
	return false
}

// A krylov is the state of Leading. Its methods give up once err is set.
type krylov struct {
	Operator
	subspace
	products Matrix // the operator times the basis
	room     Matrix
	score    func(float64) float64
	rng      *rand.Rand
}

func (k *krylov) solve(d, block int) {
	kept, most := krylovSizes(d, block)
	if 2*most >= k.N { // the whole space is no dearer
		k.basis, k.products, k.room = New(k.N, k.N), New(k.N, k.N), New(k.N, d)
		for i := range k.N {
			k.basis.Set(i, i, 1)
		}
		k.err = k.Mul(k.dev.Host().Loop, k.products, k.basis)
		k.restart(k.N, d)
		return
	}
	k.basis, k.products, k.room = New(k.N, most+block), New(k.N, most), New(k.N, most+block)
	k.extend(0, New(k.N, block))
	for round, size := 0, 0; k.err == nil; round, size = round+1, kept {
		for ; size < most && k.err == nil; size += block {
			newest := k.products.ColRange(size, size+block)
			k.err = k.Mul(k.dev.Host().Loop, newest, k.basis.ColRange(size, size+block))
			k.extend(size+block, newest)
		}
		k.restart(most, kept)
		if k.err != nil || k.converged(d) {
			return
		} else if round == eigenRounds {
			k.err = ErrNoConvergence
		}
		k.basis.ColRange(kept, kept+block).CopyFrom(k.basis.ColRange(most, most+block))
	}
}

// extend adds the new directions in x to the first size vectors. Noise at
// the level of rounding supplies others where x has too few.
func (k *krylov) extend(size int, x Matrix) {
	var squares float64
	for i := range x.Rows {
		squares += float64(Dot(x.Row(i), x.Row(i)))
	}
	level := float32(3e-7 * math.Sqrt(cmp.Or(squares, 1)/float64(x.Rows*x.Cols)))
	s := subspace{dev: k.dev, basis: k.basis.ColRange(0, size+x.Cols), spare: [2]Matrix{1: k.room.ColRange(0, size+x.Cols)}, locked: size, err: k.err}
	added := s.active(s.basis)
	for i := range x.Rows {
		for j, v := range x.Row(i) {
			added.Set(i, j, v+level*(k.rng.Float32()-0.5))
		}
	}
	s.deflate(added) // once more than orthonormalise does, as nearly all of x may cancel
	s.orthonormalise()
	k.err = s.err
}

// restart replaces the first size vectors with the best eigenvectors that their span holds.
func (k *krylov) restart(size, kept int) {
	projected := k.dots(k.basis.ColRange(0, size), k.products)
	if k.err != nil {
		return
	}
	var rotation Matrix
	if k.values, rotation, k.err = directLeading(k.dev.Host().Loop, lowerOf(projected), kept, k.score); k.err != nil {
		return
	}
	rotated := k.room.ColRange(0, kept)
	for _, m := range []Matrix{k.basis, k.products} {
		k.dev.Mul(rotated, m.ColRange(0, size), rotation)
		m.ColRange(0, kept).CopyFrom(rotated)
	}
}

func (k *krylov) converged(d int) bool {
	for j, norm := range residuals(k.basis, k.products, k.values[:d]) {
		if !(norm <= krylovTolerance*math.Abs(k.values[j])+KrylovNoise*math.Abs(k.values[0])) {
			return false
		}
	}
	return true
}
