package node2vec

import (
	"cmp"
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/random"
)

const (
	// A part has at least minPart genes, so that its work outweighs a thread's start.
	minPart, maxParts = 256, 32
	// noiseSlots is how often the average gene stands in a table of negative samples.
	noiseSlots = 256
)

// A vocabulary deals the genes into parts that the walks visit about equally often.
// Each part's vectors are consecutive rows.
type vocabulary struct {
	rowOf  []int32   // by gene
	keep   []float32 // by gene, the chance of surviving subsampling
	partOf []uint8   // by row
	noise  []noise   // by part
	// crowding is, by part, how much of its work falls on its commonest gene, with samples counted by their weight.
	crowding []float64
}

// A noise is a part's share of the distribution of negative samples.
type noise struct {
	// weight is the part's share over the average part's.
	weight float32
	rows   []int32
	next   int
}

// take returns further samples, no more than noiseSlots.
func (z *noise) take(count int) []int32 {
	z.next += count
	if z.next > len(z.rows) {
		z.next = count
	}
	return z.rows[z.next-count : z.next]
}

func newVocabulary(loop linalg.Loop, walks Walks, subsample float64, seed int) (*vocabulary, error) {
	n := walks.Genes
	parts, counts, byCount := min(max(n/minPart, 1), maxParts), make([]float64, n), make([]int, n)
	v := &vocabulary{make([]int32, n), make([]float32, n), make([]uint8, 0, n), make([]noise, parts), make([]float64, parts)}
	for _, gene := range walks.Steps {
		counts[gene]++
	}
	var total float64
	for gene, count := range counts {
		rarity := cmp.Or(subsample, 1) * float64(len(walks.Steps)) / count
		byCount[gene], v.keep[gene] = gene, float32(math.Sqrt(rarity)+rarity)
		total += math.Pow(count, 0.75)
	}
	slices.SortStableFunc(byCount, func(a, b int) int { return cmp.Compare(counts[b], counts[a]) })
	for part := range parts {
		for rank := part; rank < n; rank += parts {
			v.rowOf[byCount[rank]], v.partOf = int32(len(v.partOf)), append(v.partOf, uint8(part))
		}
	}
	kept := func(gene int) float64 { return counts[gene] * float64(min(1, v.keep[gene])) }
	return v, loop(parts, func(part int) {
		z, share, steps := &v.noise[part], 0.0, 0.0
		for rank := part; rank < n; rank += parts {
			gene := byCount[rank]
			steps += kept(gene)
			share += math.Pow(counts[gene], 0.75) / total
			for float64(len(z.rows)) < share*float64(noiseSlots*n) {
				z.rows = append(z.rows, v.rowOf[gene])
			}
		}
		z.weight = float32(share * float64(parts))
		v.crowding[part] = max(kept(byCount[part])/steps, math.Pow(counts[byCount[part]], 0.75)/total*float64(parts))
		random.Stream(seed, "node2vec noise", part).Shuffle(len(z.rows), func(i, j int) { z.rows[i], z.rows[j] = z.rows[j], z.rows[i] })
	})
}
