package cuda_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/pollux/pollux/stages/internal/cuda"
	"github.com/pollux/pollux/stages/internal/cuda/cudatest"
	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/stages/internal/linalg"
)

func TestThePTXIsOfTheSource(t *testing.T) {
	source, err := os.ReadFile("kernels.cu")
	golden.Must(t, err)
	ptx, err := os.ReadFile("kernels.ptx")
	golden.Must(t, err)
	if !strings.Contains(string(ptx), fmt.Sprintf("%x", sha256.Sum256(source))) {
		t.Error("kernels.cu has changed; run ./compile")
	}
}

// A trial gives a device the same random matrices each time.
type trial struct {
	linalg.Device
	rng *rand.Rand
}

func newTrial(dev linalg.Device) trial { return trial{dev, rand.New(rand.NewPCG(1, 0))} }

func (d trial) random(rows, cols int, bound float32) linalg.Matrix {
	return d.Put(linalg.Random(d.rng, rows, cols, bound))
}

// view is a matrix in the midst of another, perhaps transposed.
func (d trial) view(rows, cols int, bound float32, transposed bool) linalg.Matrix {
	if transposed {
		return d.view(cols, rows, bound, false).T()
	}
	return d.random(rows+2, cols+5, bound).RowRange(1, rows+1).ColRange(3, cols+3)
}

// some returns ascending numbers below n.
func (d trial) some(count, n int) (index []int32) {
	for _, i := range slices.Sorted(slices.Values(d.rng.Perm(n)[:count])) {
		index = append(index, int32(i))
	}
	return index
}

func (d trial) entries(count int, m linalg.Matrix) (entries []linalg.Entry) {
	for _, at := range d.some(count, m.Rows*m.Cols) {
		entries = append(entries, linalg.Entry{Row: at / int32(m.Cols), Col: at % int32(m.Cols), Value: d.rng.Float32()})
	}
	return entries
}

func (d trial) dominant(n int) linalg.Matrix {
	a := linalg.Random(d.rng, n, n, 0.9/float32(n))
	for i := range n {
		a.Set(i, i, 1)
	}
	return d.Put(a)
}

func (d trial) values(matrices ...linalg.Matrix) (all []float64) {
	for _, m := range matrices {
		m = d.Get(m)
		for i := range m.Rows {
			all = append(all, widen(m.Row(i))...)
		}
	}
	return all
}

func widen(values []float32) []float64 {
	wide := make([]float64, len(values))
	for i, v := range values {
		wide[i] = float64(v)
	}
	return wide
}

func triangle(s *linalg.Symmetric) (all []float64) {
	for i := range s.N {
		all = append(all, widen(s.Row(i))...)
	}
	return all
}

// agree checks that the GPU gives the CPU's numbers, to a share of the largest.
func agree(t *testing.T, name string, tolerance float64, compute func(d trial) []float64) {
	t.Run(name, func(t *testing.T) {
		cudatest.OnGPU(t, func(gpu *cuda.GPU) {
			got, want := compute(newTrial(gpu)), compute(newTrial(linalg.Core))
			var worst, largest float64
			for i, v := range want {
				worst, largest = max(worst, math.Abs(got[i]-v)), max(largest, math.Abs(v))
			}
			t.Logf("off by %.2g", worst/largest)
			if !(worst < tolerance*largest) {
				t.Errorf("off by %g, where the largest is %g", worst, largest)
			}
		})
	})
}

func TestPassesAgreeWithTheCPU(t *testing.T) {
	for _, size := range [][2]int{{1, 1}, {1, 700}, {37, 70}, {20_001, 65}} {
		rows, cols := size[0], size[1]
		pass := func(name string, do func(d trial, m linalg.Matrix)) {
			agree(t, fmt.Sprint(name, size), 1e-6, func(d trial) []float64 {
				frame := d.random(rows+2, cols+2, 1)
				do(d, frame.RowRange(1, rows+1).ColRange(1, cols+1))
				return d.values(frame)
			})
		}
		pass("clear", func(d trial, m linalg.Matrix) { d.Clear(m) })
		pass("copy", func(d trial, m linalg.Matrix) { d.Copy(m, d.view(rows, cols, 1, true)) })
		pass("copy to a transpose", func(d trial, m linalg.Matrix) { d.Copy(m.T(), d.view(cols, rows, 1, false)) })
		pass("add scaled", func(d trial, m linalg.Matrix) { d.AddScaled(m, d.view(rows, cols, 1, false), -3) })
		pass("add at", func(d trial, m linalg.Matrix) {
			d.AddAt(m, nil)
			d.AddAt(m, d.entries(rows*cols/2+1, m))
		})
		pass("add picked", func(d trial, m linalg.Matrix) {
			var picks []linalg.Pick
			for _, to := range d.some(cols/2+1, cols) {
				picks = append(picks, linalg.Pick{From: d.rng.Int32N(9), To: to})
			}
			d.AddPicked(m, d.view(rows/2+1, 9, 1, rows > 30), d.some(rows/2+1, rows), picks, 2)
		})
		agree(t, fmt.Sprint("power sums", size), 1e-12, func(d trial) (all []float64) {
			for _, sums := range d.PowerSums(d.view(rows, cols, 2, false)) {
				all = append(all, sums[:]...)
			}
			return all
		})
		agree(t, fmt.Sprint("learning", size), 1e-6, func(d trial) []float64 {
			w, first, second, kept := d.random(rows, cols, 1), d.New(rows, cols), d.New(rows, cols), d.random(rows, cols, 60)
			for range 3 {
				d.Adam(w, first, second, d.random(rows, cols, 5), 0.1, 1e-3)
			}
			d.KeepWherePositive(kept, d.random(rows, cols, 1))
			d.Sigmoid(kept)
			return d.values(w, first, second, kept)
		})
		agree(t, fmt.Sprint("cross-entropy", size), 1e-5, func(d trial) (sums []float64) {
			z, columns := d.random(rows, cols, 50), cols/2+1
			ones := d.entries(rows*columns/3, z.ColRange(0, columns))
			for from := 0; from < rows; from += 96 { // the CPU sums in float32
				part := slices.DeleteFunc(slices.Clone(ones), func(e linalg.Entry) bool { return int(e.Row)/96 != from/96 })
				for i := range part {
					part[i].Row -= int32(from)
				}
				sums = append(sums, 1+d.CrossEntropy(z.RowRange(from, min(rows, from+96)), columns, part))
			}
			return sums
		})
	}
}

func TestAListMayOutgrowTheRing(t *testing.T) {
	agree(t, "add at", 1e-6, func(d trial) []float64 {
		m := d.New(1500, 1500)
		for _, count := range []int{900_000, 900_000, 2_000_000, 10} {
			d.AddAt(m, d.entries(count, m))
		}
		return d.values(m)
	})
}

// The larger shapes go to the tensor cores, where float16 alone would be off by 3e-4, and would lose the extreme magnitudes.
func TestProductsAreAsExactAsFloat32(t *testing.T) {
	for _, size := range [][3]int{{1, 1, 1}, {5, 70, 0}, {70, 5, 33}, {1024, 1032, 1024}, {1029, 1027, 301}} {
		for layout, bound := range []float32{1, 1e-12, 1e9, 1e-3} {
			agree(t, fmt.Sprint(size, bound), 1e-5, func(d trial) []float64 {
				rows, cols, depth := size[0], size[1], size[2]
				a, b := d.view(rows, depth, bound, layout&1 > 0), d.view(depth, cols, 1e-6, layout&2 > 0)
				set, added := d.random(rows, cols+1, bound*1e-6), d.random(rows+1, cols, bound*1e-6)
				d.AddScaled(set.ColRange(1, cols+1), set.ColRange(1, cols+1), float32(math.NaN())) // which Mul must not read
				d.Mul(set.ColRange(1, cols+1), a, b)
				d.MulAdd(added.RowRange(1, rows+1), a, b, -0.5)
				return d.values(set, added)
			})
		}
	}
}

// Sums of one sign show the tensor cores' rounding toward zero.
func TestPositiveProductsAreHardlyBiased(t *testing.T) {
	agree(t, "1,024 terms", 1e-5, func(d trial) []float64 {
		a, c := linalg.Random(d.rng, 1024, 1024, 1), d.New(1024, 1024)
		for i, v := range a.Data {
			a.Data[i] = max(v, -v)
		}
		a = d.Put(a)
		d.Mul(c, a, a)
		return d.values(c)
	})
}

func TestInvert(t *testing.T) {
	for _, n := range []int{1, 2, 17, linalg.SmallOrder, linalg.SmallOrder + 1, 700, 4301} {
		agree(t, fmt.Sprint(n), 1e-5, func(d trial) []float64 {
			a := d.dominant(n)
			linalg.Invert(d.Device, a)
			values := d.values(a)
			for i := range n { // or the diagonal would hide the others' errors
				values[i*n+i] /= float64(n)
			}
			return values
		})
	}
}

func TestGrams(t *testing.T) {
	for rows, tolerance := range map[int]float64{3: 1e-5, 500: 1e-5, 2300: 3e-4} { // the last is rounded to 16 bits
		const cols = 528
		agree(t, fmt.Sprint(rows), tolerance, func(d trial) []float64 {
			s, p := linalg.NewSymmetricOn(d, rows+100), linalg.Random(d.rng, rows, cols, 3)
			d.AddGram(s, d.some(rows, s.N), d.random(rows, 300, 1))
			for i, v := range p.Data {
				p.Data[i] = max(v, 0.3) // runs of one value, whose rounding must not add up
			}
			sums := d.AddLogGram(s, d.some(rows, s.N), d.Put(p), 3*cols)
			s.MoveFrom(d)
			return append(triangle(s), sums...)
		})
	}
}

func (d trial) definite(n int) *linalg.Symmetric {
	s, p := linalg.NewSymmetric(n), linalg.Random(d.rng, n, 100, 1)
	linalg.Core.AddGram(s, linalg.Span(n), p)
	for i := range n {
		s.Row(i)[i] += 20
	}
	return s
}

func TestSweepAndEigenvalues(t *testing.T) {
	agree(t, "sweep", 1e-5, func(d trial) []float64 {
		s := d.definite(900)
		golden.Must(t, s.Sweep(d, 700))
		return triangle(s)
	})
	agree(t, "eigenvalues", 1e-5, func(d trial) []float64 {
		values, _, err := linalg.TopEigen(d, d.definite(900), 40)
		golden.Must(t, err)
		return values
	})
}

func TestTasksSideBySideGiveTheSameBits(t *testing.T) {
	card, results := cudatest.Card(t), make([][]float64, 4)
	var tasks errgroup.Group
	for i := range results {
		tasks.Go(func() error {
			return card.Use(t.Context(), linalg.Core, func(gpu *cuda.GPU) error {
				d := newTrial(gpu)
				a := d.dominant(1300)
				linalg.Invert(gpu, a)
				results[i] = d.values(a)
				return nil
			})
		})
	}
	golden.Must(t, tasks.Wait())
	for _, other := range results[1:] {
		if !slices.Equal(results[0], other) {
			t.Error("they differ")
		}
	}
}

func TestAFailedOrStoppedTaskLeavesTheCardUsable(t *testing.T) {
	card := cudatest.Card(t)
	err := card.Use(t.Context(), linalg.Core, func(gpu *cuda.GPU) error {
		gpu.New(1<<20, 1<<20)
		return nil
	})
	if err == nil || !strings.Contains(err.Error(), "out of memory") {
		t.Errorf("4 TB gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := card.Use(ctx, linalg.Core, func(*cuda.GPU) error { return nil }); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	agree(t, "afterwards", 1e-9, func(d trial) []float64 { return d.values(d.random(3, 3, 1)) })
}

func BenchmarkTensorProduct(b *testing.B) {
	const n, depth = 17_000, 1024
	cudatest.OnGPU(b, func(gpu *cuda.GPU) {
		d := newTrial(gpu)
		c, left, right := gpu.New(n, n), d.random(n, depth, 1), d.random(depth, n, 1)
		for b.Loop() {
			gpu.MulAdd(c, left, right, 1)
			gpu.Get(c.RowRange(0, 1))
		}
		b.ReportMetric(2*n*n*depth*float64(b.N)/1e12/b.Elapsed().Seconds(), "Tflop/s")
	})
}
