package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const panelCols = 64

func (s isa) sweep() {
	s.function("sweep", "func(x []float32, first int, starts, offsets []int32, weights, source []float32, keep, slack float32) float32")
	x, row, starts, rows := base("x"), integer("first"), base("starts"), length("starts")
	offsets, weights, source := base("offsets"), base("weights"), base("source")
	keep, slack, change := s.broadcast("keep"), s.broadcast("slack"), s.zeros(1)[0]
	sums := make([]reg.VecVirtual, panelCols/s.lanes)
	for j := range sums {
		sums[j] = s.load(s.at(source, j))
	}
	asm.IMUL3Q(operand.U32(4*panelCols), row, row)
	asm.ADDQ(x, row)
	edge, end := asm.GP64(), asm.GP64()
	asm.MOVLQSX(operand.Mem{Base: starts}, edge)
	asm.DECQ(rows)

	asm.Label("row")
	asm.ADDQ(operand.U8(4), starts)
	asm.MOVLQSX(operand.Mem{Base: starts}, end)
	asm.CMPQ(edge, end)
	asm.JGE(operand.LabelRef("finish"))

	asm.Label("edge")
	neighbour, weight := asm.GP64(), s.vector()
	asm.MOVLQSX(operand.Mem{Base: offsets, Index: edge, Scale: 4}, neighbour)
	asm.LEAQ(operand.Mem{Base: x, Index: neighbour, Scale: 4}, neighbour)
	asm.VBROADCASTSS(operand.Mem{Base: weights, Index: edge, Scale: 4}, weight)
	for j, sum := range sums {
		asm.VFMADD231PS(s.at(neighbour, j), weight, sum)
	}
	asm.INCQ(edge)
	asm.CMPQ(edge, end)
	asm.JL(operand.LabelRef("edge"))

	asm.Label("finish")
	for j, sum := range sums {
		delta := s.load(s.at(row, j))
		asm.VFMADD231PS(delta, keep, sum)
		asm.VMOVUPS(sum, s.at(row, j))
		asm.VSUBPS(sum, delta, delta)
		asm.VANDPS(bits(0x7fffffff), delta, delta)
		asm.VFNMADD231PS(sum, slack, delta)
		asm.VMAXPS(delta, change, change)
		asm.VXORPS(sum, sum, sum)
	}
	asm.ADDQ(operand.U32(4*panelCols), row)
	asm.DECQ(rows)
	asm.JNZ(operand.LabelRef("row"))
	s.returnReduced(change, asm.VMAXPS)
}
