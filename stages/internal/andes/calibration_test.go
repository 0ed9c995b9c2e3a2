package andes

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/geneset"
	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/stages/internal/vectors"
)

var bars = [...]float64{0.5, 0.05, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6}

// A census counts the p-values of random input at or below each of the bars.
type census struct {
	all   float64
	below [len(bars)]float64
}

func (c *census) add(ps ...float64) {
	for _, p := range ps {
		if !math.IsNaN(p) {
			c.all++
		}
		for b := 0; b < len(bars) && p <= bars[b]; b++ {
			c.below[b]++
		}
	}
}

// rates says how many times as often as they should the p-values passed each bar that ten should pass.
func (c *census) rates() (rates []float64) {
	for b, bar := range bars {
		if bar*c.all >= 10 {
			rates = append(rates, c.below[b]/c.all/bar)
		}
	}
	return rates
}

// check allows more the further out a bar is, as tests that share their sets and draws err together: a factor of 1.3 at 0.01,
// 1.9 at 10⁻⁴ and 2.6 at 10⁻⁶. A cautious test may be passed less often.
func (c *census) check(t *testing.T, name string, cautious bool) {
	t.Helper()
	rates := c.rates()
	t.Logf("%s: %.0f p-values passed %g %.2f times as often as they should", name, c.all, bars[:len(rates)], rates)
	if len(rates) < 2 {
		t.Errorf("%s has only %g p-values", name, c.all)
	}
	for b, rate := range rates {
		allowed := math.Pow(bars[b], -0.07)
		if noise := 2 / math.Sqrt(bars[b]*c.all); rate > allowed+noise || !cautious && rate < 1/(allowed*allowed)-noise {
			t.Errorf("%s: p is at most %g %.2f times as often as it should be", name, bars[b], rate)
		}
	}
}

// A trial is an embedding, its background, and real sets, which are tighter than random ones.
type trial struct {
	*Embedding
	real Side
	most int // the size of the largest random sets
}

// randomSets have sizes from 10, evenly on a log scale.
func (tr trial) randomSets(rng *rand.Rand, count int) Side {
	side := Side{Background: tr.real.Background}
	for range count {
		side.Sets = append(side.Sets, Union(sample(rng, side.Background, int(10*math.Pow(float64(tr.most+1)/10, rng.Float64())))))
	}
	return side
}

// madeUpTrial's real sets each come from one to three clusters.
func madeUpTrial() trial {
	const n = 1000
	rng := rand.New(rand.NewPCG(1, 0))
	tr := trial{clumpy(rng, n), Side{Background: Everything(n)}, 40}
	for i := range 100 {
		own := rng.Perm(clusters / 2)[:1+i%3]
		genes := slices.DeleteFunc(Everything(n), func(gene int32) bool { return !slices.Contains(own, int(gene%clusters)) })
		tr.real.Sets = append(tr.real.Sets, Union(sample(rng, genes, 10+rng.IntN(len(genes)-10))))
	}
	return tr
}

func humanTrial(t *testing.T) trial {
	m := golden.Read(t, golden.RealData(t, "human/netmf128.tsv.gz"), func(name string, r io.Reader) (table.Matrix, error) { return vectors.Read(name, r, nil) })
	e, _ := NewEmbedding(m.Values, "cosine")
	return trial{e, kegg(t, m.RowNames), 300}
}

func kegg(t *testing.T, genes []string) Side {
	match, err := geneset.MatchGenes(golden.Read(t, golden.RealData(t, "human/gene_sets/KEGG_CPDB.gmt.gz"), geneset.ReadGMT), genes, new(geneid.Table))
	golden.Must(t, err)
	background := Union(match.Members...)
	return Side{Sets: slices.DeleteFunc(match.Members, func(set []int32) bool { return len(set) < 10 || len(set) > 300 }), Background: background}
}

// pairs counts the p-values of so many random sets, for each seed, in the place of either side that c lacks.
func (tr trial) pairs(t *testing.T, c Comparison, sets, seeds int) (ps census) {
	for seed := range seeds {
		c := c
		for i, side := range []*Side{&c.A, &c.B} {
			if side.Sets == nil {
				*side = tr.randomSets(rand.New(rand.NewPCG(uint64(2*seed+i), 1)), sets)
			}
		}
		c.Space, c.MinSize, c.Draws = cmp.Or(c.Space, Space(tr.Embedding)), 10, 10 // p takes no draws
		r, err := c.Run(linalg.Serial)
		golden.Must(t, err)
		for _, level := range slices.Concat(r.Levels...) {
			if level != NoLevel {
				ps.add(level.P())
			}
		}
	}
	return ps
}

// checkPairs has random sets on either side, and on both. It takes fewer for the slower methods.
func (tr trial) checkPairs(t *testing.T, sets, seeds int) {
	for _, method := range []struct {
		name string
		Comparison
		sets int
	}{
		{"best match", Comparison{Method: BestMatch}, sets},
		{"top 10%", Comparison{Method: BestMatch, TopPercent: 10}, sets / 8},
		{"without the overlap", Comparison{Method: BestMatch, RemoveOverlap: true}, sets / 8},
		{"corrected t", Comparison{Method: CorrectedT}, sets / 8},
	} {
		tr.checkSides(t, method.name, method.Comparison, method.sets, seeds)
	}
}

func (tr trial) checkSides(t *testing.T, name string, c Comparison, sets, seeds int) {
	for _, sides := range []struct {
		name string
		a, b Side
		sets int
	}{{"random against real", Side{}, tr.real, sets}, {"real against random", tr.real, Side{}, sets}, {"random against random", Side{}, Side{}, sets / 4}} {
		c.A, c.B = sides.a, sides.b
		ps := tr.pairs(t, c, sides.sets, seeds)
		ps.check(t, name+", "+sides.name, true)
		if rate := ps.rates()[1]; rate < 0.05 {
			t.Errorf("%s, %s: p is at most 0.05 only %.2f times as often as it should be", name, sides.name, rate)
		}
	}
}

// madeUpNetwork has edges within madeUpTrial's clusters, and to hubs.
func madeUpNetwork() *network.Graph {
	const n = 1000
	rng, b := rand.New(rand.NewPCG(1, 6)), new(network.Builder)
	for i := range n {
		for _, to := range []int{(i + clusters*(1+rng.IntN(10))) % n, int(math.Pow(n, rng.Float64()))} {
			b.Add(fmt.Sprintf("%03d", i), fmt.Sprintf("%03d", to), 1)
		}
	}
	return b.Build().Graph()
}

func humanNetwork(t *testing.T) *network.Graph {
	return golden.Read(t, golden.RealData(t, "human/networks/bio-pathways-network.csv.gz"), func(name string, r io.Reader) (*network.Graph, error) {
		var b network.Builder
		err := table.ReadColumns(name, r, []string{"Gene 1", "Gene 2"}, func(_ *table.Reader, genes []string) error {
			b.Add(genes[0], genes[1], 1)
			return nil
		})
		return b.Build().Graph(), err
	})
}

// checkNetwork is of similarities that are near zero but for a few, the hardest kind for a smooth tail.
func (tr trial) checkNetwork(t *testing.T, g *network.Graph, sets int) {
	for _, similarity := range []string{"jaccard", "heat", "exponential", "degree"} {
		space, err := NewGraphSpace(linalg.Serial, g, similarity, tr.real.Background, tr.real.Background)
		golden.Must(t, err)
		ps := tr.pairs(t, Comparison{Space: space, Method: BestMatch, B: tr.real}, sets, 1)
		ps.check(t, similarity+", random against real", true)
	}
}

// checkLists scores random lists against the real sets.
func (tr trial) checkLists(t *testing.T, method string, lists, draws int) {
	var ps census
	for seed := range lists {
		c := Comparison{Space: tr.Embedding, A: tr.randomSets(rand.New(rand.NewPCG(uint64(seed), 2)), 1), B: tr.real, Method: method, Draws: draws, Seed: seed}
		scores, err := c.scoreLists(linalg.Serial, 1, false, func(int) []int32 { return c.A.Sets[0] })
		golden.Must(t, err)
		found, err := c.ListPValues(linalg.Serial, scores, false, c.A.Background)
		golden.Must(t, err)
		ps.add(found...)
	}
	ps.check(t, "lists by "+method, true)
}

func (tr trial) checkOverlaps(t *testing.T, sets int) {
	r, err := Comparison{A: tr.randomSets(rand.New(rand.NewPCG(1, 3)), sets), B: tr.real, Method: Hypergeometric}.Run(linalg.Serial)
	golden.Must(t, err)
	var ps census
	for i := range r.Scores.Rows {
		for _, surprise := range r.Scores.Row(i) {
			ps.add(math.Pow(10, -float64(surprise)))
		}
	}
	ps.check(t, "overlaps", true)
}

// checkRankings scores random and real sets in shuffled rankings.
func (tr trial) checkRankings(t *testing.T, rankings, draws int, radius float32) {
	n := tr.scaled.Rows
	near, err := Neighbours(linalg.Serial, tr, n, 1-radius)
	golden.Must(t, err)
	var shuffled, drawn, andes, gsea, gspa [2]census // of random sets, and of real ones
	count := func(ps *[2]census, results []Enrichment, err error) {
		golden.Must(t, err)
		for i, r := range results {
			ps[i/len(tr.real.Sets)].add(r.P)
		}
	}
	for seed := range rankings {
		rng := rand.New(rand.NewPCG(uint64(seed), 4))
		ranking, weights := sample(rng, Everything(n), n), make([]float64, n)
		for i := range weights {
			weights[i] = rng.NormFloat64()
		}
		slices.Sort(weights)
		slices.Reverse(weights)
		side := tr.randomSets(rng, len(tr.real.Sets))
		side.Sets = append(side.Sets, tr.real.Sets...)
		scores, err := RankedScores(linalg.Serial, tr, side.Sets, [][]int32{ranking})
		count(&shuffled, scores[0], err)
		// A second copy of each set, without its p, gets that of the draws alone.
		both := scores[0]
		for _, r := range scores[0] {
			both = append(both, Enrichment{Score: r.Score})
		}
		err = Judge(linalg.Serial, tr, Side{Sets: slices.Repeat(side.Sets, 2), Background: side.Background}, ranking, both, draws, seed)
		count(&andes, both[:len(side.Sets)], err)
		count(&drawn, both[len(side.Sets):], err)
		results, err := NewGSEA(n, ranking, weights, nil).Run(linalg.Serial, side.Sets, draws, seed)
		count(&gsea, results, err)
		results, err = NewGSEA(n, ranking, weights, near).Run(linalg.Serial, side.Sets, draws, seed)
		count(&gspa, results, err)
	}
	drawn[0].check(t, "andes by the draws alone, random sets", false)
	t.Logf("the same on real sets: %.2f", drawn[1].rates())
	for i, sets := range []string{"random sets", "real sets"} {
		shuffled[i].check(t, "andes by shuffling alone, "+sets, false)
		gsea[i].check(t, "gsea, "+sets, false)
		// These take the larger of two.
		andes[i].check(t, "andes, "+sets, true)
		gspa[i].check(t, "gspa, "+sets, true)
	}
}

func TestPValuesAreCalibrated(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under emulation")
	}
	tr := madeUpTrial()
	tr.checkPairs(t, 4000, 2)
	tr.checkNetwork(t, madeUpNetwork(), 2000)
	tr.checkLists(t, BestMatch, 60, 100)
	tr.checkOverlaps(t, 2000)
	tr.checkRankings(t, 40, 200, 0.2)
}

func TestPValuesAreCalibratedOnTheHumanEmbedding(t *testing.T) {
	tr := humanTrial(t)
	if os.Getenv("POLLUX_FULL") == "" {
		tr.checkSides(t, "best match", Comparison{Method: BestMatch}, 4000, 1)
		return
	}
	t.Run("pairs", func(t *testing.T) { tr.checkPairs(t, 12_000, 4) })
	t.Run("network", func(t *testing.T) {
		g := humanNetwork(t)
		trial{real: kegg(t, g.Genes), most: tr.most}.checkNetwork(t, g, 10_000)
	})
	t.Run("lists", func(t *testing.T) { tr.checkLists(t, BestMatch, 100, 1000) })
	t.Run("overlaps", func(t *testing.T) { tr.checkOverlaps(t, 20_000) })
	t.Run("rankings", func(t *testing.T) { tr.checkRankings(t, 32, 200, 0.1) })
}

func TestAStrongSetGetsAPBeyondTheDraws(t *testing.T) {
	tr := madeUpTrial()
	rng := rand.New(rand.NewPCG(1, 5))
	side := tr.randomSets(rng, 1)
	cluster := slices.DeleteFunc(Everything(len(side.Background)), func(gene int32) bool { return gene%clusters > 4 })
	side.Sets[0] = Union(sample(rng, cluster, 20))
	rest := Without(side.Background, cluster)
	ranking := slices.Concat(cluster, sample(rng, rest, len(rest)))
	results, err := RankedScores(linalg.Serial, tr, side.Sets, [][]int32{ranking})
	golden.Must(t, err)
	golden.Must(t, Judge(linalg.Serial, tr, side, ranking, results[0], 1000, 1))
	if r := results[0][0]; r.Score <= 0 || !(r.P < 0.2/1000) {
		t.Errorf("the set whose clusters lead the ranking has %+v", r)
	}
}
