package ortholog

import (
	"cmp"
	"maps"
	"slices"
)

// A source is where a species' genes may be: a column and, in a table of groups, a taxon.
type source struct {
	column int
	taxon  string
}

// A hit is a gene in a group. In a table of pairs, each row is a group.
type hit struct {
	group uint64
	gene  int32
}

func sorted(hits []hit) []hit {
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.gene, b.gene)) })
	return slices.Compact(hits)
}

// An index has each species' hits in each source.
type index [2]map[source][]hit

func (x index) add(at source, group uint64, found [2][]int32) {
	for side, genes := range found {
		for _, gene := range genes {
			x[side][at] = append(x[side][at], hit{group, gene})
		}
	}
}

func (x index) sort() {
	for _, bySource := range x {
		for at, hits := range bySource {
			bySource[at] = sorted(hits)
		}
	}
}

func (x index) at(a, b source) [2][]hit { return [2][]hit{x[0][a], x[1][b]} }

// maxSources bounds the search in a very wide table, or one of very many species.
const maxSources = 16

// eachPair visits, in the table's order, every choice among the two species' richest sources.
func (x index) eachPair(visit func(a, b source)) {
	inOrder := func(a, b source) int { return cmp.Or(a.column-b.column, cmp.Compare(a.taxon, b.taxon)) }
	var richest [2][]source
	for side, hits := range x {
		all := slices.SortedFunc(maps.Keys(hits), func(a, b source) int { return cmp.Or(len(hits[b])-len(hits[a]), inOrder(a, b)) })
		richest[side] = all[:min(len(all), maxSources)]
		slices.SortFunc(richest[side], inOrder)
	}
	for _, a := range richest[0] {
		for _, b := range richest[1] {
			visit(a, b)
		}
	}
}
