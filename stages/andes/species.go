package andes

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/embeddings"
	"github.com/pollux/pollux/stages/internal/andes"
	"github.com/pollux/pollux/stages/internal/table"
)

// A species is the genes that an input is matched to: the whole universe, or one of the two in a joint embedding.
type species struct {
	name string
	// ids are sorted, and position has each one's place in the universe. A gene that was renamed has both its ids.
	ids      []string
	position map[string]int32
	// marks are the ids that tell an input of this species from one of the other.
	marks []string
}

func newSpecies(name string, position map[string]int32) *species {
	return &species{name: name, ids: slices.Sorted(maps.Keys(position)), position: position}
}

func (s *species) everything() andes.Pool {
	return andes.Union(slices.Collect(maps.Values(s.position)))
}

// among returns the ids of the pool's genes, and the gene of each.
func (s *species) among(pool andes.Pool) (ids []string, genes []int32) {
	for _, id := range s.ids {
		if _, in := slices.BinarySearch(pool, s.position[id]); in {
			ids, genes = append(ids, id), append(genes, s.position[id])
		}
	}
	return ids, genes
}

// readOrigins divides a joint embedding's genes between its two species.
func (u *universe) readOrigins(c Common) error {
	ids, names := [2]map[string]int32{{}, {}}, [2]map[string]int32{{}, {}}
	err := u.Read(c.Origins, func(name string, content io.Reader) error {
		return table.ReadColumns(name, content, []string{"gene", "id", "input"}, func(r *table.Reader, fields []string) error {
			side := slices.Index(embeddings.Species[:], fields[2])
			if side < 0 {
				return r.Errorf("the input must be networks or other, not %q", fields[2])
			}
			if at, ok := u.whole.position[fields[0]]; ok {
				ids[side][strings.Clone(fields[1])] = at
				if fields[0] != fields[1] {
					names[side][u.genes[at]] = at
				}
			}
			return nil
		})
	})
	if err != nil {
		return fmt.Errorf("%w; if this is not the %s of embedding.etna, give the embedding's file alone", err, embeddings.OriginsFile)
	} else if len(ids[0]) == 0 || len(ids[1]) == 0 {
		return fmt.Errorf("%s does not name genes of two species in %s", u.Origin(c.Origins), u.Origin(c.Embedding))
	}
	shared := 0
	for id := range ids[0] {
		if _, inBoth := ids[1][id]; inBoth {
			shared++
		}
	}
	// Where most ids are shared, that one network lacks an id tells only of that network's coverage.
	u.alike = 2*shared > min(len(ids[0]), len(ids[1]))
	for side, name := range embeddings.Species {
		renamed := slices.Sorted(maps.Keys(names[side]))
		maps.Copy(names[side], ids[side])
		s := newSpecies(name, names[side])
		s.marks = s.ids
		if u.alike {
			s.marks = renamed
		}
		u.joint = append(u.joint, s)
	}
	return nil
}

// both is the choice that takes any gene by its name in the embedding.
const both = "both"

// A choice is the parameter that gives an input's species.
type choice struct{ input, parameter, value string }

// speciesOf returns the species that was chosen, or else the one with more than twice as many of the genes.
// Of two that share most ids it is the first, unless that is taken.
func (u *universe) speciesOf(c choice, allGenes func() []string, taken *species) (*species, error) {
	if u.joint == nil || c.value == both {
		return u.whole, nil
	}
	if side := slices.Index(embeddings.Species[:], c.value); side >= 0 {
		return u.joint[side], nil
	}
	var found [2]int
	genes := slices.Compact(slices.Sorted(slices.Values(allGenes())))
	for side, s := range u.joint {
		mapper := u.known.ToList(s.marks)
		for _, gene := range genes {
			// A mapper would find a shared id under a prefix that it knows.
			if target := mapper.Map(gene); target == gene || target != "" && !u.alike {
				found[side]++
			}
		}
	}
	for side, s := range u.joint {
		if found[side] > 2*found[1-side] {
			u.Note("%s: by its ids, its species is that of the embedding's input %s", c.input, s.name)
			return s, nil
		}
	}
	if !u.alike && found[0] > 0 {
		return nil, fmt.Errorf("the input %s has about as many genes of either species of the embedding, %d and %d; set %s to networks, other or both", c.input, found[0], found[1], c.parameter)
	}
	s := u.joint[0]
	if s == taken {
		s = u.joint[1]
	}
	u.Note("%s: its ids do not tell its species, so it is taken as that of the embedding's input %s; %s sets another", c.input, s.name, c.parameter)
	return s, nil
}
