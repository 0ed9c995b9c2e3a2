package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A group is so many rows of x, each paired with the same rows of y.
type group struct {
	name   string
	xs, ys int
}

var groups = []group{{"Single", 1, 1}, {"Group", 2, 5}}

// eachGroup emits a kernel that loops over groups. body gets the place of a group's
// values, and a function that emits a loop along its rows.
func (s isa) eachGroup(name string, g group, body func(values operand.Mem, along func(step func(x, y []operand.Mem)))) {
	s.function(name+g.name, "func(values, x, y []float32, xs, ys []int32, width int)")
	values, left, xs, ys, width, i := base("values"), length("values"), base("xs"), base("ys"), integer("width"), asm.GP64()
	asm.SHLQ(operand.U8(2), width)
	find := func(matrix string, index reg.Register, count int) (rows []operand.Mem) {
		start := base(matrix)
		for k := range count {
			row := asm.GP64()
			asm.MOVLQSX(operand.Mem{Base: index, Disp: 4 * k}, row)
			asm.IMULQ(width, row)
			asm.ADDQ(start, row)
			rows = append(rows, operand.Mem{Base: row, Index: i, Scale: 1})
		}
		asm.ADDQ(operand.U8(4*count), index)
		return rows
	}
	asm.Label("group")
	x, y := find("x", xs, g.xs), find("y", ys, g.ys)
	body(operand.Mem{Base: values}, func(step func(x, y []operand.Mem)) {
		asm.XORQ(i, i)
		asm.Label("along")
		step(x, y)
		asm.ADDQ(operand.U8(4*s.lanes), i)
		asm.CMPQ(i, width)
		asm.JL(operand.LabelRef("along"))
	})
	asm.ADDQ(operand.U8(4*g.xs*g.ys), values)
	asm.SUBQ(operand.U8(g.xs*g.ys), left)
	asm.JG(operand.LabelRef("group"))
	ret()
}

func (s isa) loadAll(places []operand.Mem) (vectors []reg.VecVirtual) {
	for _, place := range places {
		vectors = append(vectors, s.load(place))
	}
	return vectors
}

func (s isa) dots(g group) {
	s.eachGroup("dots", g, func(values operand.Mem, along func(func(x, y []operand.Mem))) {
		sums := s.zeros(g.xs * g.ys)
		along(func(x, y []operand.Mem) {
			as := s.loadAll(x)
			for j := range y {
				b := s.load(y[j])
				for i, a := range as {
					asm.VFMADD231PS(a, b, sums[i*g.ys+j])
				}
			}
		})
		for k, sum := range sums {
			asm.VMOVSS(s.reduce(sum, asm.VADDPS), values.Offset(4*k))
		}
	})
}

// attract reads each row afresh before it writes it, as a group may name a row twice.
func (s isa) attract(g group) {
	s.eachGroup("attract", g, func(values operand.Mem, along func(func(x, y []operand.Mem))) {
		steps := make([]reg.VecVirtual, g.xs*g.ys)
		for k := range steps {
			steps[k] = s.vector()
			asm.VBROADCASTSS(values.Offset(4*k), steps[k])
		}
		along(func(x, y []operand.Mem) {
			as, moves := s.loadAll(x), s.zeros(g.xs)
			for j := range y {
				b := s.load(y[j])
				for i, move := range moves {
					asm.VFMADD231PS(steps[i*g.ys+j], b, move)
				}
				for i, a := range as {
					asm.VFMADD231PS(steps[i*g.ys+j], a, b)
				}
				asm.VMOVUPS(b, y[j])
			}
			for i, move := range moves {
				asm.VADDPS(x[i], move, move)
				asm.VMOVUPS(move, x[i])
			}
		})
	})
}
