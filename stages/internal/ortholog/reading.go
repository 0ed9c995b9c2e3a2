package ortholog

import (
	"fmt"
	"slices"
)

// A reading takes each species' genes from one source.
type reading struct {
	hits [2][]hit
	how  string
	// count is of pairs, and paired of the genes in them, in the species with fewer.
	count, paired int
	// groups counts those with genes of both species.
	groups int
}

func newReading(hits [2][]hit, how string) reading {
	r, paired := reading{hits: hits, how: how}, [2]map[int32]bool{{}, {}}
	r.eachGroup(func(members [2][]hit) {
		r.groups++
		r.count += len(members[0]) * len(members[1])
		for side := range members {
			for _, h := range members[side] {
				paired[side][h.gene] = true
			}
		}
	})
	r.paired = min(len(paired[0]), len(paired[1]))
	return r
}

// eachGroup visits the groups that have genes of both species.
func (r reading) eachGroup(visit func(members [2][]hit)) {
	for rest := r.hits; len(rest[0]) > 0 && len(rest[1]) > 0; {
		var members [2][]hit
		group := min(rest[0][0].group, rest[1][0].group)
		for side, hits := range rest {
			end := 0
			for end < len(hits) && hits[end].group == group {
				end++
			}
			members[side], rest[side] = hits[:end], hits[end:]
		}
		if len(members[0]) > 0 && len(members[1]) > 0 {
			visit(members)
		}
	}
}

func (r reading) pairs() (pairs [][2]int32) {
	r.eachGroup(func(members [2][]hit) {
		for _, a := range members[0] {
			for _, b := range members[1] {
				pairs = append(pairs, [2]int32{a.gene, b.gene})
			}
		}
	})
	slices.SortFunc(pairs, func(a, b [2]int32) int { return slices.Compare(a[:], b[:]) })
	return slices.Compact(pairs)
}

// byRows returns the reading of rows that pairs the most genes, and of equals the one in the table's own order.
func (s *sheet) byRows() (best reading) {
	s.byRow.eachPair(func(a, b source) {
		if a == b {
			return
		}
		if r := newReading(withSwapped(s.byRow.at(a, b), s.byRow.at(b, a)), fmt.Sprintf("the rows' %s and %s", s.describe(a), s.describe(b))); r.paired > best.paired {
			best = r
		}
	})
	return best
}

// withSwapped adds the rows that have their two genes the other way round, and none the right way.
func withSwapped(hits, swapped [2][]hit) [2][]hit {
	taken := map[uint64]bool{}
	for _, h := range slices.Concat(hits[:]...) {
		taken[h.group] = true
	}
	all := [2][]hit{slices.Clone(hits[0]), slices.Clone(hits[1])}
	reading{hits: swapped}.eachGroup(func(members [2][]hit) {
		if !taken[members[0][0].group] {
			all = [2][]hit{append(all[0], members[0]...), append(all[1], members[1]...)}
		}
	})
	return [2][]hit{sorted(all[0]), sorted(all[1])}
}
