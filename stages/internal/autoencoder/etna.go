package autoencoder

import (
	"slices"

	"github.com/pollux/pollux/stages/internal/nn"
)

// An Alignment draws two species' models into one space: it trains each one's encoder
// so that the other's decoder makes a gene's code into the profile of its ortholog.
type Alignment struct {
	models [2]*Model
	pairs  [][2]int32
	// orthologs counts each gene's pairs.
	orthologs [2][]float32
	adam      *nn.Adam
}

// AlignmentBytes is the memory of an Alignment of so many genes in all, beside its models'.
func (s Settings) AlignmentBytes(genes int) int64 {
	return 8 * int64(s.Hidden) * int64(genes+2*s.Dim)
}

// AlignmentSeconds is about the time of its pass on one core.
func (s Settings) AlignmentSeconds(genes, pairs int) float64 {
	return 0.8 * s.Seconds(genes) * float64(pairs) / float64(genes)
}

// Align takes models with the same settings, and at least two pairs of their genes.
func Align(models [2]*Model, pairs [][2]int32) *Alignment {
	a := &Alignment{models: models, pairs: pairs}
	a.adam = nn.NewAdam(models[0].settings.Rate, slices.Concat(models[0].encoder(), models[1].encoder())...)
	for side, m := range models {
		a.orthologs[side] = make([]float32, m.Genes())
		for _, pair := range pairs {
			a.orthologs[side][pair[side]]++
		}
	}
	return a
}

// State returns all that training changes, in the models too.
func (a *Alignment) State() nn.State {
	return slices.Concat(a.models[0].State(), a.models[1].State(), a.adam.State())
}

// Pass is an epoch over the pairs.
func (a *Alignment) Pass() nn.Pass {
	return batches(a.models[0].settings, "ortholog batches", len(a.pairs), a.step)
}

func (a *Alignment) step(batch []int) (total float64) {
	a.adam.Begin()
	var weights [2][]float32
	for side, m := range a.models {
		genes := make([]int, len(batch))
		for i, pair := range batch {
			genes[i] = int(a.pairs[pair][side])
			weights[side] = append(weights[side], 1/(a.orthologs[side][genes[i]]*float32(len(batch))))
		}
		m.load(genes)
	}
	// The decoders stand still, so one direction's step changes nothing that the other reads.
	for side, m := range a.models {
		loss, gradient := a.models[1-side].reconstruct(a.adam, m.encode(m.batch, true), weights[side])
		m.learnEncoder(a.adam, gradient)
		total += loss
	}
	return total
}
