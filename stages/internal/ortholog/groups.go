package ortholog

import (
	"fmt"
	"slices"
)

// groupedBy returns the reading that pairs the most genes, if the column has the groups.
func (s *sheet) groupedBy(column int) (best reading) {
	x := index{{}, {}}
	for side, bySource := range s.byTaxon {
		for at, hits := range bySource {
			for _, h := range hits {
				if keys := s.keys[h.group]; at.column != column && column < len(keys) && keys[column] != 0 {
					x[side][at] = append(x[side][at], hit{keys[column], h.gene})
				}
			}
		}
	}
	x.sort()
	x.eachPair(func(a, b source) {
		if a.taxon == b.taxon && (s.taxon >= 0 || a != b) {
			return
		}
		how := fmt.Sprintf("the groups in %s, with genes in %s and %s", s.describe(source{column: column}), s.describe(a), s.describe(b))
		if r := newReading(x.at(a, b), how); r.paired > best.paired {
			best = r
		}
	})
	return best
}

// maxMeanGroup is far above the genes that a species has in a mean group of orthologs, and far below those on a chromosome.
const maxMeanGroup = 5

// isOrthology reports whether the groups are small, and pair half of the genes in them.
func (r reading) isOrthology() bool {
	return r.paired <= maxMeanGroup*r.groups && 2*r.paired >= min(len(r.hits[0]), len(r.hits[1]))
}

// byHeading returns the reading of a column such as homolog_id, if that has groups. Their numbers may look like genes, so no other is tried.
func (s *sheet) byHeading() reading {
	if column := slices.IndexFunc(s.header.Fields, eitherHeading.MatchString); column >= 0 && s.headed == nil {
		if r := s.groupedBy(column); r.isOrthology() {
			return r
		}
	}
	return reading{}
}

// best returns the reading that pairs the most genes. An unlikely one of groups gives way to one of rows that pairs the least that will do.
func (s *sheet) best(least int) (best reading, doubt string) {
	if best = s.byHeading(); best.paired >= least {
		return best, ""
	}
	best = s.byRows()
	grouped, doubt := s.byGroups()
	if grouped.paired <= best.paired || doubt != "" && !grouped.isOrthology() && best.paired >= least {
		return best, ""
	}
	return grouped, doubt
}

// byGroups returns the reading with the most groups of both species. Any column of repeated values pairs
// genes, so one without a known heading must look like orthology and have no rival. doubt says why it does not.
func (s *sheet) byGroups() (best reading, doubt string) {
	width := 0
	for _, keys := range s.keys {
		width = max(width, len(keys))
	}
	all := []reading{{}, {}}
	for column := range width {
		if slices.Contains(s.headed, column) || s.headed == nil && column != s.taxon {
			all = append(all, s.groupedBy(column))
		}
	}
	slices.SortStableFunc(all, func(a, b reading) int { return b.groups - a.groups })
	switch best, next := all[0], all[1]; {
	case s.headed != nil || best.groups == 0:
	case !best.isOrthology():
		doubt = fmt.Sprintf("%s do not look like orthologs: %d groups make %d pairs of %d genes", best.how, best.groups, best.count, best.paired)
	case 2*next.groups > best.groups && next.isOrthology() && !best.agreesWith(next):
		doubt = fmt.Sprintf("the orthologs may be %s, or %s", best.how, next.how)
	}
	return all[0], doubt
}

func (r reading) agreesWith(other reading) bool {
	return r.count == other.count && r.count <= MaxPairs && slices.Equal(r.pairs(), other.pairs())
}
