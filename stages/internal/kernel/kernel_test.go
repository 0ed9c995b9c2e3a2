package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
)

const modules = 6

// planted has genes in modules, which are their labels. The first network follows the modules; the
// second and the vectors are noise. A quarter of the genes are not for training, and the networks have a stranger.
func planted(genes int) (Data, Training) {
	rng := rand.New(rand.NewPCG(1, 2))
	data, training := Data{Vectors: linalg.Random(rng, genes, 4, 1), Networks: 2}, Training{Labels: modules}
	for gene := range genes {
		if data.Genes = append(data.Genes, fmt.Sprint("g", gene)); gene < genes*3/4 {
			training.Genes, training.LabelsOf = append(training.Genes, gene), append(training.LabelsOf, []int32{int32(gene % modules)})
		}
	}
	var nets []*network.Network
	for _, stride := range []int{modules, 1} {
		var b network.Builder
		for i := range 3 * genes {
			b.Add(data.Genes[i%genes], data.Genes[(i+stride*(1+rng.IntN(genes/stride-1)))%genes], 0.2+rng.Float32())
		}
		b.Add("g0", "stranger", 1)
		b.Add("g6", "stranger", 2)
		nets = append(nets, b.Build())
	}
	data.Network = func(i int) (*network.Network, error) { return nets[i], nil }
	return data, training
}

var someWeights = [][]float64{{0.5, 2}, {1, 0.3}, {0.2, 0.7, 0.4}}

// defined is the kernel as the package's comments define it, among the given genes.
func defined(data Data, genes []int, weights [][]float64) *mat.Dense {
	k := mat.NewDense(len(genes), len(genes), nil)
	add := func(vectors [][]float64, term func(cosine float64) float64) {
		k.Apply(func(i, j int, v float64) float64 {
			a, b := vectors[genes[i]], vectors[genes[j]]
			return v + term(floats.Dot(a, b)/floats.Norm(a, 2)/floats.Norm(b, 2))
		}, k)
	}
	for i := range data.Networks {
		net, _ := data.Network(i)
		g := net.Graph()
		degrees := g.Degrees()
		mean := floats.Sum(degrees) / float64(len(g.Weights))
		for term, self := range []float64{0, selfWeight} {
			var profiles [][]float64
			for _, name := range data.Genes {
				gene, profile := slices.Index(g.Genes, name), make([]float64, len(g.Genes))
				partners, strengths := g.Row(int32(gene))
				for e, partner := range partners {
					profile[partner] = math.Sqrt(float64(strengths[e]) / mean)
				}
				profile[gene] = self * floats.Max(profile)
				for partner, degree := range degrees {
					profile[partner] /= math.Pow(1+degree/mean, hubDiscount)
				}
				profiles = append(profiles, profile)
			}
			add(profiles, func(c float64) float64 { return weights[i][term] * c })
		}
	}
	means, centred := data.Vectors.ColumnSums(), make([][]float64, len(data.Genes))
	for gene := range centred {
		for j, v := range data.Vectors.Row(gene) {
			centred[gene] = append(centred[gene], float64(v)-means[j]/float64(len(centred)))
		}
	}
	for term, sharpness := range sharpnesses {
		add(centred, func(c float64) float64 { return weights[data.Networks][term] * math.Exp(float64(sharpness)*(c-1)) })
	}
	k.Apply(func(_, _ int, v float64) float64 { return v + constant }, k)
	return k
}

// refitted returns the weights of the first so many genes for gene i, from a regression without it.
func refitted(t *testing.T, k *mat.Dense, trained, i int) []float64 {
	a, b := mat.DenseCopyOf(k.Slice(0, trained, 0, trained)), mat.NewVecDense(trained, slices.Clone(k.RawRowView(i)[:trained]))
	for j := range trained {
		if i < trained {
			a.Set(i, j, 0)
			a.Set(j, i, 0)
			b.SetVec(i, 0)
		}
		a.Set(j, j, k.At(j, j)+1)
	}
	var weights mat.VecDense
	golden.Must(t, weights.SolveVec(a, b))
	return weights.RawVector().Data
}

func sumOf(weights []float64, genes []int32) (sum float64) {
	for _, gene := range genes {
		sum += weights[gene]
	}
	return sum
}

func TestScoresAreThoseOfARegressionWithoutTheGene(t *testing.T) {
	data, training := planted(60)
	m := arrange(rand.New(rand.NewPCG(1, 1)), 60, training)
	golden.Must(t, m.regress(linalg.Core, newTerms(data, m.order), someWeights))
	k := defined(data, m.order, someWeights)
	for _, places := range [][2]int{{0, m.trained}, {m.trained, 60}} {
		golden.Must(t, m.eachBlock(linalg.Serial, places[0], places[1], func(b *Block) {
			for column := range b.Genes {
				weights := refitted(t, k, m.trained, b.from+column)
				for label, genes := range m.members {
					if got, want := b.Logits.At(label, column), sumOf(weights, genes); !(math.Abs(float64(got)-want) < 1e-4) {
						t.Fatalf("gene %d has %g for label %d, want %g", b.Genes[column], got, label, want)
					}
				}
			}
		}))
	}
}

func TestATrainingGeneHasTheCluesOfAHeldOutOne(t *testing.T) {
	const genes, labels = 60, 40
	data, training := planted(genes)
	// Small labels join the modules, and some genes have none.
	rng := rand.New(rand.NewPCG(3, 4))
	for label := modules; label < labels; label++ {
		for _, i := range rng.Perm(12)[:1+label%3] {
			training.LabelsOf[i] = append(training.LabelsOf[i], int32(label))
		}
	}
	training.Labels, training.LabelsOf[12], training.LabelsOf[13] = labels, nil, nil
	cluesOf := func(gene int, training Training) (all []float64) {
		m := arrange(rand.New(rand.NewPCG(1, 1)), genes, training)
		golden.Must(t, m.regress(linalg.Core, newTerms(data, m.order), someWeights))
		place := slices.Index(m.order, gene)
		from, to := 0, m.trained
		if place >= to {
			from, to = to, genes
		}
		golden.Must(t, m.eachBlock(linalg.Serial, from, to, func(b *Block) {
			for label := range labels {
				evidence := b.evidenceFor(label)
				for i := range clues {
					all = append(all, float64(evidence.At(i, place-from)))
				}
			}
		}))
		return all
	}
	for i, gene := range training.Genes[:14] {
		without := Training{slices.Delete(slices.Clone(training.Genes), i, i+1), slices.Delete(slices.Clone(training.LabelsOf), i, i+1), labels}
		got, want := cluesOf(gene, training), cluesOf(gene, without)
		for k := range want {
			if !(math.Abs(got[k]-want[k]) < 1e-3) {
				t.Fatalf("gene %d has %g as clue %d for label %d, and %g when held out", gene, got[k], k%clues, k/clues, want[k])
			}
		}
	}
}

func TestJointLogitsAreThoseOfTheProduct(t *testing.T) {
	// 1/2 × 1/2 has the odds 1/3, and 3/4 × 4/5 has 3/2.
	logits := []float32{0, log(3)}
	jointWith([]float32{0, log(4)})(logits)
	if got := []float64{float64(logits[0]), float64(logits[1])}; !floats.EqualApprox(got, []float64{-math.Log(3), math.Log(1.5)}, 1e-5) {
		t.Error(got)
	}
}

func TestSlopesAreThoseOfTheLeaveOneOutError(t *testing.T) {
	const from, n = 5, 30
	data, training := planted(60)
	m := arrange(rand.New(rand.NewPCG(1, 1)), 60, training)
	loss := func(source, term int, change float64) (loss float64) {
		weights := slices.Clone(someWeights)
		weights[source] = slices.Clone(weights[source])
		weights[source][term] += change
		k := defined(data, m.order[from:from+n], weights)
		for i := range n {
			regression := refitted(t, k, n, i)
			regression[i] = -1
			for _, genes := range within(m.members, from, n) {
				miss := sumOf(regression, genes)
				loss += miss * miss / float64(len(genes))
			}
		}
		return loss
	}
	var sources []source
	golden.Must(t, newTerms(data, m.order).each(m.trained, func(_ int, s source) error {
		sources = append(sources, s)
		return nil
	}))
	slopes, err := newWindow(n).slopes(linalg.Core, sources, someWeights, m.members, from)
	golden.Must(t, err)
	for source, weights := range someWeights {
		for term := range weights {
			if want := (loss(source, term, 1e-5) - loss(source, term, -1e-5)) / 2e-5; !(math.Abs(slopes[0]-want) < 1e-3) {
				t.Errorf("term %d of source %d has the slope %g, want %g", term, source, slopes[0], want)
			}
			slopes = slopes[1:]
		}
	}
}

func TestTheWeightGoesToTheNetworkThatPredicts(t *testing.T) {
	data, training := planted(240)
	m, err := Fit(linalg.Core, rand.New(rand.NewPCG(1, 1)), data, training, func(float64) {})
	golden.Must(t, err)
	if m.Shares[0] < 0.8 {
		t.Errorf("the shares are %.2f", m.Shares)
	}
	golden.Must(t, m.Others(linalg.Serial, func(b *Block) {
		for column, gene := range b.Genes {
			own := gene % modules
			support := b.Support(own, column, 3)
			if b.Logits.At(own, column) < 0 || b.Logits.At((own+1)%modules, column) > 0 || len(support) != 3 || support[2]%modules != own {
				t.Errorf("gene %d has the logit %g, from %v", gene, b.Logits.At(own, column), support)
			}
		}
	}))
}

func TestAHubCountsForItsStrongestPartnersOnly(t *testing.T) {
	var b network.Builder
	places := map[string]int32{}
	for i := range int32(2 * maxPartners) {
		name := fmt.Sprintf("g%05d", i)
		places[name] = i
		b.Add("hub", name, 1+float32(i%4/3))
	}
	p := newProfiles(b.Build().Graph(), places, len(places))
	var strong, late int
	for _, e := range p.entries[p.starts[len(places)]:] {
		strong, late = strong+int(e.place%4/3), late+int(e.place/maxPartners)
	}
	// Ties fall evenly.
	if kept := len(p.entries) - len(places); kept != maxPartners || strong != maxPartners/2 || late < 450 || late > 550 {
		t.Errorf("%d partners are kept, %d strong ones and %d from the second half", kept, strong, late)
	}
}

func TestLogisticRegressionFindsThePlantedForm(t *testing.T) {
	rng, want := rand.New(rand.NewPCG(1, 2)), [][]float32{{0}, {0.8, -0.5}, {2, 0, -1}}
	l := logistic{x: linalg.Random(rng, 3, 40_000, 2), clumping: 1}
	fill(l.x.Row(2), 1)
	for e := range l.x.Cols {
		logit := 6 * rng.Float32()
		l.offsets = append(l.offsets, logit)
		l.eachProduct(func(_, i, j int) { logit += want[i][j] * l.x.At(i, e) * l.x.At(j, e) })
		l.truth = append(l.truth, rng.Float64() < 1/(1+math.Exp(-float64(logit))))
	}
	got := linalg.New(3, 3)
	golden.Must(t, l.solve(linalg.Serial, got))
	l.eachProduct(func(_, i, j int) {
		if !(math.Abs(float64(got.At(i, j)-want[i][j])) < 0.12) {
			t.Errorf("(%d, %d) is %g, want %g", i, j, got.At(i, j), want[i][j])
		}
	})
}

func TestDenseProfilesGiveWhatSparseOnesDo(t *testing.T) {
	const genes, from, n = 300, 20, 250
	data, _ := planted(genes)
	net, _ := data.Network(0)
	sparse := newProfiles(net.Graph(), newTerms(data, rand.New(rand.NewPCG(1, 1)).Perm(genes)).places, genes)
	var results [2][]float64
	for i, s := range []source{sparse, denseProfiles{sparse}} {
		k := linalg.NewSymmetric(n)
		golden.Must(t, s.add(linalg.Serial, k, from, someWeights[0]))
		dots, err := s.dots(linalg.Serial, k, from)
		golden.Must(t, err)
		results[i] = dots
		for row := range n {
			for _, v := range k.Row(row) {
				results[i] = append(results[i], float64(v))
			}
		}
	}
	if results[0][0] == 0 || !floats.EqualApprox(results[0], results[1], 1e-5) {
		t.Errorf("the inner products are %v and %v", results[0][:2], results[1][:2])
	}
}
