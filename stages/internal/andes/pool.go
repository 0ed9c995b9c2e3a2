package andes

import (
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/pollux/pollux/stages/internal/linalg"
)

// A Pool is the sorted genes that some sets are drawn from or have.
type Pool []int32

// Everything returns the Pool of n genes.
func Everything(n int) Pool { return linalg.Span(n) }

// Union returns the Pool of all the lists' genes.
func Union(lists ...[]int32) Pool {
	var in []bool
	for _, list := range lists {
		for _, gene := range list {
			if int(gene) >= len(in) {
				in = append(in, make([]bool, int(gene)+1-len(in))...)
			}
			in[gene] = true
		}
	}
	var pool Pool
	for gene, has := range in {
		if has {
			pool = append(pool, int32(gene))
		}
	}
	return pool
}

// placesOf returns the place in the list of each of n genes, or -1.
func placesOf(list []int32, n int) []int32 {
	places := slices.Repeat([]int32{-1}, n)
	for i, gene := range list {
		places[gene] = int32(i)
	}
	return places
}

// places returns the sets with each gene replaced by its place in the pool.
func (p Pool) places(sets ...[]int32) [][]int32 {
	place, local := placesOf(p, int(p[len(p)-1])+1), make([][]int32, len(sets))
	for i, set := range sets {
		local[i] = make([]int32, len(set))
		for j, gene := range set {
			local[i][j] = place[gene]
		}
	}
	return local
}

// Without returns the genes of a sorted set that another lacks.
func Without(set, other []int32) (rest []int32) {
	for _, gene := range set {
		for len(other) > 0 && other[0] < gene {
			other = other[1:]
		}
		if len(other) == 0 || other[0] != gene {
			rest = append(rest, gene)
		}
	}
	return rest
}

// Within returns the genes that two sorted sets share.
func Within(set, other []int32) []int32 { return Without(set, Without(set, other)) }

// Overlap counts the genes that two sorted sets share.
func Overlap(a, b []int32) (count int) {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] < b[0]:
			a = a[1:]
		case a[0] > b[0]:
			b = b[1:]
		default:
			count, a, b = count+1, a[1:], b[1:]
		}
	}
	return count
}

// sizes returns the distinct sizes of the sets, ascending.
func sizes(sets [][]int32) (all []int) {
	for _, set := range sets {
		all = append(all, len(set))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

var decks = sync.Pool{New: func() any { return new([]int32) }}

// sample draws n of the pool's genes without replacement. Every prefix is a random sample too.
func sample(rng *rand.Rand, pool []int32, n int) []int32 {
	held := decks.Get().(*[]int32)
	defer decks.Put(held)
	*held = append((*held)[:0], pool...)
	deck := *held
	for i := range n {
		j := i + rng.IntN(len(deck)-i)
		deck[i], deck[j] = deck[j], deck[i]
	}
	return slices.Clone(deck[:n])
}
