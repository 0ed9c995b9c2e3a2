package andes

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/andes"
	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/geneset"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

// A side is an input of sets: a collection, or queries, which are lists of any size and have no background of their own.
type side struct {
	input   string
	sets    []geneset.Set
	queries bool
	species *species
	// ids has what the input calls each gene of the universe.
	ids map[int32][]string
	// matched is kept for a twin, which is a side with the same files.
	matched geneset.Match
	twin    *side
	andes.Side
}

// written returns the id by which set i has a gene.
func (s *side) written(i int, gene int32) string {
	ids := s.ids[gene]
	for _, id := range ids[1:] {
		if slices.Contains(s.sets[i].Genes, id) {
			return id
		}
	}
	return ids[0]
}

func (s *side) allGenes() (genes []string) {
	for _, set := range s.sets {
		genes = append(genes, set.Genes...)
	}
	return genes
}

func (s *side) names() (names []string) {
	for _, set := range s.sets {
		names = append(names, set.Name)
	}
	return names
}

// match cuts the sets to their species. A collection's background is then all its genes.
func (u *universe) match(s *side) error {
	if !slices.ContainsFunc(s.sets, func(set geneset.Set) bool { return len(set.Genes) > 0 }) {
		return fmt.Errorf("the input %s has no genes; if it is a table, none passes fdr", s.input)
	}
	if s.twin != nil && s.twin.species == s.species {
		s.matched, s.ids = s.twin.matched, s.twin.ids
	} else if err := s.findGenes(u.known); err != nil {
		return fmt.Errorf("input %s: %w", s.input, err)
	}
	m := s.matched
	u.Note("%s: %s", s.input, m.Summary())
	if m.Unmatched > 0 {
		u.Note("%s: left out %d sets with no gene that matched", s.input, m.Unmatched)
	}
	s.sets, s.Sets, u.mappers = slices.Clone(m.Sets), slices.Clone(m.Members), append(u.mappers, m.Mapper)
	if !s.queries {
		s.Background = andes.Union(s.Sets...)
	}
	return nil
}

// findGenes sets matched, with places in the universe for members, and ids.
func (s *side) findGenes(known *geneid.Table) (err error) {
	if s.matched, err = geneset.MatchGenes(s.sets, s.species.ids, known); err != nil {
		return err
	}
	places := make([]int32, len(s.species.ids))
	for at, id := range s.species.ids {
		places[at] = s.species.position[id]
	}
	for i, members := range s.matched.Members {
		for k, at := range members {
			members[k] = places[at]
		}
		slices.Sort(members)
		s.matched.Members[i] = slices.Compact(members)
	}
	s.ids = map[int32][]string{}
	for _, id := range s.matched.FoundIDs() {
		gene := s.species.position[s.matched.Map(id)]
		s.ids[gene] = append(s.ids[gene], id)
	}
	return nil
}

// restrict gives the side the user's background, if there is one, and cuts its sets to that.
func (u *universe) restrict(s *side, background workflow.File) error {
	if !workflow.Given(background) {
		return nil
	}
	genes, err := workflow.Parse(u.Job, background, table.ReadList)
	if err != nil {
		return err
	}
	list := &side{input: "the background of " + s.input, sets: []geneset.Set{{Genes: genes}}, species: s.species}
	if err := u.match(list); err != nil {
		return err
	}
	s.Background = list.Background
	for i, set := range s.Sets {
		s.Sets[i] = andes.Within(set, s.Background)
	}
	return nil
}

// fit cuts to the background those lists that are too long to be drawn from it, or all of them.
func (u *universe) fit(s *side, all bool) {
	for i, set := range s.Sets {
		if all || len(set) >= len(s.Background) {
			s.Sets[i] = andes.Within(set, s.Background)
			u.Note("%s has %d genes, of which only the %d in its background were used", s.sets[i].Name, len(set), len(s.Sets[i]))
		}
	}
}

// filter keeps the sets whose size is within the limits, and below the background's.
func (u *universe) filter(s *side, least, most int) error {
	var small, large, whole, kept int
	for i, set := range s.Sets {
		switch n := len(set); {
		case n < least:
			small++
		case n > most:
			large++
		case n >= len(s.Background):
			whole++
		default:
			s.sets[kept], s.Sets[kept], kept = s.sets[i], set, kept+1
		}
	}
	s.sets, s.Sets = s.sets[:kept], s.Sets[:kept]
	reasons := slices.DeleteFunc([]string{
		fmt.Sprintf("%d with fewer than %d genes", small, least), fmt.Sprintf("%d with more than %d", large, most),
		fmt.Sprintf("%d as large as their background of %d genes", whole, len(s.Background)),
	}, func(reason string) bool { return strings.HasPrefix(reason, "0 ") })
	if kept == 0 {
		return fmt.Errorf("no set of the input %s is left: there were %s", s.input, strings.Join(reasons, ", "))
	}
	if len(reasons) > 0 {
		u.Note("%s: kept %d sets, and left out %s", s.input, kept, strings.Join(reasons, ", "))
	}
	return nil
}

// widen gives p a larger background if the collection's own genes are so few that a random set of them is much like a real one.
// That is the other side's with its own; or all its species' genes, if those are also few or of another.
func (u *universe) widen(s, other *side) {
	const leastTimesLargest = 5
	enough := 0
	for _, set := range s.Sets {
		enough = max(enough, leastTimesLargest*len(set))
	}
	if len(s.Background) >= enough {
		return
	}
	wider, whose := andes.Union(s.Background, other.Background), "of both inputs"
	if s.species != other.species || len(wider) < enough {
		wider, whose = s.species.everything(), "of its species"
	}
	if len(wider) > len(s.Background) {
		s.Wider = wider
		u.Note("%s: its %d genes are too few to be a background, so p, but not z, takes all %d genes %s", s.input, len(s.Background), len(wider), whose)
	}
}

// reach is the genes that a side's sets, or random ones in their place, may have.
func (u *universe) reach(s *side) andes.Pool {
	if s.queries {
		return u.whole.everything()
	}
	return s.Pool()
}

const setsFile = "sets.tsv"

func (u *universe) writeSets(sides ...*side) error {
	return u.Write(setsFile, func(out io.Writer) error {
		w := table.NewWriter(out, "set", "input", "size", "description")
		for _, s := range sides {
			for i, set := range s.sets {
				w.Text(set.Name, s.input).Int(len(s.Sets[i])).Text(set.Description).EndRow()
			}
		}
		return w.Flush()
	})
}
