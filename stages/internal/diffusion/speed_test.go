package diffusion

import (
	"testing"

	"github.com/pollux/pollux/stages/internal/cuda"
	"github.com/pollux/pollux/stages/internal/cuda/cudatest"
	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/simulation"
)

// broad is a co-expression network of the human collection's shape.
func broad() (net *network.Network, genes []string) {
	world := simulation.New(20_000, 1)
	net, _ = world.Network(0, 55)
	return net, world.Genes
}

func BenchmarkPool(b *testing.B) { onEach(b, benchmarkPool) }

func BenchmarkAdd(b *testing.B) { onEach(b, benchmarkAdd) }

func onEach(b *testing.B, benchmark func(*testing.B, linalg.Device)) {
	b.Run("cpu", func(b *testing.B) { benchmark(b, linalg.Core) })
	b.Run("cuda", func(b *testing.B) { cudatest.OnGPU(b, func(gpu *cuda.GPU) { benchmark(b, gpu) }) })
}

func benchmarkPool(b *testing.B, dev linalg.Device) {
	net, genes := broad()
	for b.Loop() {
		walk := part(b, dev, net, genes, 0.5, 1).Walk
		_, err := walk.Pool()
		golden.Must(b, err)
		walk.Free()
	}
}

func benchmarkAdd(b *testing.B, dev linalg.Device) {
	net, genes := broad()
	p, total := part(b, dev, net, genes, 0.5, 1), NewSum(dev, len(genes))
	for b.Loop() {
		golden.Must(b, total.Add(p))
	}
}
