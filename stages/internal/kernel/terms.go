package kernel

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/pollux/pollux/stages/internal/linalg"
)

// constant is added to the whole kernel, and stands in for each label's mean.
const constant = 0.05

// A source is a network or the embedding. It gives a few terms of the kernel, each with 1 or 0 on its diagonal.
// A matrix k covers the k.N places from the given one on.
type source interface {
	// traces has the sum of each term's diagonal.
	traces() []float64
	// add adds the weighted terms to k.
	add(loop linalg.Loop, k *linalg.Symmetric, from int, weights []float64) error
	// dots returns each term's inner product with k's lower triangle.
	dots(loop linalg.Loop, k *linalg.Symmetric, from int) ([]float64, error)
}

// terms makes the sources, on genes in the model's order.
type terms struct {
	Data
	places    map[string]int32
	embedding *embedding
}

func newTerms(data Data, order []int) terms {
	t := terms{Data: data, places: map[string]int32{}}
	for place, gene := range order {
		t.places[data.Genes[gene]] = int32(place)
	}
	if data.Vectors.Rows > 0 {
		t.embedding = newEmbedding(data.Vectors, order)
	}
	return t
}

// each visits the networks and then the embedding. The sources cover at least the first so many places.
func (t terms) each(places int, visit func(i int, s source) error) error {
	for i := range t.Networks {
		net, err := t.Network(i)
		if err != nil {
			return err
		}
		if err := visit(i, newProfiles(net.Graph(), t.places, places).quickest(places)); err != nil {
			return err
		}
	}
	if t.embedding == nil {
		return nil
	}
	return visit(t.Networks, t.embedding)
}

// fill makes the kernel of all genes, and returns the sources' shares of its trace.
func (t terms) fill(loop linalg.Loop, k *linalg.Symmetric, weights [][]float64) (shares []float64, err error) {
	reset(k)
	err = t.each(k.N, func(i int, s source) error {
		shares = append(shares, floats.Dot(weights[i], s.traces()))
		return s.add(loop, k, 0, weights[i])
	})
	floats.Scale(1/math.Max(floats.Sum(shares), math.SmallestNonzeroFloat32), shares)
	return shares, err
}

// reset leaves only the constant and the ridge.
func reset(k *linalg.Symmetric) {
	for i := range k.N {
		row := k.Row(i)
		for j := range row {
			row[j] = constant
		}
		row[i]++
	}
}
