package diffusion

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/pollux/pollux/stages/internal/cuda/cudatest"
	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/table"
)

func readNetwork(t *testing.T, path string, directed bool) *network.Network {
	return golden.Read(t, path, func(name string, r io.Reader) (net *network.Network, err error) {
		_, err = network.Read(name, r, network.Options{Directed: directed}, func(p network.Part) error { net = p.Network; return nil })
		return net, err
	})
}

func part(t testing.TB, dev linalg.Device, net *network.Network, genes []string, restart, share float64) Part {
	walk, err := NewWalk(dev, net, len(genes), restart)
	golden.Must(t, err)
	return Part{walk, net.Positions(genes), share}
}

// whole assembles R from its columns.
func whole(p Part, genes []string) table.Matrix {
	dev := p.Walk.dev
	r, m := dev.New(len(genes), len(genes)), newMixture(len(genes), []Part{{p.Walk, p.Positions, 1 / float64(len(genes))}})
	m.rowOf = linalg.Span(len(genes))
	m.addColumns(dev, r, m.rowOf)
	return table.Matrix{RowNames: genes, ColNames: genes, Values: dev.Get(r)}
}

func TestGoldenWalks(t *testing.T) {
	for name, restart := range map[string]float64{"rwr.family0-0.tsv": 0.5, "rwr.family0-0.directed-restart0.3.tsv": 0.3} {
		cudatest.OnEach(t, name, func(t *testing.T, dev linalg.Device) {
			want := golden.Matrix(t, "gemini/"+name)
			p := part(t, dev, readNetwork(t, golden.Path("gemini/networks/family0-0.tsv"), strings.Contains(name, "directed")), want.RowNames, restart, 1)
			golden.Compare(t, whole(p, want.RowNames), want, golden.Tolerance{Absolute: 1e-6})
			if dev.IsWide() {
				return
			}
			for _, b := range p.Walk.blocks {
				b.inverse = linalg.Matrix{} // and now by sweeping, as for a large component
			}
			golden.Compare(t, whole(p, want.RowNames), want, golden.Tolerance{Absolute: 1e-6})
		})
	}
}

func TestGoldenGemini(t *testing.T) { cudatest.OnEach(t, "mixtures", testGoldenGemini) }

func testGoldenGemini(t *testing.T, dev linalg.Device) {
	want := golden.Matrix(t, "gemini/embedding.gemini.tsv")
	genes := want.RowNames
	gram := NewSum(dev, len(genes))
	golden.Read(t, golden.Path("gemini/samples.tsv"), func(name string, r io.Reader) (bool, error) {
		return true, table.ReadColumns(name, r, []string{"first", "second", "lambda"}, func(r *table.Reader, fields []string) error {
			lambda, err := r.Number(fields[2])
			golden.Must(t, err)
			of := func(name string, share float64) Part {
				return part(t, dev, readNetwork(t, golden.Path(filepath.Join("gemini/networks", name+".tsv")), false), genes, 0.5, share)
			}
			return gram.Add(of(fields[0], lambda), of(fields[1], 1-lambda))
		})
	})
	_, embedding, err := gram.Finish().Embed(dev, len(want.ColNames))
	golden.Must(t, err)
	golden.Compare(t, table.Matrix{RowNames: genes, ColNames: want.ColNames, Values: embedding}, want, golden.Tolerance{Absolute: 1e-3, AnySign: true})
}

// exact is R by its definition, in float64.
func exact(t *testing.T, net *network.Network, genes []string, restart float64) *mat.Dense {
	n, at := len(genes), net.Positions(genes)
	system := mat.NewDense(n, n, nil)
	net.EachArc(func(from, to int32, weight float32) { system.Set(int(at[from]), int(at[to]), float64(weight)) })
	for i := range n {
		row := system.RawRowView(i)
		if floats.Sum(row) == 0 {
			row[i] = 1
		}
		floats.Scale((restart-1)/restart/floats.Sum(row), row)
		row[i] += 1 / restart
	}
	golden.Must(t, system.Inverse(system))
	return system
}

func geneName(i int) string { return fmt.Sprintf("G%04d", i) }

func geneNames(n int) (genes []string) {
	for i := range n {
		genes = append(genes, geneName(i))
	}
	return genes
}

// build makes a network of the given number of draws from pair, with weights over four orders of magnitude.
func build(directed bool, draws int, pair func(i int, rng *rand.Rand) (int, int)) *network.Network {
	b, rng := network.Builder{Directed: directed}, rand.New(rand.NewPCG(uint64(draws), 0))
	for i := range draws {
		if from, to := pair(i, rng); from != to {
			b.Add(geneName(from), geneName(to), float32(math.Pow(10, 4*rng.Float64())))
		}
	}
	return b.Build()
}

func within(from, to int) func(int, *rand.Rand) (int, int) {
	return func(_ int, rng *rand.Rand) (int, int) { return from + rng.IntN(to-from), from + rng.IntN(to-from) }
}

func shapes(n int, directed bool) map[string]*network.Network {
	return map[string]*network.Network{
		"sparse":    build(directed, 2*n, within(0, n-20)),
		"fragments": build(directed, n/3, within(n/4, n)),
		"dense":     build(directed, n*n/20, within(n/2, n)),
		"ring":      build(directed, n-1, func(i int, _ *rand.Rand) (int, int) { return i, (i + 1) % (n - 1) }),
		"two hubs":  build(directed, n, func(i int, _ *rand.Rand) (int, int) { return i, (i + 1) % 2 }),
		"bipartite": build(directed, 3*n, func(_ int, rng *rand.Rand) (int, int) { return rng.IntN(n / 2), n/2 + rng.IntN(n/2) }),
	}
}

func TestWalksAndMomentsMatchTheDefinition(t *testing.T) {
	const n = 260
	genes, restarts := geneNames(n), []float64{0.5, 0.01, 0.15, 0.99}
	if testing.Short() {
		restarts = restarts[:1]
	}
	for _, directed := range []bool{false, true} {
		for name, net := range shapes(n, directed) {
			for _, restart := range restarts {
				cudatest.OnEach(t, fmt.Sprint(name, "/", directed, "/", restart), func(t *testing.T, dev linalg.Device) {
					p, want := part(t, dev, net, genes, restart, 1), exact(t, net, genes, restart)
					got := whole(p, genes).Values
					for i := range n {
						for j := range n {
							if off := math.Abs(float64(got.At(i, j))-want.At(i, j)) / (want.At(i, j) + 1./n); !(off < 5e-4) {
								t.Fatalf("R(%d, %d) is %g, want %g", i, j, got.At(i, j), want.At(i, j))
							}
						}
					}
					sums, err := p.Walk.Pool()
					golden.Must(t, err)
					for local, gene := range p.Positions {
						column := mat.Col(nil, int(gene), want)
						kurtosis := stat.Moment(4, column, nil) / math.Pow(stat.Moment(2, column, nil), 2)
						if got := sums[local].Moment("kurtosis", n); !(math.Abs(got/kurtosis-1) < 1e-4) {
							t.Fatalf("the kurtosis of column %d is %g, want %g", gene, got, kurtosis)
						}
					}
				})
			}
		}
	}
}

// The largest size is enough for 16-bit products, and the hubs give them long runs of equal values.
func TestEmbeddingMatchesTheDefinition(t *testing.T) {
	for _, n := range []int{5, 31, 32, 150, 640} {
		cudatest.OnEach(t, fmt.Sprint(n), func(t *testing.T, dev linalg.Device) {
			if n > 200 && testing.Short() {
				t.Skip("slow under emulation")
			}
			genes, all := geneNames(n), []*network.Network{build(false, 1, func(int, *rand.Rand) (int, int) { return 0, 1 })}
			if n > 20 {
				byName := shapes(n, n == 150)
				for _, name := range slices.Sorted(maps.Keys(byName)) {
					all = append(all, byName[name])
				}
				for i := range byName["two hubs"].Edges {
					byName["two hubs"].Edges[i].Weight = 1
				}
			}
			gram, want := NewSum(dev, n), mat.NewSymDense(n, nil)
			for i, first := range all {
				second, lambda := all[(i+2)%len(all)], float64(i+1)/float64(len(all))
				golden.Must(t, gram.Add(part(t, dev, first, genes, 0.5, lambda), part(t, dev, second, genes, 0.5, 1-lambda)))
				log, other := exact(t, first, genes, 0.5), exact(t, second, genes, 0.5)
				log.Apply(func(i, j int, v float64) float64 {
					return math.Log(lambda*v + (1-lambda)*other.At(i, j) + 1/float64(n))
				}, log)
				want.SymRankK(want, 1, log)
			}
			wantValues, _, err := linalg.DenseEigen(want)
			golden.Must(t, err)
			values, embedding, err := gram.Finish().Embed(dev, min(n, 40))
			golden.Must(t, err)
			for k, value := range values {
				column := make([]float64, n)
				for i := range column {
					column[i] = float64(embedding.At(i, k))
				}
				vector := mat.NewVecDense(n, column)
				rayleigh := mat.Inner(vector, want, vector) / math.Sqrt(value) // as the column's squared length is that
				if math.Abs(value/wantValues[k]-1) > 1e-4 || math.Abs(rayleigh/wantValues[k]-1) > 1e-4 || floats.Max(column) < -floats.Min(column) {
					t.Fatalf("dimension %d: eigenvalue %g, Rayleigh quotient %g, want %g; entries from %g to %g", k, value, rayleigh, wantValues[k], floats.Min(column), floats.Max(column))
				}
			}
		})
	}
}

func TestWrittenGramsAddUp(t *testing.T) {
	const n = 400 // more entries than are summed at once
	var terms []io.Reader
	for scale := range 3 {
		g := NewGram(n)
		for i := range n {
			g.sums[i] = float64(scale * i)
			g.products.Row(i)[i/2] = float32(scale * i)
		}
		var written bytes.Buffer
		golden.Must(t, g.Write(&written))
		terms = append(terms, &written)
	}
	var written bytes.Buffer
	golden.Must(t, SumGrams(&written, n, terms))
	sum := NewGram(n)
	golden.Must(t, sum.Read(&written))
	for i := range n {
		if sum.sums[i] != float64(3*i) || sum.products.Row(i)[i/2] != float32(3*i) || written.Len() > 0 {
			t.Fatalf("row %d has %g and %g", i, sum.sums[i], sum.products.Row(i)[i/2])
		}
	}
}
