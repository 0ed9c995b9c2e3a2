package network

import (
	"hash/maphash"
	"strings"
)

// A numbering numbers genes in the order that they come. It is a hash table that holds each id in its
// slot, as a map's pointer to the text would cost two more cache misses for every row of a large file.
type numbering struct {
	genes []string
	slots []slot // a power of two of them, at most half in use
	sum   int32  // keeps prefetch's reads from being compiled away
}

type slot struct {
	taken  int32 // the gene's number plus one
	length uint8 // of start
	start  [inSlot]byte
}

// inSlot is more than the length of Ensembl's ids. A longer id is also compared with its gene.
const inSlot = 19

var seed = maphash.MakeSeed()

func hash(gene string) uint64 { return maphash.String(seed, gene) }

// number returns a gene's number, and whether that is new.
func (n *numbering) number(gene string) (number int32, isNew bool) {
	if 2*len(n.genes) >= len(n.slots) {
		n.grow()
	}
	s := n.find(gene)
	isNew = s.taken == 0
	if isNew {
		n.genes = append(n.genes, strings.Clone(gene))
		s.fill(gene, len(n.genes)-1)
	}
	return s.taken - 1, isNew
}

// find returns the gene's slot, or the empty one where it belongs.
func (n *numbering) find(gene string) *slot {
	start, mask := gene[:min(len(gene), inSlot)], uint64(len(n.slots)-1)
	for i := hash(gene); ; i++ {
		s := &n.slots[i&mask]
		if s.taken == 0 || string(s.start[:s.length]) == start && (len(gene) < inSlot || n.genes[s.taken-1] == gene) {
			return s
		}
	}
}

// prefetch brings the hashes' slots into the processor's cache. Asked for together, they take little longer than one.
func (n *numbering) prefetch(hashes []uint64) {
	if n.slots == nil {
		return
	}
	mask := uint64(len(n.slots) - 1)
	for _, i := range hashes {
		n.sum += n.slots[i&mask].taken + n.slots[(i+1)&mask].taken
	}
}

func (s *slot) fill(gene string, number int) {
	s.taken, s.length = int32(number+1), uint8(copy(s.start[:], gene))
}

func (n *numbering) grow() {
	n.slots = make([]slot, max(16, 2*len(n.slots)))
	for number, gene := range n.genes {
		n.find(gene).fill(gene, number)
	}
}
