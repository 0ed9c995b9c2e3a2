package linalg

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/pollux/pollux/stages/internal/simd"
)

// directEigen is TopEigen by Householder's reduction, whose time hardly depends on d. It uses a up.
func directEigen(loop Loop, a *Symmetric, d int) ([]float64, Matrix, error) {
	return directLeading(loop, a, d, func(value float64) float64 { return value })
}

// directLeading finds the d pairs whose values have the highest scores, in that order.
func directLeading(loop Loop, a *Symmetric, d int, score func(float64) float64) ([]float64, Matrix, error) {
	t, err := a.reduce(loop)
	if err != nil {
		return nil, Matrix{}, err
	}
	values, vectors, err := t.eigen(loop, d, score)
	if err != nil {
		return nil, Matrix{}, err
	}
	return values, vectors, a.reflect(loop, vectors)
}

func directBytes(n, d int) int64 { return 4 * int64(n) * int64(d+512) }

func directSeconds(n, d int) float64 {
	return float64(n) * float64(n) * (float64(n)/20e9 + float64(d)/60e9)
}

// A tridiagonal matrix is symmetric: beside[i] joins rows i and i+1.
type tridiagonal struct{ diagonal, beside []float64 }

// reduceRows is how many reflections reach the rest of the matrix in one product.
const reduceRows = 32

// reduce finds the tridiagonal matrix that s becomes under the reflections I − vvᵀ, one for each
// row from the last up, and leaves each v in its row. The blocking is Dongarra, Hammarling and Sorensen's (1989).
func (s *Symmetric) reduce(loop Loop) (tridiagonal, error) {
	t := tridiagonal{make([]float64, s.N), make([]float64, s.N-1)}
	// The matrix is s − pendingᵀ·swapped. Their rows are pairs v, w and w, v.
	pending, swapped, shares := New(2*reduceRows, s.N), New(2*reduceRows, s.N), New(8, s.N)
	for end := s.N; end > 0; end -= reduceRows {
		first := max(0, end-reduceRows)
		pending.Clear()
		swapped.Clear()
		for i, held := end-1, 0; i >= first; i, held = i-1, held+2 {
			row := s.Row(i)
			for k := range held {
				simd.Axpy(row, swapped.Row(k), -pending.At(k, i))
			}
			t.diagonal[i] = float64(row[i])
			if i == 0 {
				return t, nil
			}
			v, w := row[:i], pending.Row(held + 1)[:i]
			t.beside[i-1] = makeReflection(v)
			if err := s.mulLeading(loop, w, v, shares); err != nil {
				return t, err
			}
			for k := range held {
				simd.Axpy(w, swapped.Row(k), -Dot(v, pending.Row(k)))
			}
			simd.Axpy(w, v, -Dot(v, w)/2)
			copy(pending.Row(held), v)
			copy(swapped.Row(held), w)
			copy(swapped.Row(held+1), v)
		}
		err := Blocks(loop, first, bandRows, func(from, to int) {
			MulAdd(s.bands[from/bandRows].RowRange(0, to-from).ColRange(0, to), pending.ColRange(from, to).T(), swapped.ColRange(0, to), -1)
		})
		if err != nil {
			return t, err
		}
	}
	return t, nil
}

// makeReflection turns x into the v for which I − vvᵀ takes x to a multiple of the last axis, and returns that multiple.
func makeReflection(x []float32) float64 {
	var squares float64
	for _, v := range x {
		squares += float64(v) * float64(v)
	}
	if squares == 0 {
		return 0
	}
	last := float64(x[len(x)-1])
	length := math.Copysign(math.Sqrt(squares), last)
	scale := 1 / math.Sqrt(squares+length*last)
	for i, v := range x {
		x[i] = float32(scale * float64(v))
	}
	x[len(x)-1] = float32(scale * (last + length))
	return -length
}

// mulLeading adds to y the product of x and as many leading rows and columns of s. It reads the
// triangle once, in parts of equal area that each have a row of shares to add into.
func (s *Symmetric) mulLeading(loop Loop, y, x []float32, shares Matrix) error {
	parts := min(shares.Rows, len(x)/256+1)
	edge := func(part int) int { return int(float64(len(x)) * math.Sqrt(float64(part)/float64(parts))) }
	err := loop(parts, func(part int) {
		if len(x)%2 == 0 { // going back and forth starts with what is still in cache
			part = parts - 1 - part
		}
		share := shares.Row(part)[:edge(part+1)]
		clear(share)
		for i := edge(part); i < len(share); i++ {
			row := s.Row(i)
			simd.Axpy(share[:i], row, x[i])
			share[i] += Dot(row, x)
		}
	})
	for part := range parts {
		simd.Axpy(y[:edge(part+1)], shares.Row(part), 1)
	}
	return err
}

// reflect turns eigenvectors of the tridiagonal matrix into those of the matrix that reduce was given.
func (s *Symmetric) reflect(loop Loop, z Matrix) error {
	const atOnce = 16 * simd.TileRows
	room := New(atOnce, s.N)
	for first := 0; first < s.N; first += atOnce {
		end := min(s.N, first+atOnce)
		v, overlaps, amounts := room.RowRange(0, end-first).ColRange(0, end), New(end-first, end-first), New(end-first, z.Cols)
		for i := first; i < end; i++ {
			copy(v.Row(i-first), s.Row(i)[:i])
			clear(v.Row(i - first)[i:])
		}
		Mul(overlaps, v, v.T())
		err := Blocks(loop, z.Cols, 2*simd.TileCols, func(from, to int) {
			z, amounts := z.RowRange(0, end).ColRange(from, to), amounts.ColRange(from, to)
			Mul(amounts, v, z)
			for i := range v.Rows { // each reflection meets what the earlier ones left
				for j, overlap := range overlaps.Row(i)[:i] {
					simd.Axpy(amounts.Row(i), amounts.Row(j), -overlap)
				}
			}
			MulAdd(z, v.T(), amounts, -1)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// eigen returns the d best pairs. It works in float64, where inverse iteration leaves the vectors
// orthogonal to float32's precision unless their values are within a billionth of the largest.
func (t tridiagonal) eigen(loop Loop, d int, score func(float64) float64) ([]float64, Matrix, error) {
	n, values := len(t.diagonal), slices.Clone(t.diagonal)
	if floats.HasNaN(values) || !(gonum.Implementation{}).Dsterf(n, values, slices.Clone(t.beside)) {
		return nil, Matrix{}, ErrNoConvergence
	}
	slices.Reverse(values)
	size := max(values[0], -values[n-1], 1e-100)
	slices.SortStableFunc(values, func(a, b float64) int { return cmp.Compare(score(b), score(a)) })
	columns := make([]int, d) // by falling value
	for k := range columns {
		columns[k] = k
	}
	slices.SortStableFunc(columns, func(j, k int) int { return cmp.Compare(values[k], values[j]) })
	starts := []int{0} // of the runs of values that are that close
	for k := 1; k <= d; k++ {
		if k == d || values[columns[k-1]]-values[columns[k]] > 1e-9*size {
			starts = append(starts, k)
		}
	}
	vectors := New(n, d)
	return values[:d], vectors, loop(len(starts)-1, func(run int) {
		var found [][]float64
		for _, k := range columns[starts[run]:starts[run+1]] {
			found = append(found, t.vectorNear(values[k], 1e-13*size, found, k))
			for i, v := range found[len(found)-1] {
				vectors.Set(i, k, float32(v+1e-20-1e-20)) // tails fall off to denormals, which are slow
			}
		}
	})
}

// vectorNear finds the eigenvector of a value that is orthogonal to the others. It aims just
// beside the value, so that no copy of a repeated one outgrows the rest.
func (t tridiagonal) vectorNear(value, miss float64, others [][]float64, seed int) []float64 {
	n, rng := len(t.diagonal), rand.New(rand.NewPCG(uint64(seed), 1))
	x, diagonal, below, above := make([]float64, n), make([]float64, n), make([]float64, n-1), make([]float64, n-1)
	for i := range x {
		x[i] = rng.Float64() - 0.5
	}
	for step := 0; step < 3; {
		copy(below, t.beside)
		copy(above, t.beside)
		copy(diagonal, t.diagonal)
		floats.AddConst(-value-miss, diagonal)
		step++
		if !(gonum.Implementation{}).Dgtsv(n, 1, below, diagonal, above, x, 1) {
			step, miss = 0, 2*miss // it hit another value exactly
		}
		for _, other := range others {
			floats.AddScaled(x, -floats.Dot(x, other), other)
		}
		floats.Scale(1/math.Sqrt(floats.Dot(x, x)), x)
	}
	return x
}
