package node2vec

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/simd"
)

// A small graph has a leaf, triangles, and weights on both sides of every threshold.
type small [6][6]float64

var weighted = small{{0, 4, 1, 0.5, 2}, {4, 0, 3, 0.2}, {1, 3, 0, 0, 0.7}, {0.5, 0.2, 0, 0, 5}, {2, 0, 0.7, 5, 0, 1}, {4: 1}}

func (a small) graph() *network.Graph {
	net := &network.Network{Genes: make([]string, len(a))}
	for i, row := range a {
		for j := i + 1; j < len(a); j++ {
			if row[j] > 0 {
				net.Edges = append(net.Edges, network.Edge{From: int32(i), To: int32(j), Weight: float32(row[j])})
			}
		}
	}
	return net.Graph()
}

// chances are those of the step after u and v, as the two papers define them.
func (a small) chances(b Bias, u, v int) []float64 {
	threshold := func(gene int) float64 {
		var weights []float64
		for _, w := range a[gene] {
			if w > 0 {
				weights = append(weights, w)
			}
		}
		mean, deviation := stat.PopMeanStdDev(weights, nil)
		if len(weights) == 1 {
			return mean
		}
		return mean + b.Gamma*deviation
	}
	chances := slices.Clone(a[v][:])
	for x := range chances {
		switch t := a[u][x] / threshold(x); {
		case x == u:
			chances[x] /= b.P
		case !b.Plus && a[u][x] == 0:
			chances[x] /= b.Q
		case !b.Plus || a[u][x] > 0 && a[u][x] >= threshold(x):
		case a[v][x] < threshold(v):
			chances[x] *= min(1, 1/b.Q)
		default:
			chances[x] *= 1/b.Q + (1-1/b.Q)*t
		}
	}
	floats.Scale(1/floats.Sum(chances), chances)
	return chances
}

func TestWalksFollowTheBias(t *testing.T) {
	for _, b := range []Bias{{1, 1, true, 0}, {0.1, 1, false, 0}, {4, 0.25, false, 0}, {0.5, 3, true, 0}, {50, 0.2, true, 0}, {1, 0.3, true, 0.8}, {1, 30, true, -0.5}, {1, 4, true, -3}, {2, 0.25, true, -3}} {
		walks, err := Walk(linalg.Serial, weighted.graph(), b, 20, 2000, 1)
		golden.Must(t, err)
		var counts [len(weighted)]small
		for i, gene := range walks.Steps {
			if i%walks.Length > 1 {
				counts[walks.Steps[i-2]][walks.Steps[i-1]][gene]++
			}
		}
		for u := range counts {
			for v, seen := range counts[u] {
				for x, chance := range weighted.chances(b, u, v) {
					if want := floats.Sum(seen[:]) * chance; weighted[u][v] > 0 && !(math.Abs(seen[x]-want) <= 5*math.Sqrt(want)) {
						t.Errorf("%+v: after %d and %d came %d %g times, want %g", b, u, v, x, seen[x], want)
					}
				}
			}
		}
	}
}

// At skip-gram's optimum, two vectors' product is their genes' pointwise mutual
// information less the logarithm of the number of negative samples (Levy and Goldberg 2014).
func TestTrainingInBlocksReachesSkipGramsOptimum(t *testing.T) {
	const genes = 4 * minPart
	rng, walks := rand.New(rand.NewPCG(1, 1)), Walks{Genes: genes, Length: 2}
	for range 200 * genes { // four in five pairs are both even or both odd
		first := rng.Int32N(genes)
		walks.Steps = append(walks.Steps, first, 2*rng.Int32N(genes/2)+(first+rng.Int32N(5)/4)%2)
	}
	for _, negatives := range []int{2, 7} {
		v, err := newVocabulary(linalg.Serial, walks, 0, 1)
		golden.Must(t, err)
		model := SkipGram{Dim: 4, Window: 1, Negatives: negatives, Epochs: 3, Rate: 0.05}.newTrainer(v)
		golden.Must(t, model.run(linalg.Serial, walks, func(float64) {}))
		for apart, lift := range []float64{1.6, 0.4} {
			pairs, dots := simd.Pairs{X: model.inputs, Y: model.outputs, Width: model.width}, make([]float32, genes)
			for gene := range genes {
				pairs.Xs, pairs.Ys = append(pairs.Xs, v.rowOf[gene]), append(pairs.Ys, v.rowOf[(gene+100+apart)%genes])
			}
			pairs.Dots(dots)
			var mean float64
			for _, dot := range dots {
				mean += float64(dot) / genes
			}
			if want := math.Log(lift / float64(negatives)); !(math.Abs(mean-want) < 0.1) {
				t.Errorf("%d negatives: the mean product is %.3f, want %.3f", negatives, mean, want)
			}
		}
	}
}

func TestAHubDoesNotMakeTrainingOvershoot(t *testing.T) {
	star := &network.Network{Genes: make([]string, 3000)}
	for leaf := range int32(len(star.Genes) - 1) {
		star.Edges = append(star.Edges, network.Edge{To: leaf + 1, Weight: 1})
	}
	walks, err := Walk(linalg.Serial, star.Graph(), Bias{P: 1, Q: 1}, 2, 40, 1)
	golden.Must(t, err)
	for _, subsample := range []float64{0.001, 0} {
		vectors, err := SkipGram{Dim: 16, Window: 10, Negatives: 5, Epochs: 1, Rate: 0.025, Subsample: subsample}.Train(linalg.Serial, walks, func(float64) {})
		golden.Must(t, err)
		if largest := max(slices.Max(vectors.Data), -slices.Min(vectors.Data)); largest > 10 {
			t.Errorf("with subsample %g, a vector has the value %g", subsample, largest)
		}
	}
}
