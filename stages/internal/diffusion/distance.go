package diffusion

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

// DistancesBytes is the memory that Distances needs beside its walks.
func DistancesBytes(walks, n int) int64 { return 4 * int64(walks+2) * int64(n) * simd.PanelCols }

// Distances returns the Frobenius distance between the R of every two parts, in a collection of n genes. Their walks are a CPU's.
//
// It is exact if no part has more genes than sample. Otherwise it takes at random at least about
// that many columns of each, weighted by the inverse of their chance so that the squares are unbiased.
func Distances(loop linalg.Loop, parts []Part, n, sample int, rng *rand.Rand) ([][]float64, error) {
	chance := make([]float64, n)
	for _, p := range parts {
		for _, gene := range p.Positions {
			chance[gene] = max(chance[gene], min(1, float64(sample)/float64(len(p.Positions))))
		}
	}
	var columns []int32
	for gene, c := range chance {
		if rng.Float64() < c {
			columns = append(columns, int32(gene))
		}
	}
	m := len(parts)
	strips, products, gram := linalg.New(m, n*simd.PanelCols), linalg.New(m, m), make([]float64, m*m)
	for strip := range slices.Chunk(columns, simd.PanelCols) {
		if err := loop(m, func(i int) { parts[i].departure(strips.Row(i), strip, chance) }); err != nil {
			return nil, err
		}
		linalg.Mul(products, strips, strips.T())
		for at := range gram {
			gram[at] += float64(products.At(at/m, at%m))
		}
	}
	distances := make([]float64, m*m)
	for at := range distances {
		i, k := at/m, at%m
		distances[at] = math.Sqrt(max(0, gram[i*m+i]+gram[k*m+k]-2*gram[at]))
	}
	return slices.Collect(slices.Chunk(distances, m)), nil
}

// departure sets out to some columns of R − I, which is zero on the genes that the network lacks.
func (p Part) departure(out []float32, columns []int32, chance []float64) {
	clear(out)
	strip := linalg.Matrix{Rows: len(chance), Cols: len(columns), RowStep: simd.PanelCols, ColStep: 1, Data: out}
	own, weights := slices.Repeat([]int32{-1}, len(columns)), make([]float32, len(columns))
	for lane, gene := range columns {
		if at, has := slices.BinarySearch(p.Positions, gene); has {
			own[lane], weights[lane] = int32(at), float32(1/math.Sqrt(chance[gene]))
			strip.Set(int(gene), lane, -1)
		}
	}
	p.Walk.addColumns(strip, own, func(gene int32) int32 { return p.Positions[gene] }, 1)
	for _, gene := range p.Positions {
		row := strip.Row(int(gene))
		for lane, weight := range weights {
			row[lane] *= weight
		}
	}
}
