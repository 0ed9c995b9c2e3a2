// Package simulation makes up networks, gene sets and a ranking around planted modules of genes.
package simulation

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pollux/pollux/stages/internal/geneset"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/random"
)

// A World is genes dealt into modules, which form pathways in threes.
type World struct {
	Genes   []string
	modules [][]int
	seed    int
}

const modulesInPathway = 3

// New deals the genes into modules of about 10 to 50.
func New(genes, seed int) *World {
	w := &World{seed: seed}
	for i := range genes {
		w.Genes = append(w.Genes, fmt.Sprintf("SIM%0*d", len(fmt.Sprint(genes)), i+1))
	}
	rng := random.Stream(seed, "modules", 0)
	for rest := rng.Perm(genes); len(rest) > 0; {
		size := 10 + rng.IntN(41)
		if len(rest) < size+10 {
			size = len(rest)
		}
		w.modules, rest = append(w.modules, rest[:size]), rest[size:]
	}
	return w
}

// Network returns network i and its kind. Every third is a broad, noisy
// co-expression network on 85% of the genes; the others are cleaner interaction
// screens of a few modules, 7% of the genes on average. degree is about their mean degree.
func (w *World) Network(i int, degree float64) (net *network.Network, kind string) {
	rng := random.Stream(w.seed, "network", i)
	kind, coverage, signal, degree := design(rng, i, degree)
	var genes, moduleOf []int
	for _, m := range rng.Perm(len(w.modules)) {
		if float64(len(genes)) < coverage*float64(len(w.Genes)) {
			genes, moduleOf = append(genes, w.modules[m]...), append(moduleOf, slices.Repeat([]int{m}, len(w.modules[m]))...)
		}
	}
	var b network.Builder
	for range int(math.Ceil(degree * float64(len(genes)) / 2)) {
		at, partners, weight := rng.IntN(len(genes)), genes, 0.1+0.6*rng.Float64()
		if rng.Float64() < signal {
			partners, weight = w.modules[moduleOf[at]], weight+0.3
		}
		if other := partners[rng.IntN(len(partners))]; other != genes[at] {
			b.Add(w.Genes[genes[at]], w.Genes[other], float32(math.Round(weight*1000)/1000))
		}
	}
	return b.Build(), kind
}

func design(rng *rand.Rand, i int, degree float64) (kind string, coverage, signal, ownDegree float64) {
	degree *= 1.3
	if i%3 > 0 {
		return "interaction", min(1, 0.05*math.Exp(0.8*rng.NormFloat64())), 0.4, degree * 0.7
	}
	return "coexpression", 0.85, 0.12, degree
}

// Size returns about how many genes and edges Network would have.
func (w *World) Size(i int, degree float64) (genes, edges int) {
	_, coverage, _, degree := design(random.Stream(w.seed, "network", i), i, degree)
	genes = min(len(w.Genes), int(coverage*float64(len(w.Genes)))+15)
	return genes, min(genes*genes/2, int(degree*float64(genes)/2))
}

// Sets has a set for each module and for each pathway, with a tenth of the members left out, as yet undiscovered.
func (w *World) Sets() []geneset.Set {
	rng := random.Stream(w.seed, "sets", 0)
	var sets []geneset.Set
	add := func(kind string, number int, members []int) {
		set := geneset.Set{Name: fmt.Sprint(kind, number), Description: "simulated " + kind}
		for _, gene := range slices.Sorted(slices.Values(members)) {
			if rng.Float64() >= 0.1 {
				set.Genes = append(set.Genes, w.Genes[gene])
			}
		}
		sets = append(sets, set)
	}
	for m, members := range w.modules {
		add("module", m+1, members)
	}
	for m := 0; m+modulesInPathway <= len(w.modules); m += modulesInPathway {
		add("pathway", m/modulesInPathway+1, slices.Concat(w.modules[m:m+modulesInPathway]...))
	}
	return sets
}

// Ranking has a standard normal score for each gene, raised by 2 in the first module and lowered by 2 in the second.
func (w *World) Ranking() []float64 {
	rng, scores := random.Stream(w.seed, "ranking", 0), make([]float64, len(w.Genes))
	for i := range scores {
		scores[i] = rng.NormFloat64()
	}
	for m, members := range w.modules[:min(2, len(w.modules))] {
		for _, gene := range members {
			scores[gene] += float64(2 - 4*m)
		}
	}
	return scores
}
