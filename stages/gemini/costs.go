package gemini

import (
	"github.com/pollux/pollux/stages/internal/diffusion"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/networks"
	"github.com/pollux/pollux/workflow"
)

// A cost is a time, in operations of one core's matrix product. It is whole, so that every machine cuts the same shards.
type cost int64

func (c cost) seconds() float64 { return float64(c) / float64(second) }

const second cost = 200e9

// prices are the costs on one core, or on a GPU.
type prices struct{ gpu bool }

func pricesFor(job *workflow.Job) prices { return prices{job.OnGPU()} }

func cube(genes int) cost {
	n := cost(min(genes, 100_000)) // past any memory, and short of overflow
	return n * n * n
}

// walk is the cost of all of a network's R. A dense network is inverted, and on a GPU any is.
func (p prices) walk(e networks.Entry) cost {
	genes, edges := cost(e.Genes), cost(e.Edges)
	if p.gpu {
		return cube(e.Genes)/450 + 150_000*genes + 10_000*edges
	}
	return min(100*genes*edges, 3*cube(e.Genes)) + 600*genes*genes + 10_000*edges
}

// gram is the cost of adding a member on so many of the n genes.
func (p prices) gram(genes, n int) cost {
	if p.gpu {
		return cube(genes)/1500 + 10_000*cost(n)
	}
	return cube(genes)*5/9 + 10_000*cost(n)
}

func (p prices) mixture(c networks.Collection, m mixture) cost {
	first, second := c.Networks[m.First], c.Networks[m.Second]
	if m.Second == m.First {
		return p.walk(first) + p.gram(first.Genes, c.Size)
	}
	// They are taken to overlap as random sets would.
	return p.walk(first) + p.walk(second) + p.gram(first.Genes+second.Genes*(c.Size-first.Genes)/c.Size, c.Size)
}

// shard is the cost at which storing and adding a shard takes a few percent of its time.
// At 20,000 genes that is two minutes of a core, which a kill may lose, or 40 seconds of a GPU.
func (p prices) shard(n int) cost {
	perEntry := cost(60_000)
	if p.gpu {
		perEntry = 20_000
	}
	return max(perEntry*cost(n)*cost(n), second)
}

// walkBytes is the host's memory for a network's walk.
func (p prices) walkBytes(e networks.Entry) int64 {
	if p.gpu {
		return diffusion.SparseWalkBytes(e.Genes, e.Edges)
	}
	return diffusion.WalkBytes(e.Genes, e.Edges)
}

// sumOnGPUBytes is the memory of a sum over n genes, with so many walks of up to so many genes.
func sumOnGPUBytes(n, walks, genes int) int64 {
	return diffusion.GramBytes(n) + diffusion.WideAddBytes(n) + int64(walks)*diffusion.WideWalkBytes(genes) + linalg.WideInvertBytes(genes)
}
