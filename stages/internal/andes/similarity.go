// Package andes compares gene sets, and finds them in rankings, by the best matches
// of their genes in an embedding (Li et al. 2024), and by the methods that the paper tries beside that.
//
// Genes are positions in a Space. An embedding's similarities are held a strip at a time, unless its vectors are very long.
package andes

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// A Space gives the similarities of genes, which are symmetric.
type Space interface {
	// Rows prepares to compare the genes with many others.
	Rows(genes []int32) Rows
}

// Rows sets out to the similarities of the prepared genes with the given ones, a row
// for each prepared gene from the given number on. It may be called from several goroutines.
type Rows func(out linalg.Matrix, from int, cols []int32)

// An Embedding is a Space of vectors.
type Embedding struct {
	raw, scaled linalg.Matrix
	squares     []float32     // the lengths of the scaled vectors, for Euclidean similarity only
	products    linalg.Matrix // of all pairs of scaled vectors, or none
}

// NewEmbedding prepares for cosine, pearson or euclidean similarity, the last being 1/(1 + distance).
// It keeps the rows that have a direction, and returns their numbers.
func NewEmbedding(vectors linalg.Matrix, similarity string) (*Embedding, []int) {
	var kept []int
	for i := range vectors.Rows {
		flat := float32(0)
		if similarity == "pearson" {
			flat = vectors.At(i, 0)
		}
		if slices.ContainsFunc(vectors.Row(i), func(v float32) bool { return v != flat }) {
			copy(vectors.Row(len(kept)), vectors.Row(i))
			kept = append(kept, i)
		}
	}
	e := &Embedding{raw: vectors.RowRange(0, len(kept)), scaled: linalg.New(len(kept), vectors.Cols)}
	// Moving the origin to the middle changes no distance, and keeps small ones from rounding away.
	centre, row := make([]float64, vectors.Cols), make([]float64, vectors.Cols)
	if similarity == "euclidean" {
		floats.ScaleTo(centre, 1/float64(len(kept)), e.raw.ColumnSums())
	}
	for i := range kept {
		for j, v := range e.raw.Row(i) {
			row[j] = float64(v) - centre[j]
		}
		if similarity == "pearson" {
			floats.AddConst(-floats.Sum(row)/float64(len(row)), row)
		}
		scale := 1 / math.Sqrt(floats.Dot(row, row))
		if similarity == "euclidean" {
			scale, e.squares = 1, append(e.squares, float32(floats.Dot(row, row)))
		}
		for j, v := range row {
			e.scaled.Set(i, j, float32(v*scale))
		}
	}
	return e, kept
}

var matrices = sync.Pool{New: func() any { return new(linalg.Matrix) }}

// borrow returns a matrix of unspecified content, until release.
func borrow(rows, cols int) (m linalg.Matrix, release func()) {
	held := matrices.Get().(*linalg.Matrix)
	*held = held.Reshape(rows, cols)
	return *held, func() { matrices.Put(held) }
}

func gather(out, from linalg.Matrix, genes []int32) linalg.Matrix {
	for i, gene := range genes {
		copy(out.Row(i), from.Row(int(gene)))
	}
	return out
}

// tabulate keeps all products, if looking them up saves time over so many comparisons. That takes long
// vectors, so the table is at most some times the size of the embedding. It changes no result.
func (e *Embedding) tabulate(loop linalg.Loop, comparisons int) error {
	n, dim := e.scaled.Rows, e.scaled.Cols
	if dim < 256 || n > 20*dim || comparisons < 2*n*n {
		return nil
	}
	e.products = linalg.New(n, n)
	cpu := linalg.NewCPU(loop)
	cpu.Mul(e.products, e.scaled, e.scaled.T())
	return cpu.Err()
}

func (e *Embedding) productRows(genes []int32) Rows {
	if e.products.Rows > 0 {
		return lookUp(e.products, genes)
	}
	left := gather(linalg.New(len(genes), e.scaled.Cols), e.scaled, genes)
	return func(out linalg.Matrix, from int, cols []int32) {
		right, release := borrow(len(cols), e.scaled.Cols)
		defer release()
		linalg.Mul(out, left.RowRange(from, from+out.Rows), gather(right, e.scaled, cols).T())
	}
}

func lookUp(table linalg.Matrix, genes []int32) Rows {
	return func(out linalg.Matrix, from int, cols []int32) {
		near := make([]float32, table.Cols)
		for i, gene := range genes[from:][:out.Rows] {
			all, row := table.Row(int(gene)), out.Row(i)[:len(cols)]
			if len(cols) > len(all)/simd.Lanes { // most of the row is needed, and memory gives it far sooner in order
				copy(near, all)
				all = near
			}
			for j, other := range cols {
				row[j] = all[other]
			}
		}
	}
}

// Rows implements Space.
func (e *Embedding) Rows(genes []int32) Rows {
	products := e.productRows(genes)
	return func(out linalg.Matrix, from int, cols []int32) {
		products(out, from, cols)
		if e.squares == nil {
			return
		}
		for i, gene := range genes[from:][:out.Rows] {
			row := out.Row(i)
			for j, other := range cols {
				square := max(0, e.squares[gene]+e.squares[other]-2*row[j])
				if gene == other {
					square = 0
				}
				row[j] = 1 / (1 + float32(math.Sqrt(float64(square))))
			}
		}
	}
}

// centroid sets out to the mean of the set's raw vectors.
func (e *Embedding) centroid(out []float32, set []int32) {
	clear(out)
	for _, gene := range set {
		simd.Axpy(out, e.raw.Row(int(gene)), 1/float32(len(set)))
	}
}
