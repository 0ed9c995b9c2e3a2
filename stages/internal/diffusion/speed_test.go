package diffusion

import (
	"testing"

	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
	"github.com/pollux/pollux/stages/internal/simulation"
)

// broadPart is a co-expression network of the human collection's shape.
func broadPart(b *testing.B) (part Part, genes int) {
	world := simulation.New(20_000, 1)
	net, _ := world.Network(0, 55)
	walk, err := NewWalk(linalg.Serial, net, len(world.Genes), 0.5)
	golden.Must(b, err)
	return Part{walk, net.Positions(world.Genes), 1}, len(world.Genes)
}

func BenchmarkColumns(b *testing.B) {
	part, _ := broadPart(b)
	genes, from := part.Walk.blocks[0].genes, 0
	for b.Loop() {
		from = (from + 4099) % (len(genes) - simd.PanelCols)
		part.Walk.Columns(genes[from:from+simd.PanelCols], func([]int32, linalg.Matrix) {})
	}
}

func BenchmarkAdd(b *testing.B) {
	part, genes := broadPart(b)
	gram := NewGram(genes)
	for b.Loop() {
		golden.Must(b, gram.Add(linalg.Serial, part))
	}
}
