package cuda

import (
	"unsafe"

	"github.com/pollux/pollux/stages/internal/linalg"
)

// These are from cublas_api.h and library_types.h.
const (
	float32Type, float16Type = 0, 2
	sumInFloat32             = 68
	anyAlgorithm             = 1<<32 - 1 // −1 as a C int
	onHost, onCard           = 0, 1      // where α and β are
)

// An operand is a factor of a product: rows that lie step apart, or their transpose.
type operand struct {
	data                   pointer
	kind, step, transposed uintptr
}

func operandOf(m linalg.Matrix) operand {
	if m.ColStep == 1 {
		return operand{address(m), float32Type, uintptr(m.RowStep), 0}
	}
	return operand{address(m), float32Type, uintptr(m.ColStep), 1}
}

// gemm sets c to α·a·b + β·c. cuBLAS goes by columns, so it is asked for cᵀ = bᵀ·aᵀ.
func (g *GPU) gemm(c linalg.Matrix, a, b operand, depth int, where uintptr, alpha, beta unsafe.Pointer) {
	blas.call("cublasSetPointerMode_v2", g.blas, where)
	blas.call("cublasGemmEx", g.blas, b.transposed, a.transposed, uintptr(c.Cols), uintptr(c.Rows), uintptr(depth),
		uintptr(alpha), uintptr(b.data), b.kind, b.step, uintptr(a.data), a.kind, a.step,
		uintptr(beta), uintptr(address(c)), float32Type, uintptr(c.RowStep), sumInFloat32, anyAlgorithm)
}

func (g *GPU) Mul(c, a, b linalg.Matrix) { g.product(c, a, b, 1, 0) }

func (g *GPU) MulAdd(c, a, b linalg.Matrix, scale float32) { g.product(c, a, b, scale, 1) }

const (
	// The tensor cores are quickest on multiples of tensorUnit, and repay the conversion from tensorSide rows and columns on.
	tensorUnit, tensorSide = 8, 1024
	// They round their sums toward zero, and past tensorDepth terms that would show in float32.
	tensorDepth = 1024
)

func (g *GPU) product(c, a, b linalg.Matrix, scale, keep float32) {
	if min(c.Rows, c.Cols) >= tensorSide && tensorDepth/4 <= a.Cols && a.Cols <= tensorDepth {
		whole := c.Cols &^ (tensorUnit - 1)
		g.splitProduct(c.ColRange(0, whole), a, b.ColRange(0, whole), scale, keep)
		c, b = c.ColRange(whole, c.Cols), b.ColRange(whole, c.Cols)
	}
	switch {
	case c.Rows == 0 || c.Cols == 0:
	case a.Cols > 0:
		g.gemm(c, operandOf(a), operandOf(b), a.Cols, onHost, unsafe.Pointer(&scale), unsafe.Pointer(&keep))
	case keep == 0:
		g.Clear(c)
	}
}

// splitProduct gets float32's accuracy from the tensor cores (Ootomo and Yokota 2022). Each factor is the sum of
// a high and a low part in float16, and a·b ≈ [low high high]·[high; low; high]. The small terms come first, while the sums are small too.
func (g *GPU) splitProduct(c, a, b linalg.Matrix, scale, keep float32) {
	numbers := g.New(2, 1)
	defer g.Free(numbers)
	first, second := address(numbers), address(numbers.RowRange(1, 2))
	left, right := g.split(a, first, 0), g.split(b.T(), second, 1)
	defer g.release(left.data)
	defer g.release(right.data)
	right.transposed ^= 1
	g.launch("factors", grid{1, 1, 1, 1}, at(first), at(second), number(scale), number(keep))
	g.gemm(c, left, right, 3*linalg.RoundUp(a.Cols, tensorUnit), onCard, first, second)
}

// split returns m's three parts side by side, with the low one in the given place. It notes the magnitude by which it scaled them.
func (g *GPU) split(m linalg.Matrix, magnitude pointer, low int) operand {
	const line = 64 // of the cache, in values
	rows, cols := m.Rows, linalg.RoundUp(m.Cols, tensorUnit)
	step, lines, apart, transposed := linalg.RoundUp(3*cols, line), rows, cols, operandOf(m).transposed
	if transposed == 1 { // the parts are then stored one below another
		m, rows, cols = m.T(), cols, rows
		step = linalg.RoundUp(cols, line)
		lines, apart = 3*rows, rows*step
	}
	parts := g.hold(2 * lines * step)
	part := func(i int) argument { return at(unsafe.Add(parts, 2*i*apart)) }
	g.each("largest", m, at(magnitude))
	g.launch("split", cover(rows, cols), matrix(m), at(magnitude), count(rows), count(cols), count(step), part(1-low), part(2), part(low))
	return operand{parts, float16Type, uintptr(step), transposed}
}
