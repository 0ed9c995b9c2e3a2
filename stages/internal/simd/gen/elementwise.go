package main

import (
	"math"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// each emits a loop over the named slices, a vector at a time.
func (s isa) each(names []string, body func(at []operand.Mem)) {
	n, i, at := length(names[0]), asm.GP64(), make([]operand.Mem, len(names))
	for k, name := range names {
		at[k] = operand.Mem{Base: base(name), Index: i, Scale: 4}
	}
	asm.XORQ(i, i)
	asm.JMP(operand.LabelRef("test"))
	asm.Label("loop")
	body(at)
	asm.ADDQ(operand.U8(s.lanes), i)
	asm.Label("test")
	asm.CMPQ(i, n)
	asm.JL(operand.LabelRef("loop"))
}

// polynomial evaluates the coefficients, highest power first, at x.
func (s isa) polynomial(x reg.VecVirtual, coefficients ...float32) reg.VecVirtual {
	p := s.load(constant(coefficients[0]))
	for _, c := range coefficients[1:] {
		asm.VFMADD213PS(constant(c), x, p)
	}
	return p
}

func (s isa) axpy() {
	s.function("axpy", "func(y, x []float32, a float32)")
	a := s.broadcast("a")
	s.each([]string{"y", "x"}, func(at []operand.Mem) {
		y := s.load(at[0])
		asm.VFMADD231PS(at[1], a, y)
		asm.VMOVUPS(y, at[0])
	})
	ret()
}

func (s isa) raise() {
	s.function("raise", "func(y, x, next []float32) float32")
	sum := s.zeros(1)[0]
	s.each([]string{"y", "x", "next"}, func(at []operand.Mem) {
		asm.PREFETCHT0(at[2])
		y := s.load(at[0])
		asm.VMAXPS(at[1], y, y)
		asm.VMOVUPS(y, at[0])
		asm.VADDPS(y, sum, sum)
	})
	s.returnReduced(sum, asm.VADDPS)
}

func (s isa) walk() {
	s.function("walk", "func(x, extremes []float32, mean float32)")
	vectors, mean := 16/s.lanes, s.broadcast("mean")
	extremes := s.zeros(3 * vectors)
	rows := s
	rows.lanes = 16
	rows.each([]string{"x"}, func(at []operand.Mem) {
		for j := range vectors {
			v, total, low, high := s.load(at[0].Offset(4*s.lanes*j)), extremes[j], extremes[vectors+j], extremes[2*vectors+j]
			asm.VSUBPS(mean, v, v)
			asm.VADDPS(v, total, total)
			asm.VMINPS(total, low, low)
			asm.VMAXPS(total, high, high)
		}
	})
	out := base("extremes")
	for j, v := range extremes {
		asm.VMOVUPS(v, s.at(out, j))
	}
	ret()
}

// log1p writes 1 + x as 2ᵉm with m between √½ and √2, where log m is the series
// of 2·atanh((m − 1)/(m + 1)).
func (s isa) log1p() {
	s.function("log1p", "func(x []float32) float32")
	sum := s.zeros(1)[0]
	s.each([]string{"x"}, func(at []operand.Mem) {
		m, e, t := s.load(at[0]), s.vector(), s.vector()
		asm.VADDPS(constant(1), m, m)
		asm.VPSUBD(constant(1/math.Sqrt2), m, e)
		asm.VPSRAD(operand.U8(23), e, e)
		asm.VPSLLD(operand.U8(23), e, t)
		asm.VPSUBD(t, m, m)
		asm.VCVTDQ2PS(e, e)
		asm.VADDPS(constant(1), m, t)
		asm.VSUBPS(constant(1), m, m)
		asm.VDIVPS(t, m, m)
		asm.VMULPS(m, m, t)
		log := s.polynomial(t, 2./7, 2./5, 2./3, 2)
		asm.VMULPS(m, log, log)
		asm.VFMADD231PS(constant(math.Ln2), e, log)
		asm.VMOVUPS(log, at[0])
		asm.VADDPS(log, sum, sum)
	})
	s.returnReduced(sum, asm.VADDPS)
}

// exponential writes x as k·log 2 + r, and scales the Taylor series of eʳ by 2ᵏ.
func (s isa) exponential(x reg.VecVirtual) reg.VecVirtual {
	const limit, ln2High = 40, 355. / 512 // k·ln2High is exact
	k, t := s.vector(), s.vector()
	asm.VMINPS(constant(limit), x, x)
	asm.VMAXPS(constant(-limit), x, x)
	asm.VMULPS(constant(math.Log2E), x, t)
	asm.VCVTPS2DQ(t, k)
	asm.VCVTDQ2PS(k, t)
	asm.VFNMADD231PS(constant(ln2High), t, x)
	asm.VFNMADD231PS(constant(math.Ln2-ln2High), t, x)
	power := s.polynomial(x, 1./720, 1./120, 1./24, 1./6, 1./2, 1, 1)
	asm.VPSLLD(operand.U8(23), k, k)
	asm.VPADDD(k, power, power)
	return power
}

func (s isa) exp() {
	s.function("exp", "func(x []float32)")
	s.each([]string{"x"}, func(at []operand.Mem) {
		asm.VMOVUPS(s.exponential(s.load(at[0])), at[0])
	})
	ret()
}

func (s isa) sigmoid() {
	s.function("sigmoid", "func(x []float32)")
	s.each([]string{"x"}, func(at []operand.Mem) {
		power, total := s.exponential(s.load(at[0])), s.vector()
		asm.VADDPS(constant(1), power, total)
		asm.VDIVPS(total, power, power)
		asm.VMOVUPS(power, at[0])
	})
	ret()
}

func (s isa) adam() {
	s.function("adam", "func(w, m, v, g []float32, rate, epsilon float32)")
	const beta1, beta2, flush, floor = 0.9, 0.999, 1e-20, 1e-32
	rate, epsilon := s.broadcast("rate"), s.broadcast("epsilon")
	s.each([]string{"w", "m", "v", "g"}, func(at []operand.Mem) {
		w, m, v, g, t := s.load(at[0]), s.load(constant(flush)), s.load(constant(floor)), s.load(at[3]), s.vector()
		asm.VFMADD231PS(constant(beta1), s.load(at[1]), m)
		asm.VFMADD231PS(constant(1-beta1), g, m)
		asm.VSUBPS(constant(flush), m, m)
		asm.VMOVUPS(m, at[1])
		asm.VFMADD231PS(constant(beta2), s.load(at[2]), v)
		asm.VMULPS(constant(1-beta2), g, t)
		asm.VFMADD231PS(t, g, v)
		asm.VMOVUPS(v, at[2])
		asm.VSQRTPS(v, v)
		asm.VADDPS(epsilon, v, v)
		asm.VDIVPS(v, m, m)
		asm.VFNMADD231PS(rate, m, w)
		asm.VMOVUPS(w, at[0])
	})
	ret()
}

func (s isa) narrow() {
	s.function("narrow", "func(x, dither []float32, scale float32) float32")
	scale, sum, packed := s.broadcast("scale"), s.zeros(1)[0], base("x")
	s.each([]string{"x", "dither"}, func(at []operand.Mem) {
		v := s.load(at[1])
		asm.VFMADD231PS(at[0], scale, v)
		asm.VCVTPS2DQ(v, v)
		asm.VPMOVSDW(v, operand.Mem{Base: packed})
		asm.ADDQ(operand.U8(2*s.lanes), packed)
		asm.VPADDD(v, sum, sum)
	})
	asm.VCVTDQ2PS(sum, sum)
	s.returnReduced(sum, asm.VADDPS)
}
