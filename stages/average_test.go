package stages_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/table"
)

// The references are gonum's SVD of the dense mean, and the embedding stage on the mean as one network.
func TestEmbeddingsOfTheMeanAdjacency(t *testing.T) {
	const count, dim = 3, 5
	for _, c := range []struct {
		genes    int
		directed bool
	}{{90, false}, {90, true}, {6, false}} {
		rng, folder, mean := rand.New(rand.NewPCG(1, 2)), t.TempDir(), mat.NewDense(c.genes, c.genes, nil)
		write := func(name string, weight func(i, j int) float64) {
			var text strings.Builder
			for i := range c.genes {
				for j := range c.genes {
					if j > i || c.directed && j < i {
						fmt.Fprintf(&text, "G%02d\tG%02d\t%g\n", i, j, weight(i, j))
					}
				}
			}
			golden.Must(t, os.WriteFile(filepath.Join(folder, name), []byte(text.String()), 0o666))
		}
		for network := range count {
			write(fmt.Sprintf("n%d.tsv", network), func(i, j int) float64 {
				if i < network || j < network || i%dim != j%dim && rng.IntN(c.genes) > 3 && j != i+1 {
					return 0
				}
				weight := (float64(1+i%dim) + rng.Float64()) / 8
				if mean.Set(i, j, mean.At(i, j)+weight/count); !c.directed {
					mean.Set(j, i, mean.At(i, j))
				}
				return weight
			})
		}
		write("mean.txt", mean.At)
		r := runWorkflow(t, fmt.Sprintf(`
params: {method: pca}
sweep: {method: [pca, svd, mashup]}
stages:
  all:     {uses: networks, in: {files: %[1]s/n*.tsv}, with: {directed: %[2]v}}
  average: {uses: embedding.average, in: {networks: all}, with: {method: $method, dim: %[3]d}}
  mean:    {uses: networks, in: {files: %[1]s/mean.txt}, with: {directed: %[2]v}}
  rwr:     {uses: rwr, in: {networks: mean}}
  mashup:  {uses: embedding, in: {diffusion: rwr}, with: {dim: %[3]d}}
`, folder, c.directed, dim))
		tolerance, mashup := golden.Tolerance{Absolute: 2e-3 / 8, AnySign: true}, r.matrix("mashup/embedding.tsv")
		golden.Compare(t, r.matrix("average/method=mashup/embedding.tsv"), mashup, golden.Tolerance{Absolute: 2e-3, AnySign: true})
		for _, method := range []string{"svd", "pca"} {
			for j := 0; method == "pca" && j < c.genes; j++ {
				centre := stat.Mean(mat.Col(nil, j, mean), nil)
				for i := range c.genes {
					mean.Set(i, j, mean.At(i, j)-centre)
				}
			}
			var svd mat.SVD
			var u mat.Dense
			svd.Factorize(mean, mat.SVDThin)
			svd.UTo(&u)
			want := table.Matrix{RowNames: mashup.RowNames, ColNames: mashup.ColNames, Values: linalg.New(c.genes, dim)}
			for k, value := range svd.Values(nil)[:dim] {
				for i := range c.genes {
					want.Values.Set(i, k, float32(u.At(i, k)*value))
				}
			}
			golden.Compare(t, r.matrix("average/method="+method+"/embedding.tsv"), want, tolerance)
		}
	}
}

func TestScoresOutOfAThousandDoNotSwampTheMean(t *testing.T) {
	folder := folderOf(t, "a.tsv", "a b 1\nb c 0.5\nc d 0.2\n", "unit.tsv", "a d 1\nb d 0.3\n", "thousand.tsv", "a d 1000\nb d 300\n")
	r := runWorkflow(t, strings.ReplaceAll(`
stages:
  unit:     {uses: networks, in: {files: [DIR/a.tsv, DIR/unit.tsv]}}
  thousand: {uses: networks, in: {files: [DIR/a.tsv, DIR/thousand.tsv]}}
  want:     {uses: embedding.average, in: {networks: unit}, with: {method: svd, dim: 2}}
  got:      {uses: embedding.average, in: {networks: thousand}, with: {method: svd, dim: 2}}`, "DIR", folder))
	golden.Compare(t, r.matrix("got/embedding.tsv"), r.matrix("want/embedding.tsv"), golden.Tolerance{Absolute: 1e-6})
}
