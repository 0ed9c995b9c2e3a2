package andes

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/random"
)

func randomSide(rng *rand.Rand, pool Pool, sets, least, most int) Side {
	side := Side{Background: pool}
	for range sets {
		side.Sets = append(side.Sets, Union(sample(rng, pool, least+rng.IntN(most-least+1))))
	}
	return side
}

const clusters = 50

// clumpy has its genes in clusters, of which the first few are tight, as in a real embedding.
func clumpy(rng *rand.Rand, n int) *Embedding {
	vectors, centres := linalg.Random(rng, n, 48, 1), linalg.Random(rng, clusters, 48, 1)
	for i := range n {
		for j, v := range centres.Row(i % clusters) {
			vectors.Row(i)[j] += v * 12 / float32(2+i%clusters)
		}
	}
	e, _ := NewEmbedding(vectors, "cosine")
	return e
}

func block(space Space, a, b []int32) linalg.Matrix {
	m := linalg.New(len(a), len(b))
	space.Rows(a)(m, 0, b)
	return m
}

// topMatch is the best-match score by its definition.
func topMatch(m linalg.Matrix, percent float64) (sum float64) {
	for _, view := range []linalg.Matrix{m, m.T()} {
		for i := range view.Rows {
			row := make([]float64, view.Cols)
			for j := range row {
				row[j] = float64(view.At(i, j))
			}
			slices.Sort(row)
			sum += stat.Mean(row[len(row)-topCount(len(row), percent):], nil)
		}
	}
	return sum / float64(m.Rows+m.Cols)
}

func TestBestMatchAndItsNullFollowTheDefinition(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for _, c := range []Comparison{{}, {RemoveOverlap: true}, {TopPercent: 30}, {TopPercent: 100, RemoveOverlap: true}} {
		c.Space, c.Method, c.MinSize, c.Draws = clumpy(rng, 200), BestMatch, 1, 20
		c.A, c.B = randomSide(rng, Everything(150), 5, 1, 40), randomSide(rng, Everything(200)[20:], 7, 5, 70)
		for _, c.B = range []Side{c.B, c.A} {
			r, err := c.Run(linalg.Serial)
			golden.Must(t, err)
			scores, z := r.Scores, r.Z
			for i, a := range c.A.Sets {
				for j, b := range c.B.Sets {
					if c.RemoveOverlap {
						b = Without(b, a)
					}
					if len(b) == 0 {
						if scores.At(i, j) == scores.At(i, j) || z.At(i, j) == z.At(i, j) {
							t.Fatal("a pair with nothing left has a score")
						}
						continue
					}
					var null []float64
					for draw := range c.Draws {
						rng := random.Stream(0, "random pair", draw)
						x, y := sample(rng, c.A.Background, slices.Max(sizes(c.A.Sets))), sample(rng, c.B.Background, len(b))
						null = append(null, topMatch(block(c.Space, x[:len(a)], y), c.TopPercent))
					}
					want := topMatch(block(c.Space, a, b), c.TopPercent)
					mean, deviation := stat.PopMeanStdDev(null, nil)
					if !(math.Abs(float64(scores.At(i, j))-want) < 1e-6 && math.Abs(float64(z.At(i, j))-(want-mean)/deviation) < 2e-3) {
						t.Fatalf("%v%%, (%d, %d): %g and z %g, want %g and %g", c.TopPercent, i, j, scores.At(i, j), z.At(i, j), want, (want-mean)/deviation)
					}
				}
			}
		}
	}
}

func TestExplainGivesTheBestMatchOfEachGeneThatOneSetLacks(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	c := Comparison{Space: clumpy(rng, 100), A: randomSide(rng, Everything(100), 1, 30, 30), B: randomSide(rng, Everything(100), 1, 45, 45)}
	a, b := c.A.Sets[0], c.B.Sets[0]
	all, want := block(c.Space, a, b), map[[2]int32]bool{}
	for i, x := range a {
		for j, y := range b {
			forth := all.At(i, j) == slices.Max(all.Row(i)) && !slices.Contains(b, x)
			back := !slices.ContainsFunc(Everything(len(a)), func(k int32) bool { return all.At(int(k), j) > all.At(i, j) }) && !slices.Contains(a, y)
			if forth || back {
				want[[2]int32{x, y}] = true
			}
		}
	}
	pairs := c.Explain(0, 0, 99)
	if len(pairs) != len(want) || slices.ContainsFunc(pairs, func(p Pair) bool { return !want[[2]int32{p.A, p.B}] }) {
		t.Errorf("%v, want %v", pairs, want)
	}
	if top := c.Explain(0, 0, 3); !slices.Equal(top, pairs[:3]) || top[2].Similarity < pairs[len(pairs)-1].Similarity {
		t.Error(top)
	}
}

func TestSimilarities(t *testing.T) {
	for similarity, want := range map[string]float64{"cosine": 4 / math.Sqrt(14*5), "pearson": -1, "euclidean": 1 / (1 + math.Sqrt(11))} {
		e, kept := NewEmbedding(linalg.Matrix{Rows: 4, Cols: 3, RowStep: 3, ColStep: 1, Data: []float32{1, 2, 3, 0, 0, 0, 2, 1, 0, 7, 7, 7}}, similarity)
		if got := block(e, []int32{0}, []int32{0, 1}); math.Abs(float64(got.At(0, 0))-1)+math.Abs(float64(got.At(0, 1))-want) > 1e-6 || kept[1] != 2 || (len(kept) == 2) != (similarity == "pearson") {
			t.Errorf("%s: %v, want %g; kept %v", similarity, got.Row(0), want, kept)
		}
	}
}

func TestNetworkSimilaritiesFollowTheirDefinitions(t *testing.T) {
	const n = 90
	var b network.Builder
	rng := rand.New(rand.NewPCG(1, 0))
	for i := 1; i < n; i++ {
		b.Add(fmt.Sprint(i), "0", 1+rng.Float32()) // a hub, which stretches the spectrum
		b.Add(fmt.Sprint(i), fmt.Sprint(rng.IntN(i)), 2*rng.Float32())
	}
	net, adjacency, laplacian := b.Build(), mat.NewDense(n, n, nil), mat.NewDense(n, n, nil)
	net.EachArc(func(from, to int32, weight float32) {
		adjacency.Set(int(from), int(to), 0.1*float64(weight))
		laplacian.Set(int(from), int(to), 0.1*float64(weight))
		laplacian.Set(int(from), int(from), laplacian.At(int(from), int(from))-0.1*float64(weight))
	})
	var heat, exponential mat.Dense
	heat.Exp(laplacian)
	exponential.Exp(adjacency)
	for similarity, want := range map[string]func(i, j int) float64{
		"heat": heat.At, "exponential": exponential.At,
		"degree": func(i, j int) float64 {
			return 10 * (floats.Sum(adjacency.RawRowView(i)) + floats.Sum(adjacency.RawRowView(j)))
		},
		"jaccard": func(i, j int) float64 {
			var both, either float64
			for k := range n {
				x, y := math.Ceil(adjacency.At(i, k)), math.Ceil(adjacency.At(j, k))
				both, either = both+x*y, either+max(x, y)
			}
			return both / either
		},
	} {
		rows, cols := Everything(30), Everything(n)[10:]
		space, err := NewGraphSpace(linalg.Serial, net.Graph(), similarity, rows, cols)
		golden.Must(t, err)
		forth, back := block(space, rows, cols), block(space, cols, rows)
		for i, a := range rows {
			for j, b := range cols {
				if w := want(int(a), int(b)); !(math.Abs(float64(forth.At(i, j))-w) < 2e-6*max(1, w)) || forth.At(i, j) != back.At(j, i) {
					t.Fatalf("%s(%d, %d) is %g and %g, want %g", similarity, a, b, forth.At(i, j), back.At(j, i), w)
				}
			}
		}
	}
}

func TestRandomWalksAreTheScoresOfTheDrawnSets(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	const n, draws = 9000, 3
	e, pool, wanted := clumpy(rng, n), Everything(n)[:2000], []int{1, 4, 30}
	ranking := sample(rng, Everything(n), n-7) // several strips, and a ragged end
	walks, err := randomWalks(linalg.Serial, e, pool, ranking, wanted, draws, 1)
	golden.Must(t, err)
	for at, walk := range walks {
		set := sample(random.Stream(1, "random set", at/len(wanted)), pool, wanted[at%len(wanted)])
		curves, err := RankedCurves(linalg.Serial, e, [][]int32{set}, ranking)
		golden.Must(t, err)
		want := slices.MaxFunc(curves[0], func(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) })
		if math.Abs(float64(walk.score())/want-1) > 1e-4 {
			t.Errorf("walk %d scores %g, want %g", at, walk.score(), want)
		}
	}
}

func TestGSEAByHand(t *testing.T) {
	// The hits add 3/4 and 1/4, and each of the three misses takes 1/3.
	ranking, scores := []int32{4, 3, 2, 1, 0}, []float64{3, 2, 1, -1, -2}
	g := NewGSEA(6, ranking, scores, nil)
	if curve := g.Curve([]int32{2, 4, 5}); !floats.EqualApprox(curve, []float64{0.75, 5. / 12, 2. / 3, 1. / 3, 0}, 1e-12) || g.Score([]int32{2, 4}) != 0.75 || g.Score([]int32{0, 1}) != -1 {
		t.Error(curve)
	}
	if expanded := NewGSEA(6, ranking, scores, [][]int32{5: {5, 2, 4}}); expanded.Score([]int32{5}) != 0.75 {
		t.Error(expanded.Score([]int32{5}))
	}
}

func TestATableOfProductsChangesNoSimilarity(t *testing.T) {
	genes, others := []int32{7, 3, 90, 41, 8, 0, 55}, []int32{99, 3, 12}
	for _, similarity := range []string{"cosine", "euclidean"} {
		e, _ := NewEmbedding(linalg.Random(rand.New(rand.NewPCG(1, 1)), 100, 300, 1), similarity)
		direct, looked := linalg.New(5, len(others)), linalg.New(5, len(others))
		e.Rows(genes)(direct, 2, others)
		golden.Must(t, e.tabulate(linalg.Serial, 1e6))
		if e.Rows(genes)(looked, 2, others); e.products.Rows == 0 || !slices.Equal(direct.Data, looked.Data) {
			t.Errorf("%s: %v, but from the table %v", similarity, direct.Data, looked.Data)
		}
	}
}
