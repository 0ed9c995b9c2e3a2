package diffusion

import (
	"io"

	"gonum.org/v1/gonum/floats"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// A Gram is G = Σ L·Lᵀ over the members of a diffusion, where L = log(R + 1/n).
//
// It is kept in parts. L = c·11ᵀ + S, with c = −log n and S = log(1 + nR), so
//
//	L·Lᵀ = S·Sᵀ + c(s1ᵀ + 1sᵀ) + c²n·11ᵀ, where s = S1.
//
// S is zero wherever R is, so S·Sᵀ needs only a network's own genes. And the
// other terms, millions of times larger, never round it away.
type Gram struct {
	products *linalg.Symmetric // Σ S·Sᵀ
	sums     []float64         // Σ s, then the number of members
}

// NewGram returns room for Read, over n genes.
func NewGram(n int) *Gram {
	return &Gram{products: linalg.NewSymmetric(n), sums: make([]float64, n+1)}
}

// GramBytes is the memory of a Gram.
func GramBytes(n int) int64 { return linalg.SymmetricBytes(n) }

// Write writes the sum.
func (g *Gram) Write(w io.Writer) error {
	if _, err := w.Write(linalg.Bytes(g.sums)); err != nil {
		return err
	}
	return g.products.Write(w)
}

// Read reads what Write wrote.
func (g *Gram) Read(r io.Reader) error {
	if _, err := io.ReadFull(r, linalg.Bytes(g.sums)); err != nil {
		return err
	}
	return g.products.Read(r)
}

// SumGrams writes the sum of written Grams over n genes, without holding any of them.
func SumGrams(w io.Writer, n int, terms []io.Reader) error {
	if err := sumStreams(w, n+1, terms, floats.Add); err != nil {
		return err
	}
	return sumStreams(w, n*(n+1)/2, terms, func(sum, term []float32) { simd.Axpy(sum, term, 1) })
}

func sumStreams[T float32 | float64](w io.Writer, count int, terms []io.Reader, add func(sum, term []T)) error {
	const chunk = 1 << 16
	sum, term := make([]T, chunk), make([]T, chunk)
	for ; count > 0; count -= chunk {
		sum, term = sum[:min(count, chunk)], term[:min(count, chunk)]
		clear(sum)
		for _, r := range terms {
			if _, err := io.ReadFull(r, linalg.Bytes(term)); err != nil {
				return err
			}
			add(sum, term)
		}
		if _, err := w.Write(linalg.Bytes(sum)); err != nil {
			return err
		}
	}
	return nil
}
