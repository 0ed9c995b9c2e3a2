package cuda

import (
	"unsafe"

	"github.com/pollux/pollux/stages/internal/linalg"
)

// gramWidth is how many columns of a Gram matrix are made at once. Half of each diagonal block is wasted.
const gramWidth = 2048

func (g *GPU) AddGram(s *linalg.Symmetric, index []int32, p linalg.Matrix) {
	g.addGram(s, index, func(block linalg.Matrix, from int) {
		g.Mul(block, p.RowRange(from, p.Rows), p.RowRange(from, from+block.Cols).T())
	})
}

func (g *GPU) AddLogGram(s *linalg.Symmetric, index []int32, p linalg.Matrix, _ float64) []float64 {
	// Narrowing pays only on large batches, where its rounding also averages out.
	narrow := min(1, p.Rows/gramWidth)
	sums := collect[float64](g, p.Rows, func(sums pointer) {
		g.launch("logRows", grid{p.Rows, 1, threads, 1}, matrix(p), count(narrow), at(sums))
	})
	if narrow == 0 {
		g.AddGram(s, index, p)
		return sums
	}
	g.addGram(s, index, func(block linalg.Matrix, from int) {
		rows := operand{address(p.RowRange(from, p.Rows)), float16Type, uintptr(2 * p.RowStep), 0}
		columns := rows
		columns.transposed = 1
		g.gemm(block, rows, columns, p.Cols, onHost, unsafe.Pointer(new(float32(1))), unsafe.Pointer(new(float32(0))))
	})
	return sums
}

// addGram has multiply make each block of columns, from its diagonal down.
func (g *GPU) addGram(s *linalg.Symmetric, index []int32, multiply func(block linalg.Matrix, from int)) {
	rows := make([]uintptr, len(index))
	for i, row := range index {
		rows[i] = uintptr(unsafe.Pointer(unsafe.SliceData(s.Row(int(row)))))
	}
	rowList, columnList := g.send(linalg.Bytes(rows), linalg.Bytes(index))
	room := g.room(len(index), min(len(index), gramWidth))
	defer g.Free(room)
	for from := 0; from < len(index); from += gramWidth {
		block := room.Reshape(len(index)-from, min(len(index)-from, gramWidth))
		multiply(block, from)
		g.each("addLower", block, at(unsafe.Add(rowList, 8*from)), at(unsafe.Add(columnList, 4*from)))
	}
}
