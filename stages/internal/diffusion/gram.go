package diffusion

import (
	"io"
	"math"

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
	columns  linalg.Matrix     // room for a batch
}

// NewGram returns the empty sum over n genes.
func NewGram(n int) *Gram {
	return &Gram{products: linalg.NewSymmetric(n), sums: make([]float64, n+1)}
}

// GramBytes is the memory of a Gram.
func GramBytes(n int) int64 { return linalg.SymmetricBytes(n) }

// AddBytes is the memory that Add needs beside the Gram and the walks.
func AddBytes(n int) int64 { return 4 * int64(n) * int64(min(n, batchCols)+1024) }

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

// A Part is one network's share of a mixture.
type Part struct {
	Walk      *Walk
	Positions []int32 // of the network's genes in the collection
	Share     float64
}

// Add adds the member R = Σ share·R over one or two parts. The shares sum to 1.
func (g *Gram) Add(loop linalg.Loop, parts ...Part) error {
	n := g.products.N
	m := newMixture(n, parts)
	alone := math.Log1p(float64(n))
	for gene := range int32(n) {
		if m.blocks(gene) == (blockPair{}) {
			g.sums[gene] += alone
			g.products.Row(int(gene))[gene] += float32(alone * alone)
		}
	}
	g.sums[n]++
	for batch := range m.batches() {
		if err := g.addBatch(loop, m, batch); err != nil {
			return err
		}
	}
	return nil
}

func (g *Gram) addBatch(loop linalg.Loop, m *mixture, b batch) error {
	n := g.products.N
	if g.columns.Data == nil {
		g.columns = linalg.New(n, min(n, batchCols))
	}
	s := g.columns.Reshape(len(b.rows), linalg.RoundUp(len(b.columns), simd.Lanes))
	if len(b.rows) < 4*simd.PanelCols {
		loop = linalg.Serial
	}
	clear(s.Data)
	err := linalg.Blocks(loop, len(b.columns), simd.PanelCols, func(from, to int) {
		m.addColumns(s.ColRange(from, to), b.columns[from:to])
	})
	if err != nil {
		return err
	}
	// Narrowing pays only on large batches, where its rounding also averages out.
	narrow, scale := simd.CanNarrow() && len(b.rows) >= 512, narrowScale(n)
	err = linalg.Blocks(loop, s.Rows, 256, func(from, to int) {
		for i := from; i < to; i++ {
			sum := float64(simd.Log1p(s.Row(i)))
			if narrow {
				sum = linalg.NarrowRow(s, i, scale)
			}
			g.sums[b.rows[i]] += sum
		}
	})
	if err != nil {
		return err
	}
	if narrow {
		return g.products.AddNarrowGram(loop, b.rows, s, scale)
	}
	return g.products.AddGram(loop, b.rows, s)
}

// narrowScale rests on R's rows summing to 1. The squares of some k entries of a
// row of S are then largest when the k are equal, and k·log²(1 + n/k) peaks at n/k = 3.92.
func narrowScale(n int) float32 {
	k := min(linalg.NarrowRun, float64(n)/3.92)
	each := math.Log1p(float64(n) / k)
	return linalg.NarrowScale(math.Log1p(float64(n)), k*each*each)
}
