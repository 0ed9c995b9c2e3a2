package diffusion

import (
	"fmt"
	"math"
	"testing"

	"github.com/pollux/pollux/stages/internal/cuda"
	"github.com/pollux/pollux/stages/internal/cuda/cudatest"
	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// unrounded is a CPU that takes no short cut: it inverts where it would sweep, and never uses 16 bits.
type unrounded struct{ *linalg.CPU }

func (unrounded) IsWide() bool { return true }

func (c unrounded) AddLogGram(s *linalg.Symmetric, index []int32, p linalg.Matrix, _ float64) (sums []float64) {
	for i := range p.Rows {
		sums = append(sums, float64(simd.Log1p(p.Row(i))))
	}
	c.AddGram(s, index, p)
	return sums
}

// The definition is too slow at a size that reaches the tensor cores, so the CPU stands for it.
// Without weights, a network is full of equal values, which is the worst case for rounding.
func TestTheTensorCoresKeepTheGoldenBounds(t *testing.T) {
	const n, dim = 4500, 30
	genes := geneNames(n)
	for _, directed := range []bool{false, true} {
		for name, net := range shapes(n, directed) {
			for i := 0; !directed && i < len(net.Edges); i++ {
				net.Edges[i].Weight = 1
			}
			for _, restart := range []float64{0.5, 0.05} {
				t.Run(fmt.Sprint(name, "/", directed, "/", restart), func(t *testing.T) {
					t.Parallel()
					cudatest.OnGPU(t, func(gpu *cuda.GPU) {
						var all [2]struct{ walk, kurtosis, values []float64 }
						for i, dev := range []linalg.Device{gpu, unrounded{linalg.Core}} {
							p, total := part(t, dev, net, genes, restart, 1), NewSum(dev, n)
							for _, v := range whole(p, genes).Values.Data {
								all[i].walk = append(all[i].walk, float64(v))
							}
							sums, err := p.Walk.Pool()
							golden.Must(t, err)
							for _, s := range sums {
								all[i].kurtosis = append(all[i].kurtosis, s.Moment("kurtosis", n))
							}
							golden.Must(t, total.Add(p))
							all[i].values, _, err = total.Finish().Embed(dev, dim)
							golden.Must(t, err)
						}
						walk, kurtosis, values := off(all[0].walk, all[1].walk, 1./n), off(all[0].kurtosis, all[1].kurtosis, 0), off(all[0].values, all[1].values, 0)
						t.Logf("%s: relative errors: R %.1e, kurtosis %.1e, eigenvalues %.1e", t.Name(), walk, kurtosis, values)
						bound := 1e-3
						if name == "two hubs" && !directed && restart < 0.5 {
							bound = 1e-2 // the limit in docs/gpu.md: rounding splits an eigenvalue that is repeated thousands of times
						}
						if !(walk < 5e-4 && kurtosis < 1e-4 && values < bound) {
							t.Fail()
						}
					})
				})
			}
		}
	}
}

// off is the largest error as a share of the right value plus a floor.
func off(got, want []float64, floor float64) (worst float64) {
	for i, v := range want {
		worst = max(worst, math.Abs(got[i]-v)/(v+floor))
	}
	return worst
}
