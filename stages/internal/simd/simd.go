// Package simd holds the float32 loops that everything heavy runs on, in
// AVX-512, AVX2, NEON and plain Go. The fastest set that the processor has is
// chosen at start-up. Sets agree to rounding; one set always gives the same bits.
package simd

//go:generate go run ./gen -out kernels_amd64.s -stubs kernels_amd64.go -pkg simd

// The kernels' sizes.
const (
	// Lanes is the granularity of the vector kernels, in floats.
	Lanes = 16
	// TileRows by TileCols is the largest block of a product that Tile makes.
	TileRows = 6
	TileCols = 64
	// PanelCols is the number of linear systems that Sweep relaxes side by side.
	PanelCols = 64
)

type tileFunc func(depth, cols int, a []float32, aRow, aCol int, b []float32, bRow int, c []float32, cRow int, scale float32, add bool)

// A kernelSet is one implementation. Its element-wise members take a multiple
// of Lanes values, and none of them checks bounds.
type kernelSet struct {
	name    string
	tile    tileFunc
	sweep   func(x []float32, first int, starts, offsets []int32, weights, source []float32, keep, slack float32) float32
	axpy    func(y, x []float32, a float32)
	raise   func(y, x, next []float32) float32
	walk    func(x, extremes []float32, mean float32)
	log1p   func(x []float32) float32
	exp     func(x []float32)
	sigmoid func(x []float32)
	adam    func(w, m, v, g []float32, rate, epsilon float32)
	dots    pairKernels
	attract pairKernels

	// These two are nil where 16-bit products would be no faster.
	narrowTile tileFunc
	narrow     func(x, dither []float32, scale float32) float32
}

var active = append(vectorSets(), plain)[0]

// Name names the instruction set in use.
func Name() string { return active.name }

// Tile sets c to scale·a·b, or adds that to c. Element (i, k) of a is
// a[i*aRow+k*aCol], for TileRows rows and depth ≥ 1 columns. The rows of b and
// c start bRow and cRow apart and have cols values, a multiple of Lanes up to TileCols.
func Tile(depth, cols int, a []float32, aRow, aCol int, b []float32, bRow int, c []float32, cRow int, scale float32, add bool) {
	_, _, _ = a[(TileRows-1)*aRow+(depth-1)*aCol], b[(depth-1)*bRow+cols-1], c[(TileRows-1)*cRow+cols-1]
	active.tile(depth, cols, a, aRow, aCol, b, bRow, c, cRow, scale, add)
}

// CanNarrow reports whether Narrow and NarrowTile exist on this processor.
func CanNarrow() bool { return active.narrow != nil }

// Narrow rounds scale·x + dither to 16-bit integers, which it packs two to an element
// into the first half of x, and returns their sum. len(x) is a multiple of Lanes.
func Narrow(x, dither []float32, scale float32) float32 {
	return active.narrow(x[:whole(x)], dither[:len(x)], scale)
}

// NarrowTile is Tile for elements that Narrow packed, at twice the rate. The
// product of two elements is the dot product of their pairs. Sums must fit 31 bits.
func NarrowTile(depth, cols int, a []float32, aRow, aCol int, b []float32, bRow int, c []float32, cRow int, scale float32, add bool) {
	_, _, _ = a[(TileRows-1)*aRow+(depth-1)*aCol], b[(depth-1)*bRow+cols-1], c[(TileRows-1)*cRow+cols-1]
	active.narrowTile(depth, cols, a, aRow, aCol, b, bRow, c, cRow, scale, add)
}

// Sweep relaxes rows first, first+1, ... of x in order and in place. Rows have
// PanelCols values. The r-th of them becomes keep times itself, plus weights[e]
// times the row at x[offsets[e]] for each e from starts[r] up to starts[r+1];
// the first also gains source. The result is the largest change of any value
// beyond slack times the value, or 0. Offsets are trusted to lie inside x.
func Sweep(x []float32, first int, starts, offsets []int32, weights []float32, source *[PanelCols]float32, keep, slack float32) float32 {
	rows := len(starts) - 1
	if rows < 1 {
		return 0
	}
	_, _, _ = x[(first+rows)*PanelCols-1], offsets[:starts[rows]], weights[:starts[rows]]
	return active.sweep(x, first, starts, offsets, weights, source[:], keep, slack)
}

// whole is the length of the part of x that fills vectors.
func whole(x []float32) int { return len(x) &^ (Lanes - 1) }

// Axpy adds a·x to y.
func Axpy(y, x []float32, a float32) {
	n := whole(y)
	active.axpy(y[:n], x[:n], a)
	axpyPlain(y[n:], x[n:], a)
}

// Raise sets each y to the larger of itself and x, and returns their sum.
func Raise(y, x []float32) float32 { return RaiseBefore(y, x, x) }

// RaiseBefore is Raise that also starts to fetch a row that will be needed soon.
func RaiseBefore(y, x, next []float32) float32 {
	n := whole(y)
	if n == len(y) {
		return active.raise(y, x[:n], next)
	}
	return active.raise(y[:n], x[:n], next) + raisePlain(y[n:], x[n:], nil)
}

// Walk takes x as rows of Lanes values, and adds up x − mean down each lane. It sets
// extremes to the lanes' totals, then their lowest sums, then their highest, counting the empty sum.
func Walk(x []float32, mean float32, extremes *[3 * Lanes]float32) {
	active.walk(x[:whole(x)], extremes[:], mean)
}

// Log1p replaces each x > -1 with log(1 + x), to an absolute error of a few
// parts in 10⁷, and returns the sum of the results.
func Log1p(x []float32) float32 {
	n := whole(x)
	return active.log1p(x[:n]) + log1pPlain(x[n:])
}

// ExpLimit bounds the arguments of Exp and Sigmoid, which keeps their results,
// and products of them, clear of infinities and denormals.
const ExpLimit = 40

// Exp replaces each x with eˣ.
func Exp(x []float32) {
	n := whole(x)
	active.exp(x[:n])
	expPlain(x[n:])
}

// Sigmoid replaces each x with 1/(1 + e⁻ˣ).
func Sigmoid(x []float32) {
	n := whole(x)
	active.sigmoid(x[:n])
	sigmoidPlain(x[n:])
}

// The decay rates of Adam's two moments.
const (
	AdamBeta1 = 0.9
	AdamBeta2 = 0.999
)

// Adam folds the gradient g into the moments m and v, then subtracts
// rate·m/(√v + epsilon) from w. The moments never become denormal.
func Adam(w, m, v, g []float32, rate, epsilon float32) {
	n := whole(w)
	active.adam(w[:n], m[:n], v[:n], g[:n], rate, epsilon)
	adamPlain(w[n:], m[n:], v[n:], g[n:], rate, epsilon)
}
