package cuda

import (
	"unsafe"

	"gonum.org/v1/gonum/floats"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// A grid is across by down blocks, each of width by height threads.
type grid struct{ across, down, width, height int }

// threads is the most in a block.
const threads = 256

// cover is the grid for a kernel that visits each element. Past a few blocks for each processor, a thread takes several rows.
func cover(rows, cols int) grid {
	const mostBlocks = 4096
	width := 64
	if rows == 1 {
		width = threads
	}
	across, height := (cols+width-1)/width, threads/width
	return grid{across, min((rows+height-1)/height, mostBlocks/max(1, across)+1), width, height}
}

// An argument points to a value that is laid out as the kernel's parameter.
type argument unsafe.Pointer

func count(n int) argument { return argument(new(int32(n))) }

func number(x float32) argument { return argument(&x) }

func at(p pointer) argument { return argument(&p) }

func matrix(m linalg.Matrix) argument {
	return argument(&struct {
		data                         pointer
		rows, cols, rowStep, colStep int32
	}{address(m), int32(m.Rows), int32(m.Cols), int32(m.RowStep), int32(m.ColStep)})
}

func (g *GPU) launch(kernel string, size grid, args ...argument) {
	if size.across > 0 && size.down > 0 {
		driver.call("cuLaunchKernel", g.kernels[kernel], uintptr(size.across), uintptr(size.down), 1, uintptr(size.width), uintptr(size.height), 1,
			0, g.handle, uintptr(unsafe.Pointer(&args[0])), 0)
	}
}

// each launches a kernel whose first parameter is the matrix that it visits.
func (g *GPU) each(kernel string, m linalg.Matrix, rest ...argument) {
	g.launch(kernel, cover(m.Rows, m.Cols), append([]argument{matrix(m)}, rest...)...)
}

func (g *GPU) Clear(m linalg.Matrix) { g.each("clear", m) }

func (g *GPU) Copy(dst, src linalg.Matrix) { g.each("copy", dst, matrix(src)) }

func (g *GPU) AddScaled(y, x linalg.Matrix, scale float32) {
	g.each("addScaled", y, matrix(x), number(scale))
}

func (g *GPU) AddAt(m linalg.Matrix, entries []linalg.Entry) {
	list, _ := g.send(linalg.Bytes(entries), nil)
	g.launch("addAt", cover(1, len(entries)), matrix(m), at(list), count(len(entries)))
}

func (g *GPU) AddPicked(dst, src linalg.Matrix, rows []int32, columns []linalg.Pick, scale float32) {
	rowList, pickList := g.send(linalg.Bytes(rows), linalg.Bytes(columns))
	g.launch("addPicked", cover(len(rows), len(columns)), matrix(dst), matrix(src), at(rowList), count(len(rows)), at(pickList), count(len(columns)), number(scale))
}

func (g *GPU) PowerSums(m linalg.Matrix) [][4]float64 {
	const width = 16
	return collect[[4]float64](g, m.Cols, func(sums pointer) {
		g.launch("powerSums", grid{(m.Cols + width - 1) / width, 1, width, threads / width}, matrix(m), at(sums))
	})
}

func (g *GPU) InvertSmall(a linalg.Matrix) { g.launch("invertSmall", grid{1, 1, 16, 16}, matrix(a)) }

func (g *GPU) KeepWherePositive(m, test linalg.Matrix) { g.each("keepWherePositive", m, matrix(test)) }

func (g *GPU) Sigmoid(m linalg.Matrix) { g.each("sigmoid", m, number(simd.ExpLimit)) }

func (g *GPU) CrossEntropy(z linalg.Matrix, columns int, ones []linalg.Entry) float64 {
	list, _ := g.send(linalg.Bytes(ones), nil)
	size := cover(z.Rows, columns)
	return floats.Sum(collect[float64](g, size.across*size.down, func(sums pointer) {
		g.launch("crossEntropy", size, matrix(z.ColRange(0, columns)), at(list), count(len(ones)), number(simd.ExpLimit), at(sums))
	}))
}

func (g *GPU) Adam(weights, first, second, gradient linalg.Matrix, rate, epsilon float32) {
	g.each("adam", weights, matrix(first), matrix(second), matrix(gradient), number(1-simd.AdamBeta1), number(1-simd.AdamBeta2), number(rate), number(epsilon))
}
