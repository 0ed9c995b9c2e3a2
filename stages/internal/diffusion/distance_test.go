package diffusion

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/stages/internal/linalg"
)

func TestDistancesAreExactWithAllColumnsAndUnbiasedWithFew(t *testing.T) {
	genes, rng := golden.Matrix(t, "gemini/embedding.mashup.tsv").RowNames, rand.New(rand.NewPCG(1, 0))
	var parts []Part
	for _, name := range []string{"family0-0", "family1-0", "family2-0", "family2-1"} {
		parts = append(parts, part(t, linalg.Core, readNetwork(t, golden.Path("gemini/networks/"+name+".tsv"), name == "family1-0"), genes, 0.5, 1))
	}
	for _, c := range []struct {
		sample, draws int
		tolerance     float64
	}{{len(genes), 1, 1e-4}, {10, 500, 0.04}} {
		var squares [4][4]float64
		for range c.draws {
			distances, err := Distances(linalg.Serial, parts, len(genes), c.sample, rng)
			golden.Must(t, err)
			for at := range 16 {
				d := distances[at/4][at%4]
				squares[at/4][at%4] += d * d / float64(c.draws)
			}
		}
		for at := range 16 {
			a, b, want := whole(parts[at/4], genes).Values, whole(parts[at%4], genes).Values, 0.0
			for i, v := range a.Data {
				want += math.Pow(float64(v-b.Data[i]), 2)
			}
			if got := squares[at/4][at%4]; !(math.Abs(got-want) <= c.tolerance*want) {
				t.Errorf("with %d columns, the square for %d and %d is %g, want %g", c.sample, at/4, at%4, got, want)
			}
		}
	}
}
