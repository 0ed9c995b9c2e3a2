package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const tileRows = 6

// tile covers the columns with the widest blocks that fit in registers.
func (s isa) tile(name string, narrow bool) {
	s.function(name, "func(depth, cols int, a []float32, aRow, aCol int, b []float32, bRow int, c []float32, cRow int, scale float32, add bool)")
	bytes := func(name string) reg.Register {
		r := integer(name)
		asm.SHLQ(operand.U8(2), r)
		return r
	}
	t := tiler{isa: s, narrow: narrow, aRow: bytes("aRow"), aCol: bytes("aCol"), bRow: bytes("bRow"), cRow: bytes("cRow"), b: base("b"), c: base("c")}
	cols := integer("cols")
	for _, vectors := range s.tileVectors {
		label, width := fmt.Sprint("wide", vectors), vectors*s.lanes
		asm.Label(label)
		asm.CMPQ(cols, operand.U8(width))
		asm.JL(operand.LabelRef(label + "_done"))
		t.block(label, vectors)
		asm.ADDQ(operand.U32(4*width), t.b)
		asm.ADDQ(operand.U32(4*width), t.c)
		asm.SUBQ(operand.U8(width), cols)
		asm.JMP(operand.LabelRef(label))
		asm.Label(label + "_done")
	}
	ret()
}

// A tiler holds the registers that last for a whole tile. Steps are in bytes.
type tiler struct {
	isa
	narrow                       bool
	aRow, aCol, bRow, cRow, b, c reg.Register
}

// eachOfC visits the vectors of the block of c in the order of the sums.
func (t tiler) eachOfC(vectors int, visit func(i int, c operand.Mem)) {
	row := asm.GP64()
	asm.MOVQ(t.c, row)
	for i := range tileRows {
		for j := range vectors {
			visit(i*vectors+j, t.at(row, j))
		}
		asm.ADDQ(t.cRow, row)
	}
}

func (t tiler) block(label string, vectors int) {
	t.eachOfC(vectors, func(_ int, c operand.Mem) { asm.PREFETCHT0(c) })
	sums := t.zeros(tileRows * vectors)
	upper, lower, b, depth := base("a"), asm.GP64(), asm.GP64(), integer("depth")
	asm.LEAQ(operand.Mem{Base: upper, Index: t.aRow, Scale: 2}, lower)
	asm.ADDQ(t.aRow, lower)
	asm.MOVQ(t.b, b)

	asm.Label(label + "_step")
	row := make([]reg.VecVirtual, vectors)
	for j := range row {
		row[j] = t.load(t.at(b, j))
	}
	for i := range tileRows {
		from, a := operand.Mem{Base: []reg.Register{upper, lower}[i/3]}, t.vector()
		if i%3 > 0 {
			from = from.Idx(t.aRow, uint8(i%3))
		}
		asm.VBROADCASTSS(from, a)
		for j := range row {
			if t.narrow {
				asm.VPDPWSSD(row[j], a, sums[i*vectors+j])
			} else {
				asm.VFMADD231PS(row[j], a, sums[i*vectors+j])
			}
		}
	}
	asm.ADDQ(t.aCol, upper)
	asm.ADDQ(t.aCol, lower)
	asm.ADDQ(t.bRow, b)
	asm.DECQ(depth)
	asm.JNZ(operand.LabelRef(label + "_step"))

	scale := t.broadcast("scale")
	for _, sum := range sums {
		if t.narrow {
			asm.VCVTDQ2PS(sum, sum)
		}
		asm.VMULPS(scale, sum, sum)
	}
	add := asm.Load(asm.Param("add"), asm.GP8())
	asm.TESTB(add, add)
	asm.JZ(operand.LabelRef(label + "_store"))
	t.eachOfC(vectors, func(i int, c operand.Mem) { asm.VADDPS(c, sums[i], sums[i]) })
	asm.Label(label + "_store")
	t.eachOfC(vectors, func(i int, c operand.Mem) { asm.VMOVUPS(sums[i], c) })
}
