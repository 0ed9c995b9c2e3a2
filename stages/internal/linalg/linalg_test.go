package linalg

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/mat"
)

func threaded(n int, body func(int)) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() error { body(i); return nil })
	}
	return group.Wait()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func dense(m Matrix) *mat.Dense {
	d := mat.NewDense(m.Rows, m.Cols, nil)
	d.Apply(func(i, j int, _ float64) float64 { return float64(m.At(i, j)) }, d)
	return d
}

func times(a, b mat.Matrix) *mat.Dense {
	var c mat.Dense
	c.Mul(a, b)
	return &c
}

func wantClose(t *testing.T, got, want mat.Matrix, tolerance float64) {
	t.Helper()
	rows, cols := want.Dims()
	for i := range rows {
		for j := range cols {
			if !(math.Abs(got.At(i, j)-want.At(i, j)) <= tolerance) {
				t.Fatalf("(%d, %d) of %d×%d is %g, want %g", i, j, rows, cols, got.At(i, j), want.At(i, j))
			}
		}
	}
}

func identity(n int) mat.Matrix { return mat.NewDiagDense(n, slices.Repeat([]float64{1}, n)) }

func symmetric(m mat.Matrix) *Symmetric {
	n, _ := m.Dims()
	s := NewSymmetric(n)
	for i := range n {
		for j := range i + 1 {
			s.Row(i)[j] = float32(m.At(i, j))
		}
	}
	return s
}

func TestProductOverShapesAndViews(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	size := func() int { return []int{1, 5, 6, 16, 17, 64, 100, 257, 400}[rng.IntN(9)] }
	operand := func(rows, cols int) Matrix {
		if rng.IntN(2) == 0 {
			return Random(rng, cols, rows, 1).T()
		}
		return Random(rng, rows+1, cols+3, 1).RowRange(1, rows+1).ColRange(3, cols+3)
	}
	for range 150 {
		m, n, k := size(), size(), size()
		a, b, frame := operand(m, k), operand(k, n), Random(rng, m+2, n+2, 1)
		c, want, ab := frame.RowRange(1, m+1).ColRange(1, n+1), dense(frame), times(dense(a), dense(b))
		NewCPU(threaded).Mul(c, a, b)
		first := dense(c)
		Mul(c, a, b)
		wantClose(t, dense(c), first, 0)
		MulAdd(c, a, b, -0.25)
		want.Slice(1, m+1, 1, n+1).(*mat.Dense).Scale(0.75, ab)
		wantClose(t, dense(frame), want, 1e-4)
	}
}

func TestInvert(t *testing.T) {
	for _, n := range []int{1, 2, 32, 33, 150, 1100} {
		a := Random(rand.New(rand.NewPCG(1, 0)), n, n, 0.9/float32(n))
		for i := range n {
			a.Set(i, i, 1)
		}
		before := dense(a)
		Invert(NewCPU(threaded), a)
		wantClose(t, times(before, dense(a)), identity(n), 3e-6)
	}
}

func TestSymmetricGramStorageAndProduct(t *testing.T) {
	const n, cols = 900, 608
	rng := rand.New(rand.NewPCG(1, 0))
	whole := Random(rng, n, cols, 1)
	var index []int32
	for i := range n {
		if rng.IntN(3) == 0 {
			clear(whole.Row(i))
		} else {
			index = append(index, int32(i))
		}
	}
	p := New(len(index), cols)
	for i, row := range index {
		copy(p.Row(i), whole.Row(int(row)))
	}
	want := times(dense(whole), dense(whole).T())
	check := func(s *Symmetric, tolerance float64) {
		var stored bytes.Buffer
		must(t, s.Write(&stored))
		loaded, full := NewSymmetric(n), New(n, n)
		must(t, loaded.Read(&stored))
		loaded.MoveTo(Core)
		loaded.mul(NewCPU(threaded), full, from64(identity(n)))
		wantClose(t, dense(full), want, tolerance)
	}
	s := NewSymmetric(n)
	NewCPU(threaded).AddGram(s, index, p)
	check(s, 3e-4)

	logs := dense(whole)
	logs.Apply(func(_, _ int, v float64) float64 { return math.Log1p(math.Abs(v)) }, logs)
	for i, v := range p.Data {
		p.Data[i] = max(v, -v)
	}
	s, want = NewSymmetric(n), times(logs, logs.T())
	for i, got := range NewCPU(threaded).AddLogGram(s, index, p, cols) {
		if want := mat.Sum(logs.RowView(int(index[i]))); math.Abs(got-want) > 0.02 {
			t.Fatalf("row %d adds up to %g, want %g", i, got, want)
		}
	}
	check(s, 0.04) // ten standard deviations of the rounding to 16 bits
}

func TestACPUStopsAtItsFirstError(t *testing.T) {
	stopped, loops := errors.New("stopped"), 0
	cpu := NewCPU(func(int, func(int)) error {
		loops++
		return stopped
	})
	cpu.Each(1, nil)
	cpu.Blocks(1, 1, nil)
	if loops != 1 || !errors.Is(cpu.Err(), stopped) {
		t.Error(loops, cpu.Err())
	}
}

func TestTopEigen(t *testing.T) {
	const n = 420
	var qr mat.QR
	qr.Factorize(dense(Random(rand.New(rand.NewPCG(1, 0)), n, n, 1)))
	var q mat.Dense
	qr.QTo(&q)
	for name, value := range map[string]func(k float64) float64{
		"flat tail":  func(k float64) float64 { return 1 + 1000/(1+k*k) + 1/(1+k/100) },
		"repeated":   func(k float64) float64 { return max(1, 5-math.Floor(k/150)) + max(0, 3-k) },
		"nearly one": func(k float64) float64 { return 1 - k/1e6 },
		"identity":   func(float64) float64 { return 1 },
		"steep":      func(k float64) float64 { return 1e12 * math.Pow(0.7, k) },
		"rank five":  func(k float64) float64 { return max(0, 5-k) },
	} {
		want := make([]float64, n)
		for k := range want {
			want[k] = value(float64(k))
		}
		a := times(times(&q, mat.NewDiagDense(n, want)), q.T())
		for _, d := range []int{1, 16, 40, n} {
			t.Run(fmt.Sprint(name, "/", d), func(t *testing.T) {
				values, vectors, err := TopEigen(NewCPU(threaded), symmetric(a), d)
				must(t, err)
				v := dense(vectors)
				wantClose(t, times(v.T(), v), identity(d), 1e-5)
				wantClose(t, times(a, v), times(v, mat.NewDiagDense(d, values)), 1e-5*want[0])
				for k, got := range values {
					if math.Abs(got-want[k]) > 1e-4*want[k]+1e-6*want[0] {
						t.Fatalf("eigenvalue %d is %g, want %g", k, got, want[k])
					}
				}
			})
		}
	}
}

func BenchmarkProduct(b *testing.B) {
	const n = 4096
	rng := rand.New(rand.NewPCG(1, 0))
	x, y, z := Random(rng, n, n, 1), Random(rng, n, n, 1), New(n, n)
	for b.Loop() {
		NewCPU(threaded).Mul(z, x, y)
	}
	b.ReportMetric(2*n*n*n*float64(b.N)/1e9/b.Elapsed().Seconds(), "Gflop/s")
}

func TestTopEigenOfDiagonalAndTinyMatrices(t *testing.T) {
	for _, diagonal := range [][]float64{{0}, {3}, {0, 0}, {2, 2}, {1, 4, 1, 0, 4}, slices.Repeat([]float64{2, 0, 7}, 40)} {
		n := len(diagonal)
		a := mat.DenseCopyOf(mat.NewDiagDense(n, diagonal))
		values, vectors, err := TopEigen(NewCPU(threaded), symmetric(a), n)
		must(t, err)
		v := dense(vectors)
		wantClose(t, times(v.T(), v), identity(n), 1e-6)
		wantClose(t, times(times(v, mat.NewDiagDense(n, values)), v.T()), a, 1e-5)
	}
}
