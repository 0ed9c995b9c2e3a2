package andes

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/stats"
)

// With values of 0 and 1 the sum is hypergeometric, so the tail is known far past any draws. It is also as far from smooth as can be.
func TestTheTailOfAMeanIsNearTheExactOne(t *testing.T) {
	const n = 9000
	exact := stats.NewHypergeometric(n)
	for _, ones := range []int{1, 10, 50, 300, 3000} {
		values := make([]float32, n)
		copy(values, slices.Repeat([]float32{1}, ones))
		var tail meanTail
		tail.fit(values)
		for _, size := range []int{1, 2, 3, 10, 50, 300} {
			for sum := 1; sum <= min(ones, size); sum++ {
				got, want := -math.Log10(tail.level(float32(sum), newSampleSize(size, n)).P()), exact.Surprise(sum, ones, size)
				if want < 30 && (got > 1.02*want+0.2 || got < 0.7*want-1.2) {
					t.Errorf("%d of %d, from %d ones: p is 10^-%.2f, and exactly 10^-%.2f", sum, size, ones, got, want)
				}
			}
		}
	}
}

func TestValuesThatDoNotVaryHaveNoTail(t *testing.T) {
	var tail meanTail
	tail.fit([]float32{0.3, 0.3, 0.30000004, 0.3})
	if p := tail.level(0.61, newSampleSize(2, 4)).P(); p != 1 {
		t.Error(p)
	}
}

func TestAPairHasOnePFromEitherSide(t *testing.T) {
	tr := madeUpTrial()
	other := randomSide(rand.New(rand.NewPCG(1, 0)), Everything(900), 70, 10, 40)
	orthologs := map[int32][]int32{}
	for gene := range int32(500) {
		orthologs[gene] = []int32{gene + clusters}
	}
	levels := func(c Comparison) [][]Level {
		c.Space, c.Draws = tr.Embedding, 10
		r, err := c.Run(linalg.Serial)
		golden.Must(t, err)
		return r.Levels
	}
	for _, c := range []Comparison{{Method: BestMatch}, {Method: CorrectedT}, {Method: BestMatch, RemoveOverlap: true, Orthologs: orthologs}} {
		// Without its first set, a collection against itself takes no short cut.
		c.A, c.B = tr.real, tr.real
		whole := levels(c)
		c.B.Sets = c.B.Sets[1:]
		part := levels(c)
		c.B = other
		forth, back := levels(c), levels(c.reversed())
		for i := range c.A.Sets {
			for j := range c.B.Sets {
				for _, pair := range [][2]Level{{forth[i][j], back[j][i]}, {whole[i][j+1], part[i][j]}} {
					if min(pair[0], pair[1]) != NoLevel && math.Abs(math.Log(pair[0].P()/pair[1].P())) > 0.7 {
						t.Fatalf("%s (%d, %d): levels %d", c.Method, i, j, pair)
					}
				}
			}
		}
	}
}

func TestRelatedSetsPassWithoutSharingAGene(t *testing.T) {
	tr := madeUpTrial()
	var halves [2]Side
	for i := range halves {
		halves[i].Background = tr.real.Background
		for cluster := range 5 {
			halves[i].Sets = append(halves[i].Sets, slices.DeleteFunc(Everything(1000), func(gene int32) bool { return int(gene)%(2*clusters) != cluster+i*clusters }))
		}
	}
	for _, c := range []Comparison{{Method: BestMatch}, {Method: BestMatch, TopPercent: 30}, {Method: BestMatch, RemoveOverlap: true}, {Method: CorrectedT}} {
		c.Space, c.A, c.B, c.Draws = tr.Embedding, halves[0], halves[1], 10
		r, err := c.Run(linalg.Serial)
		golden.Must(t, err)
		for i, row := range r.Levels {
			if row[i].P() > 1e-10 {
				t.Errorf("%s: the halves of cluster %d have p %g", c.Method, i, row[i].P())
			}
		}
	}
}

func TestWithoutTheOverlapASetInsideAnotherIsNoMatch(t *testing.T) {
	tr := madeUpTrial()
	inner := Side{Background: tr.real.Background}
	for _, set := range tr.real.Sets {
		inner.Sets = append(inner.Sets, set[:len(set)/2])
	}
	c := Comparison{Space: tr.Embedding, A: inner, B: tr.real, Method: BestMatch, RemoveOverlap: true, Draws: 10}
	r, err := c.Run(linalg.Serial)
	golden.Must(t, err)
	for i, set := range inner.Sets {
		if p := r.Levels[i][i].P(); p != 1 {
			t.Errorf("set %d has p %g", i, p)
		}
		// Only the outer set has genes of its own, and each has one best match.
		if pairs, want := c.Explain(i, i, math.MaxInt), len(c.B.Sets[i])-len(set); len(pairs) != want {
			t.Errorf("set %d has %d pairs, want %d", i, len(pairs), want)
		}
	}
}
