// Gen writes package simd's AVX-512 and AVX2 kernels, each from one description.
package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/attr"
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// An isa is a vector instruction set.
type isa struct {
	name        string
	lanes       int
	tileVectors []int // the widths of tile that its registers allow, widest first
	vector      func() reg.VecVirtual
}

func main() {
	avx512 := isa{"AVX512", 16, []int{4, 3, 2, 1}, asm.ZMM}
	for _, s := range []isa{avx512, {"AVX2", 8, []int{2}, asm.YMM}} {
		s.tile("tile", false)
		s.sweep()
		s.axpy()
		s.raise()
		s.walk()
		s.log1p()
		s.exp()
		s.sigmoid()
		s.adam()
		for _, g := range groups {
			s.dots(g)
			s.attract(g)
		}
	}
	avx512.tile("narrowTile", true)
	avx512.narrow()
	asm.Generate()
}

func (s isa) function(name, signature string) {
	asm.TEXT(name+s.name, attr.NOSPLIT, signature)
}

func ret() {
	asm.VZEROUPPER()
	asm.RET()
}

func integer(name string) reg.Register { return asm.Load(asm.Param(name), asm.GP64()) }
func base(name string) reg.Register    { return asm.Load(asm.Param(name).Base(), asm.GP64()) }
func length(name string) reg.Register  { return asm.Load(asm.Param(name).Len(), asm.GP64()) }

// at addresses the i-th vector from p.
func (s isa) at(p reg.Register, i int) operand.Mem {
	return operand.Mem{Base: p, Disp: 4 * s.lanes * i}
}

// broadcast fills a vector with a float32 argument.
func (s isa) broadcast(name string) reg.VecVirtual {
	argument, err := asm.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	v := s.vector()
	asm.VBROADCASTSS(argument.Addr, v)
	return v
}

func (s isa) load(from operand.Mem) reg.VecVirtual {
	v := s.vector()
	asm.VMOVUPS(from, v)
	return v
}

func (s isa) zeros(n int) []reg.VecVirtual {
	vs := make([]reg.VecVirtual, n)
	for i := range vs {
		vs[i] = s.vector()
		asm.VXORPS(vs[i], vs[i], vs[i])
	}
	return vs
}

var constants = map[uint32]operand.Mem{}

// bits is a vector in memory with the same pattern in every lane.
func bits(pattern uint32) operand.Mem {
	if _, ok := constants[pattern]; !ok {
		constants[pattern] = asm.GLOBL(fmt.Sprintf("const%08x", pattern), attr.RODATA|attr.NOPTR)
		for i := range 8 {
			asm.DATA(8*i, operand.U64(uint64(pattern)<<32|uint64(pattern)))
		}
	}
	return constants[pattern]
}

func constant(v float32) operand.Mem { return bits(math.Float32bits(v)) }

// reduce folds v's lanes with op.
func (s isa) reduce(v reg.VecVirtual, op func(...operand.Op)) reg.Register {
	low, high := asm.YMM(), asm.YMM()
	if s.lanes == 16 {
		asm.VEXTRACTF32X8(operand.U8(1), v, high)
		op(high, v.AsY(), low)
	} else {
		asm.VMOVAPS(v, low)
	}
	asm.VEXTRACTF128(operand.U8(1), low, high.AsX())
	op(high.AsX(), low.AsX(), low.AsX())
	for _, swap := range []operand.U8{0b01001110, 0b10110001} {
		asm.VPERMILPS(swap, low.AsX(), high.AsX())
		op(high.AsX(), low.AsX(), low.AsX())
	}
	return low.AsX()
}

// returnReduced folds v's lanes with op and returns the result from the kernel.
func (s isa) returnReduced(v reg.VecVirtual, op func(...operand.Op)) {
	result := s.reduce(v, op)
	asm.VZEROUPPER()
	asm.Store(result, asm.ReturnIndex(0))
	asm.RET()
}
