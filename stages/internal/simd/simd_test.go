package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func uniform(rng *rand.Rand, n int, low, high float32) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = low + (high-low)*rng.Float32()
	}
	return x
}

func wantClose(t *testing.T, got, want []float32, absolute, relative float64) {
	t.Helper()
	for i, w := range want {
		if off := math.Abs(float64(got[i] - w)); !(off <= absolute+relative*math.Abs(float64(w))) {
			t.Fatalf("value %d of %d is %g, want %g", i, len(want), got[i], w)
		}
	}
}

// againstPlain runs work with each vector set and with the plain one, on the
// same random numbers, and compares all that it returns.
func againstPlain(t *testing.T, absolute, relative float64, work func(rng *rand.Rand) []float32) {
	t.Helper()
	defer func(was kernelSet) { active = was }(active)
	for _, set := range vectorSets() {
		t.Run(set.name, func(t *testing.T) {
			for seed := range uint64(100) {
				active = set
				got := work(rand.New(rand.NewPCG(seed, 0)))
				active = plain
				wantClose(t, got, work(rand.New(rand.NewPCG(seed, 0))), absolute, relative)
			}
		})
	}
}

// The generator's register allocator may reach for registers that only AVX-512
// has, which no test on an AVX-512 machine would otherwise notice.
func TestAVX2UsesSixteenRegisters(t *testing.T) {
	source, err := os.ReadFile("kernels_amd64.s")
	if err != nil {
		t.Fatal(err)
	}
	wide := regexp.MustCompile(`\b(Z\d+|[XY](1[6-9]|[23]\d))\b`)
	for function := range strings.SplitSeq(string(source), "TEXT ·") {
		if name, _, _ := strings.Cut(function, "("); strings.HasSuffix(name, "AVX2") && wide.MatchString(function) {
			t.Errorf("%s uses %s", name, wide.FindString(function))
		}
	}
}

func TestTile(t *testing.T) {
	againstPlain(t, 2e-5, 0, func(rng *rand.Rand) []float32 {
		depth, cols := 1+rng.IntN(70), Lanes*(1+rng.IntN(4))
		aRow, aCol, bRow, cRow := depth+rng.IntN(3), 1, cols+rng.IntN(5), cols+rng.IntN(5)
		if rng.IntN(2) == 0 {
			aRow, aCol = 1, TileRows+rng.IntN(3)
		}
		c := uniform(rng, TileRows*cRow+9, -1, 1) // what lies between the rows must stay
		Tile(depth, cols, uniform(rng, 1000, -1, 1), aRow, aCol, uniform(rng, depth*bRow, -1, 1), bRow, c, cRow, rng.Float32(), rng.IntN(2) == 0)
		return c
	})
}

func TestNarrowTileMatchesPlainOnRoundedValues(t *testing.T) {
	if !CanNarrow() {
		t.Skip("no 16-bit products on this processor")
	}
	const depth, scale = 48, 100
	rng := rand.New(rand.NewPCG(1, 0))
	// Both operands hold one vector after another, as floats and then packed.
	operand := func(vectors int) (rounded, packed []float32) {
		packed = uniform(rng, vectors*depth, -1, 3)
		var sum float32
		dither := uniform(rng, len(packed), -0.5, 0.5)
		for i, v := range packed {
			rounded = append(rounded, float32(math.RoundToEven(float64(v)*scale+float64(dither[i]))))
			sum += rounded[len(rounded)-1]
		}
		wantClose(t, []float32{Narrow(packed, dither, scale)}, []float32{sum}, 0, 0)
		return rounded, packed[:vectors*depth/2]
	}
	transposed := func(x []float32, cols int) []float32 {
		out, rows := make([]float32, len(x)), len(x)/cols
		for i, v := range x {
			out[i%rows*cols+i/rows] = v
		}
		return out
	}
	for cols := Lanes; cols <= TileCols; cols += Lanes {
		a, packedA := operand(TileRows)
		b, packedB := operand(cols)
		got := uniform(rng, TileRows*cols, 0, 1)
		want := slices.Clone(got)
		NarrowTile(depth/2, cols, packedA, depth/2, 1, transposed(packedB, cols), cols, got, cols, 0.5, true)
		tilePlain(depth, cols, a, depth, 1, transposed(b, cols), cols, want, cols, 0.5, true)
		wantClose(t, got, want, 0, 0)
	}
}

func TestSweep(t *testing.T) {
	againstPlain(t, 2e-6, 0, func(rng *rand.Rand) []float32 {
		rows := 1 + rng.IntN(20)
		starts, offsets := []int32{0}, []int32{}
		for range rows {
			for range rng.IntN(5) {
				offsets = append(offsets, int32(rng.IntN(rows)*PanelCols))
			}
			starts = append(starts, int32(len(offsets)))
		}
		x, first := uniform(rng, rows*PanelCols, 0, 1), rng.IntN(rows)
		source := [PanelCols]float32(uniform(rng, PanelCols, 0, 1))
		change := Sweep(x, first, starts[first:], offsets, uniform(rng, len(offsets), 0, 0.25), &source, -0.1, 0.01)
		return append(x, change)
	})
}

// With so few rows, many groups name one twice.
func TestPairs(t *testing.T) {
	againstPlain(t, 1e-5, 0, func(rng *rand.Rand) []float32 {
		const rows = 6
		p := Pairs{Width: Lanes * (1 + rng.IntN(3)), Grouped: rng.IntN(2) == 0}
		p.X, p.Y = uniform(rng, rows*p.Width, -1, 1), uniform(rng, rows*p.Width, -1, 1)
		for range GroupXs * rng.IntN(5) {
			p.Xs = append(p.Xs, rng.Int32N(rows))
		}
		for range p.Len() {
			p.Ys = append(p.Ys, rng.Int32N(rows))
		}
		dots := uniform(rng, p.Len()+1, 0, 1)
		p.Dots(dots)
		p.Attract(uniform(rng, p.Len(), -0.2, 0.2))
		return slices.Concat(dots, p.X, p.Y)
	})
}

func TestAxpy(t *testing.T) {
	againstPlain(t, 3e-7, 0, func(rng *rand.Rand) []float32 {
		y := uniform(rng, rng.IntN(100), -1, 1)
		Axpy(y, uniform(rng, len(y), -1, 1), rng.Float32())
		return y
	})
}

func TestRaise(t *testing.T) {
	againstPlain(t, 0, 5e-7, func(rng *rand.Rand) []float32 {
		y := uniform(rng, rng.IntN(100), 0, 1)
		sum := Raise(y, uniform(rng, len(y), -1, 1))
		return append(y, sum)
	})
}

func TestWalk(t *testing.T) {
	againstPlain(t, 0, 0, func(rng *rand.Rand) []float32 {
		extremes := [3 * Lanes]float32{1}
		Walk(uniform(rng, Lanes*rng.IntN(9), 0, 1), rng.Float32(), &extremes)
		return extremes[:]
	})
}

func TestLog1p(t *testing.T) {
	againstPlain(t, 2e-7, 3e-7, func(rng *rand.Rand) []float32 {
		high := float32(math.Pow(10, 14*rng.Float64()-6))
		x := append([]float32{0, -0.5}, uniform(rng, rng.IntN(100), 0, high)...)
		mean := Log1p(x) / float32(len(x))
		if x[0] != 0 {
			t.Errorf("log1p(0) = %g", x[0])
		}
		return append(x, mean)
	})
}

func TestExpAndSigmoid(t *testing.T) {
	for _, kernel := range []func([]float32){Exp, Sigmoid} {
		againstPlain(t, 0, 5e-7, func(rng *rand.Rand) []float32 {
			x := append([]float32{0, 1e30, -1e30}, uniform(rng, rng.IntN(100), -50, 50)...)
			kernel(x)
			return x
		})
	}
}

func TestAdam(t *testing.T) {
	againstPlain(t, 3e-7, 0, func(rng *rand.Rand) []float32 {
		n := rng.IntN(100)
		w, m, v := uniform(rng, n, -1, 1), uniform(rng, n, -1, 1), uniform(rng, n, 0.1, 1)
		Adam(w, m, v, uniform(rng, n, -1, 1), 0.1, 0.01)
		return slices.Concat(w, m, v)
	})
}

func TestAdamMomentsStayNormal(t *testing.T) {
	const smallestNormal = 0x1p-126
	for _, set := range append(vectorSets(), plain) {
		rng := rand.New(rand.NewPCG(1, 0))
		w, m, v, g := make([]float32, Lanes), uniform(rng, Lanes, -1, 1), uniform(rng, Lanes, 0, 1e-37), make([]float32, Lanes)
		for step := range 3000 {
			set.adam(w, m, v, g, 1e-3, 1e-8)
			if slices.ContainsFunc(slices.Concat(m, v), func(x float32) bool { return x != 0 && max(x, -x) < smallestNormal }) {
				t.Fatalf("%s: denormal after %d steps: %v %v", set.name, step, m, v)
			}
		}
	}
}

// BenchmarkPeak runs the products' kernels within the first-level cache, which is as fast as a core can go.
func BenchmarkPeak(b *testing.B) {
	const depth = 128
	x, y, z := make([]float32, TileRows*depth), make([]float32, depth*TileCols), make([]float32, TileRows*TileCols)
	for perElement, tile := range map[float64]tileFunc{2: active.tile, 4: active.narrowTile} {
		if tile != nil {
			b.Run(fmt.Sprint(64/perElement, "-bit"), func(b *testing.B) {
				for b.Loop() {
					tile(depth, TileCols, x, depth, 1, y, TileCols, z, TileCols, 1, false)
				}
				b.ReportMetric(perElement*depth*TileRows*TileCols*float64(b.N)/1e9/b.Elapsed().Seconds(), "Gop/s")
			})
		}
	}
}
