package bionic

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/nn/nntest"
)

// ring joins the genes from first up to end in a ring, with about so many chords each.
func ring(rng *rand.Rand, first, end, chords int) Network {
	n, net := end-first, Network{}
	plain := &network.Network{Genes: make([]string, n)}
	for i := range n {
		net.Positions = append(net.Positions, int32(first+i))
		for j := i + 1; j < n; j++ {
			if j == i+1 || rng.IntN(n) < chords {
				plain.Edges = append(plain.Edges, network.Edge{From: int32(i), To: int32(j), Weight: 0.1 + 0.9*rng.Float32()})
			}
		}
	}
	net.Graph = plain.Graph()
	return net
}

// small has a network with more genes in a batch than dimensions, one with fewer, and one with none. Its loops have several blocks.
func small(t *testing.T) (m *Model, batch []int) {
	usual := blockRows
	blockRows = 1
	t.Cleanup(func() { blockRows = usual })
	rng := rand.New(rand.NewPCG(1, 0))
	networks := []Network{ring(rng, 0, 20, 4), ring(rng, 12, 24, 2), ring(rng, 22, 24, 0)}
	m = New(linalg.Core, 24, networks, Settings{Dim: 6, Heads: 2, HeadSize: 5, Neighbours: 2, Batch: 12})
	nntest.Shake(rng, m.logits, 3)
	for _, e := range m.encoders {
		e.rng = rng
		nntest.Shake(rng, e.layer.bias, 10)
	}
	return m, []int{3, 21, 0, 1, 2, 13, 14, 5, 8, 15, 9, 10}
}

// The exact functions follow the definition, in float64.

func exactRow(m linalg.Matrix, i int) (row []float64) {
	row = make([]float64, m.Cols)
	for j, v := range m.Row(i) {
		row[j] = float64(v)
	}
	return row
}

func exactProduct(m linalg.Matrix, x []float64) (y []float64) {
	y = make([]float64, m.Rows)
	for i := range y {
		for j, v := range x {
			y[i] += float64(m.At(i, j)) * v
		}
	}
	return y
}

// A neighbourhood gives a gene's edges in a hop, with its loop.
type neighbourhood func(e *encoder, hop int, gene int32) map[int32]float32

func whole(e *encoder, _ int, gene int32) map[int32]float32 {
	edges := map[int32]float32{gene: 1}
	neighbours, weights := e.graph.Row(gene)
	for k, neighbour := range neighbours {
		edges[neighbour] = weights[k]
	}
	return edges
}

func sampled(e *encoder, hop int, gene int32) map[int32]float32 {
	h, i, edges := e.hops[hop], slices.Index(e.reached, gene), map[int32]float32{}
	for edge := h.starts[i]; edge < h.starts[i+1]; edge++ {
		edges[e.reached[h.sources[edge]]] = h.weights[edge]
	}
	return edges
}

// exactHidden is a gene's vector after the given hop, or for -1 before any.
func exactHidden(e *encoder, edges neighbourhood, hop int, gene int32) []float64 {
	if hop < 0 {
		h := exactRow(e.table.Matrix, int(gene))
		floats.Add(h, exactRow(e.tableBias.Matrix, 0))
		return h
	}
	l := e.layer
	own := exactProduct(l.weights[target].Matrix, exactHidden(e, edges, hop-1, gene))
	sums, totals := make([]float64, len(own)), make([]float64, len(own))
	forOwn, forMessage := exactRow(l.vectors[target].Matrix, 0), exactRow(l.vectors[source].Matrix, 0)
	for neighbour, weight := range edges(e, hop, gene) {
		message := exactProduct(l.weights[source].Matrix, exactHidden(e, edges, hop-1, neighbour))
		for unit, v := range message {
			from := unit / l.headSize * l.headSize
			to := from + l.headSize
			score := floats.Dot(forOwn[from:to], own[from:to]) + floats.Dot(forMessage[from:to], message[from:to])
			attention := float64(weight) * math.Exp(max(score, 0.1*score))
			sums[unit], totals[unit] = sums[unit]+attention*v, totals[unit]+attention
		}
	}
	floats.Div(sums, totals)
	floats.Add(sums, exactRow(l.bias.Matrix, 0))
	return sums
}

func exactFeatures(m *Model, edges neighbourhood, gene int, speaks func(*encoder) bool) []float64 {
	joined, logits, speakers := make([]float64, m.settings.width()), exactRow(m.logits.Matrix, 0), 0.0
	for k, e := range m.encoders {
		if speaks(e) {
			speakers++
			for hop := range 2 {
				floats.AddScaled(joined, math.Exp(logits[k]-floats.LogSumExp(logits)), exactHidden(e, edges, hop, e.own[gene]))
			}
		}
	}
	floats.Scale(1/speakers, joined)
	return exactProduct(m.final.Weights.Matrix, append(joined, 1))
}

func exactLoss(m *Model, batch []int) (loss float64) {
	var f [][]float64
	for _, gene := range batch {
		f = append(f, exactFeatures(m, sampled, gene, func(e *encoder) bool {
			return slices.ContainsFunc(e.spoken, func(s member) bool { return s.own == e.own[gene] })
		}))
	}
	for _, e := range m.encoders {
		for i, a := range batch {
			for j, b := range batch {
				if e.own[a] >= 0 && e.own[b] >= 0 {
					loss += math.Pow(floats.Dot(f[i], f[j])-float64(whole(e, 0, e.own[a])[e.own[b]]), 2)
				}
			}
		}
	}
	return loss / float64(len(batch)*len(batch))
}

func TestLossAndGradient(t *testing.T) {
	m, batch := small(t)
	loss := func() float64 { return exactLoss(m, batch) }
	if got, want := m.step(rand.New(rand.NewPCG(2, 0)), batch), loss(); math.Abs(got-want) > 1e-5*want {
		t.Fatalf("the loss is %g, want %g", got, want)
	}
	nntest.CheckGradient(t, "the shares", m.adam, m.logits, m.logits.Cols, loss)
	nntest.CheckGradient(t, "the final layer", m.adam, m.final.Weights, m.final.Inputs+1, loss)
	for k, e := range m.encoders[:2] {
		for i, p := range e.parameters() {
			nntest.CheckGradient(t, fmt.Sprintf("network %d's parameter %d", k, i), m.adam, p, p.Cols, loss)
		}
	}
}

func TestEmbedUsesEveryNetworkAndNeighbour(t *testing.T) {
	m, batch := small(t)
	m.step(rand.New(rand.NewPCG(2, 0)), batch)
	embedding := m.Embed()
	for gene := range m.genes {
		want := exactFeatures(m, whole, gene, func(e *encoder) bool { return e.own[gene] >= 0 })
		if got := exactRow(embedding, gene); !floats.EqualApprox(got, want, 1e-5) {
			t.Fatalf("gene %d has %g, want %g", gene, got, want)
		}
	}
}

func TestNeighboursAndNetworksAreDrawnEvenly(t *testing.T) {
	const draws, gene = 4000, 13
	m, _ := small(t)
	rng, e := rand.New(rand.NewPCG(2, 0)), m.encoders[0]
	all, seen, spoke := whole(e, 0, gene), map[int32]float64{}, 0.0
	for range draws {
		if m.deal(rng, []int{gene}); len(e.spoken) == 0 {
			continue
		}
		spoke++
		e.forward(2)
		edges := sampled(e, 1, gene)
		for neighbour, weight := range edges {
			if seen[neighbour]++; weight != all[neighbour] || len(edges) != 3 {
				t.Fatalf("drew %v from %v", edges, all)
			}
		}
	}
	// Of two networks, one is dropped only if the other is kept.
	if math.Abs(spoke/draws-0.75) > 0.03 || seen[gene] != spoke || len(all) < 5 {
		t.Errorf("the network spoke %g times, and drew %v", spoke, seen)
	}
	for neighbour := range all {
		if neighbour != gene && math.Abs(seen[neighbour]/spoke-2/float64(len(all)-1)) > 0.04 {
			t.Errorf("drew %v", seen)
		}
	}
}

// The sizes are those of the paper's three yeast networks.
func BenchmarkEpoch(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 0))
	networks := []Network{ring(rng, 0, 4529, 13), ring(rng, 3000, 4101, 25), ring(rng, 2558, 5232, 3)}
	pass := New(linalg.Core, 5232, networks, Settings{Dim: 512, Heads: 10, HeadSize: 64, Neighbours: 2, Batch: 2048, Rate: 0.0005}).Pass()
	for epoch := 0; b.Loop(); epoch++ {
		_ = slices.Collect(pass.Run(epoch))
	}
}
