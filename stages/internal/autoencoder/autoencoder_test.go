package autoencoder

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/nn"
	"github.com/pollux/pollux/stages/internal/nn/nntest"
)

// A tested model has a rate of 0, and no weight of just 0 or 1.
type tested struct {
	*Model
	// columns counts each parameter's weights in a row.
	columns map[*nn.Parameter]int
}

func newTested(rng *rand.Rand, n int) tested {
	net := &network.Network{Genes: make([]string, n)}
	for i := range int32(n) {
		for j := i + 1; j < int32(n); j++ {
			if rng.IntN(4) == 0 {
				net.Edges = append(net.Edges, network.Edge{From: i, To: j, Weight: rng.Float32()})
			}
		}
	}
	profiles := linalg.Random(rng, n, n, 1)
	for i, v := range profiles.Data {
		profiles.Data[i] = max(0, v)
	}
	s := Settings{Hidden: 9, Dim: 7, Batch: 11}
	m := tested{Model: New(linalg.Core, net.Graph(), profiles, s)}
	m.columns = map[*nn.Parameter]int{m.input.Weights: s.Hidden, m.narrow.Weights: s.Hidden, m.widen.Weights: s.Dim, m.final.Weights: s.Hidden + 1}
	for _, norm := range m.norms {
		m.columns[norm.Scale], m.columns[norm.Shift] = norm.Scale.Cols, norm.Shift.Cols
		nntest.Shake(rng, norm.Scale, norm.Scale.Cols)
		nntest.Shake(rng, norm.Shift, norm.Shift.Cols)
		norm.Scale.Penalise(norm.Scale.Cols)
	}
	nntest.Shake(rng, m.final.Weights, s.Hidden+1)
	m.final.Weights.Penalise(s.Hidden)
	return m
}

// The rest of this file's arithmetic follows the definition, in float64, with a row for each sample.
type rows [][]float64

func (m tested) profilesOf(genes []int) (x rows) {
	for i, gene := range genes {
		x = append(x, nil)
		for _, v := range m.profiles.Row(gene) {
			x[i] = append(x[i], float64(v))
		}
	}
	return x
}

// through takes weights with a row for each unit, and perhaps a last column of biases.
func (x rows) through(weights linalg.Matrix, units int) (out rows) {
	for i, in := range x {
		out = append(out, make([]float64, units))
		for unit := range units {
			for j, v := range append(slices.Clip(in), 1)[:min(len(in)+1, weights.Cols)] {
				out[i][unit] += v * float64(weights.At(unit, j))
			}
		}
	}
	return out
}

func (x rows) normed(l *nn.Norm) rows {
	for unit := range x[0] {
		var column []float64
		for _, row := range x {
			column = append(column, row[unit])
		}
		mean, variance := stat.PopMeanVariance(column, nil)
		for _, row := range x {
			v := (row[unit]-mean)/math.Sqrt(variance+1e-5)*float64(l.Scale.Data[unit]) + float64(l.Shift.Data[unit])
			row[unit] = max(v, 0.1*v)
		}
	}
	return x
}

func (m tested) exactCodes(genes []int) rows {
	return m.profilesOf(genes).through(m.input.Weights.T(), m.settings.Hidden).normed(m.norms[0]).through(m.narrow.Weights.Matrix, m.settings.Dim).normed(m.norms[1])
}

// exactEntropies has one for each sample.
func (m tested) exactEntropies(codes rows, genes []int) []float64 {
	logits := codes.through(m.widen.Weights.Matrix, m.settings.Hidden).normed(m.norms[2]).through(m.final.Weights.Matrix, m.Genes())
	entropies := make([]float64, len(genes))
	for i, targets := range m.profilesOf(genes) {
		for j, x := range targets {
			p := 1 / (1 + math.Exp(-logits[i][j]))
			entropies[i] -= x*math.Log(p) + (1-x)*math.Log(1-p)
		}
	}
	return entropies
}

func (m tested) exactLoss(genes []int) float64 {
	z := m.exactCodes(genes)
	loss := floats.Sum(m.exactEntropies(z, genes))
	for i, gene := range genes {
		loss += floats.Norm(z[i], 2)
		neighbours, weights := m.graph.Row(int32(gene))
		for k, neighbour := range neighbours {
			if j := slices.Index(genes, int(neighbour)); j >= 0 {
				cosine := floats.Dot(z[i], z[j]) / floats.Norm(z[i], 2) / floats.Norm(z[j], 2)
				loss -= float64(weights[k]) * max(-100, math.Log(max(0, cosine)))
			}
		}
	}
	loss /= float64(len(genes))
	for _, weights := range []linalg.Matrix{
		m.input.Weights.Matrix, m.narrow.Weights.Matrix, m.widen.Weights.Matrix, m.final.Weights.ColRange(0, m.settings.Hidden),
		m.norms[0].Scale.Matrix, m.norms[1].Scale.Matrix, m.norms[2].Scale.Matrix,
	} {
		var squares float64
		for i := range weights.Rows {
			for _, w := range weights.Row(i) {
				squares += float64(w) * float64(w)
			}
		}
		loss += math.Sqrt(squares)
	}
	return loss
}

func TestLossAndGradient(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	m := newTested(rng, nn.ChunkRows+9)
	genes := rng.Perm(m.Genes())[:m.settings.Batch]
	if got, want := m.step(genes), m.exactLoss(genes); math.Abs(got-want) > 1e-5*want {
		t.Fatalf("the loss is %g, want %g", got, want)
	}
	for i, p := range slices.Concat(m.encoder(), m.decoder()) {
		nntest.CheckGradient(t, fmt.Sprint("parameter ", i), m.adam, p, m.columns[p], func() float64 { return m.exactLoss(genes) })
	}
}

func TestAlignmentLossAndGradient(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 0))
	both := [2]tested{newTested(rng, 20), newTested(rng, 31)}
	pairs := [][2]int32{{0, 4}, {0, 5}, {0, 30}, {3, 5}, {7, 1}, {19, 2}, {8, 8}}
	genes := [2][]int{{0, 0, 3, 7, 19}, {5, 30, 5, 1, 2}}
	orthologs := [2][]float64{{3, 3, 1, 1, 1}, {2, 1, 2, 1, 1}}
	exactLoss := func() (loss float64) {
		for side, m := range both {
			for i, entropy := range both[1-side].exactEntropies(m.exactCodes(genes[side]), genes[1-side]) {
				loss += entropy / orthologs[side][i] / 5
			}
		}
		return loss
	}
	a := Align([2]*Model{both[0].Model, both[1].Model}, pairs)
	if got, want := a.step([]int{1, 2, 3, 4, 5}), exactLoss(); math.Abs(got-want) > 1e-5*want {
		t.Fatalf("the loss is %g, want %g", got, want)
	}
	for side, m := range both {
		for i, p := range m.encoder() {
			nntest.CheckGradient(t, fmt.Sprintf("species %d's parameter %d", side, i), a.adam, p, m.columns[p], exactLoss)
		}
		if slices.ContainsFunc(m.decoder(), a.adam.Moves) {
			t.Error("the alignment moves a decoder")
		}
	}
}

// The size is that of a human network.
func BenchmarkStep(b *testing.B) {
	const n = 21557
	rng := rand.New(rand.NewPCG(1, 0))
	profiles := linalg.Random(rng, 1, n, 1)
	profiles.Rows, profiles.RowStep = n, 0
	m := New(linalg.Core, (&network.Network{Genes: make([]string, n)}).Graph(), profiles, Settings{Hidden: 1024, Dim: 128, Batch: 128, Rate: 0.001})
	genes := rng.Perm(128)
	m.step(genes)
	for b.Loop() {
		m.step(genes)
	}
}
