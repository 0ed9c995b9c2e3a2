// Package node2vec embeds a graph by skip-gram on biased random walks (Grover and
// Leskovec 2016), with the bias of node2vec+ (Liu et al. 2023) for weighted edges.
package node2vec

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/random"
)

// A Bias steers a walk by where it came from.
type Bias struct {
	// P divides the chance of going back, and Q that of going further away.
	P, Q float64
	// Plus counts an edge as loose if it weighs less than its gene's mean plus Gamma standard deviations.
	Plus  bool
	Gamma float64
}

// Walks are sentences of genes, all of one Length, end to end.
type Walks struct {
	Genes, Length int
	Steps         []int32
}

// A walker draws steps by rejection, so it needs no table for each pair of arcs.
type walker struct {
	*network.Graph
	Bias
	degrees    []float64
	thresholds []float32 // θ; at zero every edge is tight, as in plain node2vec
	aliases    []alias   // one for each arc
}

// An alias is a slot of Walker's method: it keeps its own arc with some chance, and else yields another.
type alias struct {
	keep  float32
	other int32
}

// Walk starts so many walks from each gene: one from each in a random order, then the next.
func Walk(loop linalg.Loop, g *network.Graph, bias Bias, each, length, seed int) (Walks, error) {
	w, err := newWalker(loop, g, bias)
	if err != nil {
		return Walks{}, err
	}
	n := len(g.Genes)
	walks := Walks{n, length, make([]int32, n*each*length)}
	for pass := range each {
		for i, gene := range random.Stream(seed, "node2vec starts", pass).Perm(n) {
			walks.Steps[(pass*n+i)*length] = int32(gene)
		}
	}
	return walks, linalg.Blocks(loop, n*each, 64, func(from, to int) {
		rng := random.Stream(seed, "node2vec walks", from)
		for walk := range slices.Chunk(walks.Steps[from*length:to*length], length) {
			w.fill(rng, walk)
		}
	})
}

func newWalker(loop linalg.Loop, g *network.Graph, bias Bias) (*walker, error) {
	w := &walker{g, bias, g.Degrees(), make([]float32, len(g.Genes)), make([]alias, len(g.Neighbours))}
	return w, linalg.Blocks(loop, len(g.Genes), 256, func(from, to int) {
		var shares []float64
		for gene := from; gene < to; gene++ {
			_, weights := g.Row(int32(gene))
			shares = shares[:0]
			for _, weight := range weights {
				shares = append(shares, float64(weight))
			}
			if bias.Plus {
				mean, variance := stat.PopMeanVariance(shares, nil)
				w.thresholds[gene] = float32(max(0, mean+bias.Gamma*math.Sqrt(max(variance, 0))))
			}
			w.fillAliases(g.Starts[gene], shares, w.degrees[gene]/float64(len(shares)))
		}
	})
}

// fillAliases tops each light slot up to the mean from a heavy one. It uses the shares up.
func (w *walker) fillAliases(first int32, shares []float64, mean float64) {
	var light, heavy []int32
	for k := range int32(len(shares)) {
		w.aliases[first+k] = alias{1, first + k}
		if shares[k] < mean {
			light = append(light, k)
		} else {
			heavy = append(heavy, k)
		}
	}
	for ; len(light) > 0 && len(heavy) > 0; light = light[1:] {
		small, large := light[0], heavy[0]
		w.aliases[first+small] = alias{float32(shares[small] / mean), first + large}
		shares[large] -= mean - shares[small]
		if shares[large] < mean {
			light, heavy = append(light, large), heavy[1:]
		}
	}
}

// byWeight draws one of a gene's arcs.
func (w *walker) byWeight(rng *rand.Rand, gene int32) int32 {
	bits := rng.Uint64()
	arc := w.Starts[gene] + int32(bits>>32*uint64(w.Starts[gene+1]-w.Starts[gene])>>32)
	if a := w.aliases[arc]; float32(bits&(1<<24-1))/(1<<24) >= a.keep {
		return a.other
	}
	return arc
}

// fill continues a walk from its first gene.
func (w *walker) fill(rng *rand.Rand, walk []int32) {
	var weight float32 // of the last step
	for i := 1; i < len(walk); i++ {
		if i == 1 || w.P == 1 && w.Q == 1 {
			arc := w.byWeight(rng, walk[i-1])
			walk[i], weight = w.Neighbours[arc], w.Weights[arc]
		} else {
			walk[i], weight = w.step(rng, walk[i-2], walk[i-1], weight)
		}
	}
}

// factor is β, the bias of an arc out of at, for a walk that came from last.
func (w *walker) factor(last, at, arc int32) float64 {
	next, closeness := w.Neighbours[arc], 0.0
	if next == last {
		return 1 / w.P
	} else if w.Q == 1 {
		return 1
	}
	neighbours, weights := w.Row(last)
	if k, joined := slices.BinarySearch(neighbours, next); joined {
		closeness = float64(weights[k]) / float64(w.thresholds[next])
	}
	switch {
	case closeness >= 1:
		return 1
	case w.Weights[arc] < w.thresholds[at]:
		return min(1, 1/w.Q)
	}
	return 1/w.Q + (1-1/w.Q)*closeness
}

// step draws the gene after at, and the weight of the edge to it. back is that of the edge to last.
func (w *walker) step(rng *rand.Rand, last, at int32, back float32) (int32, float32) {
	// Only the way back can pass the bound. Its excess is drawn apart, so a small p costs no rejections.
	bound := max(1, 1/w.Q)
	excess := float64(back) * max(0, 1/w.P-bound)
	first, end := w.Starts[at], w.Starts[at+1]
	for range end - first {
		if excess > 0 && rng.Float64()*(excess+bound*w.degrees[at]) < excess {
			return last, back
		}
		if arc := w.byWeight(rng, at); rng.Float64()*bound < w.factor(last, at, arc) {
			return w.Neighbours[arc], w.Weights[arc]
		}
	}
	// By now it is as cheap to weigh every arc.
	chosen, total := first, 0.0
	for arc := first; arc < end; arc++ {
		mass := float64(w.Weights[arc]) * w.factor(last, at, arc)
		total += mass
		if rng.Float64()*total < mass {
			chosen = arc
		}
	}
	return w.Neighbours[chosen], w.Weights[chosen]
}
