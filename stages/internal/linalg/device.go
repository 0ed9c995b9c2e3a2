package linalg

// A Device holds matrices and works on them. The heavy algorithms are written over it, and run on a CPU or a GPU.
//
// A device's Matrix can be cut into views, but only its device may touch the elements: Get fetches them.
// Index lists are always the host's. Calls come from one goroutine, and take effect in order, though perhaps
// after they return. Once Err is set, results mean nothing. Every sum has a fixed order.
type Device interface {
	// Host is the processor that runs the program.
	Host() *CPU
	// IsWide reports whether work should come in a few large, dense pieces, and not be cut to fit a cache.
	IsWide() bool
	// Share calls body(0) to body(n-1), perhaps several at once, each with a device for its own use.
	Share(n int, body func(i int, own Device))
	// Err says why work stopped early, if it did.
	Err() error

	// New returns a matrix of zeros.
	New(rows, cols int) Matrix
	// Put returns the host's m on the device, and Get the reverse. The result may be m itself.
	Put(m Matrix) Matrix
	Get(m Matrix) Matrix
	// Free gives up what New and Put returned. It passes over the zero Matrix.
	Free(matrices ...Matrix)

	algebra
	learning
}

type algebra interface {
	// Clear sets every element to zero.
	Clear(m Matrix)
	// Copy overwrites dst with src. One of them may be transposed.
	Copy(dst, src Matrix)
	// AddScaled adds scale·x to y, which may be x.
	AddScaled(y, x Matrix, scale float32)
	// AddAt adds entries, of which no two have the same place.
	AddAt(m Matrix, entries []Entry)
	// AddPicked adds scale times some columns of src, which may be transposed, to distinct columns of dst.
	// Row i goes to rows[i]; these are distinct too.
	AddPicked(dst, src Matrix, rows []int32, columns []Pick, scale float32)
	// PowerSums returns the sums of each column's first four powers.
	PowerSums(m Matrix) [][4]float64

	// Mul sets c to a·b, and MulAdd adds scale·a·b to it. Both are about as exact as float32.
	Mul(c, a, b Matrix)
	MulAdd(c, a, b Matrix, scale float32)
	// InvertSmall is Invert for up to SmallOrder rows.
	InvertSmall(a Matrix)
	// AddGram adds p·pᵀ to the rows and columns of s named by index, which ascends.
	AddGram(s *Symmetric, index []int32, p Matrix)
	// AddLogGram is AddGram for log(1 + p), whose rows' sums it returns. It may first round a large one to 16 bits, without bias.
	// It uses p up. p has up to 8,192 columns, a multiple of simd.Lanes, and is not negative; no row adds up to more than total.
	AddLogGram(s *Symmetric, index []int32, p Matrix, total float64) []float64
}

// These take whole rows of matrices that are laid out alike, and may change the padding between the rows.
type learning interface {
	// KeepWherePositive zeroes m where test is not above 0.
	KeepWherePositive(m, test Matrix)
	// Sigmoid is simd's.
	Sigmoid(m Matrix)
	// CrossEntropy adds up log(1 + eᶻ) − yz over the first so many columns, where y is 1 at the entries' places. It uses z up.
	CrossEntropy(z Matrix, columns int, ones []Entry) float64
	// Adam is simd's.
	Adam(weights, first, second, gradient Matrix, rate, epsilon float32)
}

// An Entry is a value at a place in a matrix.
type Entry struct {
	Row, Col int32
	Value    float32
}

// A Pick takes a column from one matrix to another.
type Pick struct{ From, To int32 }

// SmallOrder is the most rows that a wide device inverts in one piece.
const SmallOrder = 128

// Resize is Reshape on a device.
func Resize(dev Device, m Matrix, rows, cols int) Matrix {
	if cap(m.Data) < rows*RowStep(cols) {
		dev.Free(m)
		return dev.New(rows, cols)
	}
	return m.Reshape(rows, cols)
}

// Span returns the index list of the first n rows.
func Span(n int) []int32 {
	index := make([]int32, n)
	for i := range index {
		index[i] = int32(i)
	}
	return index
}
