package andes

import (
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
	"github.com/pollux/pollux/stages/internal/stats"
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
	match, err := geneset.MatchGenes(golden.Read(t, golden.RealData(t, "human/gene_sets/KEGG_CPDB.gmt.gz"), geneset.ReadGMT), m.RowNames, new(geneid.Table))
	golden.Must(t, err)
	e, _ := NewEmbedding(m.Values, "cosine")
	background := Union(match.Members...)
	return trial{e, Side{slices.DeleteFunc(match.Members, func(set []int32) bool { return len(set) < 10 || len(set) > 300 }), background}, 300}
}

// pairs compares so many random sets with as many, for each seed. normal is of z's normal tail.
func (tr trial) pairs(t *testing.T, c Comparison, sets, seeds int) (ours, normal census) {
	for seed := range seeds {
		rng := rand.New(rand.NewPCG(uint64(seed), 1))
		c.Space, c.A, c.B, c.MinSize, c.Draws, c.Seed = tr.Embedding, tr.randomSets(rng, sets), tr.randomSets(rng, sets), 10, 1000, seed
		r, err := c.Run(linalg.Serial)
		golden.Must(t, err)
		for i, levels := range r.Levels {
			for j, level := range levels {
				if level != NoLevel {
					ours.add(level.P(c.Draws))
					normal.add(stats.NormalTail(float64(r.Z.At(i, j))))
				}
			}
		}
	}
	return ours, normal
}

// checkPairs takes fewer sets for the slower methods.
func (tr trial) checkPairs(t *testing.T, sets, seeds int) {
	ours, normal := tr.pairs(t, Comparison{Method: BestMatch}, sets, seeds)
	ours.check(t, "best match", false)
	t.Logf("its normal tail: %.2f", normal.rates())
	if slices.Max(normal.rates()) < 3 {
		t.Error("z's normal tail would do here, so this trial shows nothing")
	}
	ours, _ = tr.pairs(t, Comparison{Method: BestMatch, TopPercent: 10}, sets/6, seeds/2)
	ours.check(t, "top 10%", false)
	// This null keeps the chance overlaps that the scores lose.
	ours, _ = tr.pairs(t, Comparison{Method: BestMatch, RemoveOverlap: true}, sets/3, seeds/2)
	ours.check(t, "without the overlap", true)
	// And this one leans to the left.
	ours, _ = tr.pairs(t, Comparison{Method: CorrectedT}, sets/3, seeds/2)
	ours.check(t, "corrected t", true)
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
		err = Judge(linalg.Serial, tr, Side{slices.Repeat(side.Sets, 2), side.Background}, ranking, both, draws, seed)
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
	tr := madeUpTrial()
	tr.checkPairs(t, 900, 4)
	tr.checkLists(t, BestMatch, 60, 100)
	tr.checkOverlaps(t, 2000)
	tr.checkRankings(t, 40, 200, 0.2)
}

func TestPValuesAreCalibratedOnTheHumanEmbedding(t *testing.T) {
	tr := humanTrial(t)
	if os.Getenv("POLLUX_FULL") == "" {
		ours, _ := tr.pairs(t, Comparison{Method: BestMatch}, 2000, 3)
		ours.check(t, "best match", false)
		return
	}
	t.Run("pairs", func(t *testing.T) { tr.checkPairs(t, 2000, 8) })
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
