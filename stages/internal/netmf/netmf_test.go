package netmf

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
)

// islands is a weighted graph whose last two genes are a component of their own.
func islands(n int32) *network.Graph {
	rng, net := rand.New(rand.NewPCG(1, 2)), &network.Network{}
	for i := range n {
		net.Genes = append(net.Genes, fmt.Sprintf("g%03d", i))
		for j := i + 1; j < n; j++ {
			if j == i+1 && j != n-2 || j < n-2 && rng.IntN(int(5+i)) == 0 {
				net.Edges = append(net.Edges, network.Edge{From: i, To: j, Weight: 0.1 + rng.Float32()})
			}
		}
	}
	return net.Graph()
}

// byDefinition is M in float64, by dense powers.
func byDefinition(g *network.Graph, window int, negatives float64) *mat.Dense {
	n, degrees, volume := len(g.Genes), g.Degrees(), 0.0
	walk, sum := mat.NewDense(n, n, nil), mat.NewDense(n, n, nil)
	for i := range n {
		neighbours, weights := g.Row(int32(i))
		for k, j := range neighbours {
			walk.Set(i, int(j), float64(weights[k])/degrees[i])
			volume += float64(weights[k])
		}
	}
	for r := range window {
		var power mat.Dense
		power.Pow(walk, r+1)
		sum.Add(sum, &power)
	}
	sum.Apply(func(_, j int, v float64) float64 {
		return math.Log(max(1, volume/negatives/float64(window)*v/degrees[j]))
	}, sum)
	return sum
}

func TestEveryFormOfTheExactMatrixMeetsTheDefinition(t *testing.T) {
	g := islands(denseWidth + 20)
	degrees := g.Degrees()
	step := func(from, _ int32, weight float32) float64 { return float64(weight) / degrees[from] }
	for _, window := range []int{1, 2, 10} {
		want, m := byDefinition(g, window, 2), NewExact(g, window, 2)
		for _, m.walk = range []walk{newSparse(g, step), newDense(g, step)} {
			whole, _ := m.Whole(linalg.Serial)
			triangle, _ := m.Triangle(linalg.Serial)
			for i := range whole.Rows {
				for form, row := range [][]float32{whole.Row(i), triangle.Row(i)} {
					for j, got := range row {
						if !(math.Abs(float64(got)-want.At(i, j)) < 1e-5) {
							t.Fatalf("window %d, %T: form %d has %g at (%d, %d), want %g", window, m.walk, form, got, i, j, want.At(i, j))
						}
					}
				}
			}
		}
	}
}

func TestTheApproximationMeetsItsDefinition(t *testing.T) {
	const n, rank, window = 150, 20, 10
	g, volume := islands(n), 0.0
	normalised, degrees := mat.NewSymDense(n, nil), g.Degrees()
	for i := range n {
		neighbours, weights := g.Row(int32(i))
		for k, j := range neighbours {
			normalised.SetSym(i, int(j), float64(weights[k])/math.Sqrt(degrees[i]*degrees[j]))
		}
		volume += degrees[i]
	}
	values, vectors, err := linalg.DenseEigen(normalised)
	golden.Must(t, err)
	got, err := Approximate(linalg.Serial, g, window, 2, rank)
	golden.Must(t, err)
	for i := range n {
		for j, v := range got.Row(i) {
			var sum float64
			for k, value := range values[:rank] {
				for r := range window {
					sum += math.Pow(value, float64(r+1)) / window * vectors.At(i, k) * vectors.At(j, k)
				}
			}
			if want := math.Log(max(1, volume/2*sum/math.Sqrt(degrees[i]*degrees[j]))); !(math.Abs(float64(v)-want) < 2e-3) {
				t.Fatalf("(%d, %d) is %g, want %g", i, j, v, want)
			}
		}
	}
}

// With a window of 1, many of the largest singular values are negative eigenvalues.
func TestTheEmbeddingIsTheTruncatedSVD(t *testing.T) {
	const n, d = 150, 12
	g := islands(n)
	for _, window := range []int{1, 10} {
		var svd mat.SVD
		var u mat.Dense
		svd.Factorize(byDefinition(g, window, 1), mat.SVDThinU)
		svd.UTo(&u)
		m, _ := NewExact(g, window, 1).Triangle(linalg.Serial)
		got, _, err := Embed(linalg.Serial, m, d)
		golden.Must(t, err)
		products := linalg.New(n, n)
		linalg.Mul(products, got, got.T())
		for i := range n {
			for j, v := range products.Row(i) {
				var want float64
				for k, value := range svd.Values(nil)[:d] {
					want += value * u.At(i, k) * u.At(j, k)
				}
				if !(math.Abs(float64(v)-want) < 5e-3) {
					t.Fatalf("window %d: genes %d and %d have the product %g, want %g", window, i, j, v, want)
				}
			}
		}
	}
}
