package ontology

import (
	"cmp"
	"math"
	"slices"
)

// Information is what it tells of a gene that it has a term (Resnik 1999): minus the natural
// logarithm of the share of the root's genes that the term, or any below it, has.
type Information struct {
	// ancestors has each annotated term's lineage, the most informative first, as places in terms.
	ancestors map[*Term][]int32
	terms     []*Term
	content   []float32
}

// NewInformation counts the terms' genes, each given as its own terms.
func NewInformation(genes [][]*Term) *Information {
	in := &Information{ancestors: map[*Term][]int32{}}
	place := map[*Term]int32{}
	var counts, lastGene []int
	for gene, own := range genes {
		for _, term := range own {
			for _, above := range term.Lineage() {
				at, seen := place[above]
				if !seen {
					at = int32(len(in.terms))
					place[above], in.terms, counts, lastGene = at, append(in.terms, above), append(counts, 0), append(lastGene, -1)
				}
				if lastGene[at] != gene {
					counts[at], lastGene[at] = counts[at]+1, gene
				}
			}
		}
	}
	for at, term := range in.terms {
		most := 0
		for _, above := range term.Lineage() {
			most, in.ancestors[term] = max(most, counts[place[above]]), append(in.ancestors[term], place[above])
		}
		in.content = append(in.content, float32(math.Log(float64(most)/float64(counts[at]))))
	}
	for _, lineage := range in.ancestors {
		slices.SortStableFunc(lineage, func(a, b int32) int { return cmp.Compare(in.content[b], in.content[a]) })
	}
	return in
}

// Has reports whether any gene has the term.
func (in *Information) Has(term *Term) bool { return in.ancestors[term] != nil }

// Resnik returns the similarity with one term of any other: the information
// of their most informative common ancestor, which is nil if they have none.
func (in *Information) Resnik(term *Term) func(other *Term) (similarity float32, ancestor *Term) {
	isAbove := make([]bool, len(in.terms))
	for _, at := range in.ancestors[term] {
		isAbove[at] = true
	}
	return func(other *Term) (float32, *Term) {
		for _, at := range in.ancestors[other] {
			if isAbove[at] {
				return in.content[at], in.terms[at]
			}
		}
		return 0, nil
	}
}
