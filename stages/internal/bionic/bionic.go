// Package bionic is BIONIC (Forster et al. 2022): a graph attention encoder for each
// network, whose outputs join in one embedding F that is trained so that FFᵀ is near every network.
package bionic

import (
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/nn"
	"github.com/pollux/pollux/stages/internal/random"
	"github.com/pollux/pollux/stages/internal/simd"
)

// Settings are the hyperparameters.
type Settings struct {
	Dim, Heads, HeadSize, Neighbours, Batch int
	Rate                                    float64
	Seed                                    int
}

func (s Settings) width() int { return s.Heads * s.HeadSize }

// A Network has weights of at most 1. Positions says where each of its genes stands among all.
type Network struct {
	*network.Graph
	Positions []int32
}

// A Model has an encoder for each network.
type Model struct {
	settings Settings
	cpu      *linalg.CPU
	genes    int
	encoders []*encoder
	// logits are of the networks' shares.
	logits *nn.Parameter
	final  *nn.Dense
	adam   *nn.Adam

	// These are of the current batch. portions is 1 over the number of encoders that speak for each gene.
	shares, portions []float32
	// joined has a row for each gene, and F a row in features and a column in units. Gradients take their places.
	joined, features, units linalg.Matrix
}

// New returns an untrained model of some networks, which have so many genes between them.
func New(cpu *linalg.CPU, genes int, networks []Network, s Settings) *Model {
	m := &Model{settings: s, cpu: cpu, genes: genes, logits: row(len(networks)), shares: make([]float32, len(networks))}
	m.final = nn.NewDense(cpu, random.Stream(s.Seed, "bionic final layer", 0), nn.Shape{Inputs: s.width(), Units: s.Dim, Bias: true, Shards: nn.MaxShards},
		kaiming(s.width()), 1/math.Sqrt(float64(s.width())))
	parameters := []*nn.Parameter{m.logits, m.final.Weights}
	for k, net := range networks {
		m.encoders = append(m.encoders, newEncoder(random.Stream(s.Seed, "bionic encoder", k), cpu, net, genes, s))
		parameters = append(parameters, m.encoders[k].parameters()...)
	}
	m.adam = nn.NewAdam(s.Rate, parameters...)
	return m
}

func kaiming(inputs int) float64 { return math.Sqrt(6 / (1 + nn.Slope*nn.Slope) / float64(inputs)) }

func row(cols int) *nn.Parameter { return &nn.Parameter{Matrix: linalg.New(1, cols)} }

// State returns all that training changes.
func (m *Model) State() nn.State { return m.adam.State() }

// Pass is an epoch of training.
func (m *Model) Pass() nn.Pass {
	steps := (m.genes + m.settings.Batch - 1) / m.settings.Batch
	return nn.Pass{Steps: steps, Run: func(epoch int) iter.Seq[float64] {
		return func(yield func(float64) bool) {
			rng := random.Stream(m.settings.Seed, "bionic batches", epoch)
			for k, e := range m.encoders {
				e.rng = random.Stream(m.settings.Seed, fmt.Sprint("bionic neighbours ", k), epoch)
			}
			// The batches are of one size, since a last one of a few genes would take as long a step on almost no edges.
			order := rng.Perm(m.genes)
			for step := range steps {
				if !yield(m.step(rng, order[step*m.genes/steps:(step+1)*m.genes/steps])) {
					return
				}
			}
		}
	}}
}

// deal tells each encoder which of the batch's genes it has, and for which of those it speaks.
// With an rng it drops each with chance ½, unless that would leave the gene with none.
func (m *Model) deal(rng *rand.Rand, batch []int) {
	for _, e := range m.encoders {
		e.members, e.spoken = e.members[:0], e.spoken[:0]
	}
	m.portions = m.portions[:0]
	var holders, kept []*encoder
	for place, gene := range batch {
		holders, kept = holders[:0], kept[:0]
		for _, e := range m.encoders {
			if own := e.own[gene]; own >= 0 {
				e.members, holders = append(e.members, member{int32(place), own}), append(holders, e)
				if rng == nil || rng.IntN(2) == 0 {
					kept = append(kept, e)
				}
			}
		}
		if len(kept) == 0 {
			kept = append(kept, holders...)
		}
		for _, e := range kept {
			e.spoken = append(e.spoken, e.members[len(e.members)-1])
		}
		m.portions = append(m.portions, 1/float32(len(kept)))
	}
}

// forward returns F for the genes that were dealt, on so many sampled neighbours a hop.
func (m *Model) forward(neighbours int) linalg.Matrix {
	size := len(m.portions)
	softmax(m.shares, m.logits.Row(0))
	m.joined, m.features, m.units = m.joined.Reshape(size, m.settings.width()), m.features.Reshape(size, m.settings.Dim), m.units.Reshape(m.settings.Dim, size)
	clear(m.joined.Data)
	m.cpu.Each(len(m.encoders), func(k int) { m.encoders[k].forward(neighbours) })
	for k, e := range m.encoders {
		m.cpu.Blocks(len(e.spoken), blockRows, func(from, to int) {
			for i := from; i < to; i++ {
				place := e.spoken[i].place
				simd.Axpy(m.joined.Row(int(place)), e.out.Row(i), m.shares[k]*m.portions[place])
			}
		})
	}
	m.cpu.Copy(m.final.Input(size), m.joined.T())
	m.final.Forward(m.units)
	m.cpu.Copy(m.features, m.units.T())
	return m.features
}

func softmax(shares, logits []float32) {
	var total float32
	largest := slices.Max(logits)
	for k, logit := range logits {
		shares[k] = float32(math.Exp(float64(logit - largest)))
		total += shares[k]
	}
	for k := range shares {
		shares[k] /= total
	}
}

func (m *Model) step(rng *rand.Rand, batch []int) (loss float64) {
	m.adam.Begin()
	m.deal(rng, batch)
	loss = m.score(m.forward(m.settings.Neighbours))
	m.cpu.Copy(m.units, m.features.T())
	m.cpu.Copy(m.joined, m.final.Backward(m.adam, true, m.units).T())
	byShare := linalg.New(1, len(m.encoders))
	m.cpu.Each(len(m.encoders), func(k int) {
		e := m.encoders[k]
		for i, gene := range e.spoken {
			out, gradient, portion := e.out.Row(i), m.joined.Row(int(gene.place)), m.portions[gene.place]
			byShare.Data[k] += portion * linalg.Dot(out, gradient)
			clear(out)
			simd.Axpy(out, gradient, m.shares[k]*portion)
		}
		e.backward(m.adam)
	})
	mean := linalg.Dot(m.shares, byShare.Data)
	for k, share := range m.shares {
		byShare.Data[k] = share * (byShare.Data[k] - mean)
	}
	m.adam.Update(m.logits, 0, byShare)
	return loss
}

// Embed returns F for every gene, from all its networks and neighbours.
func (m *Model) Embed() linalg.Matrix {
	all := make([]int, m.genes)
	for gene := range all {
		all[gene] = gene
	}
	m.deal(nil, all)
	return m.forward(m.genes)
}
