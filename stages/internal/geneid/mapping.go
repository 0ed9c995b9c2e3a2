package geneid

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Mapper turns ids into those of a target, by one rule: an id that is the target's stays;
// any other becomes the one target id of the genes that have it as a name or, failing
// those, as a synonym. An id with several such is ambiguous, and is lost like an unknown one.
type Mapper struct {
	// Type is the target's, if that is a type.
	Type  string
	table *Table
	// own returns the target's form of an id that needs no table, and accept that of a gene's name.
	own    func(id string) (string, bool)
	accept func(name) (string, bool)
	// stranger says whether an id that the table lacks stays.
	stranger func(id string) bool
	done     map[string]string
	// Kept counts the distinct ids that stayed, Tidied those that lost a decoration, and Mapped the others that were not lost.
	Kept, Tidied, Mapped int
	lost                 map[string][]string // with their candidates
}

// ToList maps onto the given genes.
func (t *Table) ToList(genes []string) *Mapper {
	targets := make(map[string]string, len(genes))
	for _, gene := range genes {
		if plain := Plain(gene); targets[plain] == "" {
			targets[plain] = gene
		}
	}
	for _, gene := range genes {
		targets[gene] = gene
	}
	own := func(id string) (string, bool) {
		gene, ok := targets[id]
		return gene, ok
	}
	return t.newMapper(own, func(n name) (string, bool) { return own(n.id) }, func(string) bool { return false })
}

// ToType maps to a type of id. An id that the table lacks stays if it looks like that type, or if the type is Auto and the table empty.
func (t *Table) ToType(kind string) (*Mapper, error) {
	asTheyAre := kind == Auto && t.Empty()
	if kind == Auto {
		kind = Symbol
		if 2*t.yeastGenes() > len(t.genes) {
			kind = ORF
		}
	}
	if !t.Empty() && t.kinds[kind] == 0 {
		return nil, fmt.Errorf("the tables of ids have no %s; set id_type to one of %s", kind, strings.Join(slices.Sorted(maps.Keys(t.kinds)), ", "))
	}
	own := func(id string) (string, bool) {
		return id, slices.ContainsFunc(t.uses[id], func(u use) bool { return slices.Contains(t.genes[u.gene], name{id, kind}) })
	}
	stranger := func(id string) bool {
		// Some symbols look like ORFs or UniProt's ids.
		shape := Shape(id)
		return asTheyAre || shape == kind || kind == Symbol && t.Empty() && !slices.Contains([]string{Entrez, Ensembl, Protein}, shape)
	}
	m := t.newMapper(own, func(n name) (string, bool) { return n.id, n.kind == kind }, stranger)
	m.Type = kind
	return m, nil
}

func (t *Table) yeastGenes() (count int) {
	for _, names := range t.genes {
		if slices.ContainsFunc(names, func(n name) bool { return n.kind == ORF && Shape(n.id) == ORF }) {
			count++
		}
	}
	return count
}

func (t *Table) newMapper(own func(string) (string, bool), accept func(name) (string, bool), stranger func(string) bool) *Mapper {
	return &Mapper{table: t, own: own, accept: accept, stranger: stranger, done: map[string]string{}, lost: map[string][]string{}}
}

// candidates returns the target ids of the genes that use an id in the given way. Where those
// genes have none, it goes on through their other names, which joins two tables.
func (m *Mapper) candidates(id string, asSynonym, further bool) (found []string) {
	for _, u := range m.table.uses[id] {
		for _, n := range m.table.genes[u.gene] {
			if u.isSynonym != asSynonym || n.kind == synonym {
				continue
			}
			if further {
				found = append(found, m.candidates(n.id, false, false)...)
			} else if target, ok := m.accept(n); ok {
				found = append(found, target)
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// Map returns an id's target, or "" if it is lost.
func (m *Mapper) Map(id string) string {
	target, done := m.done[id]
	if !done {
		id = strings.Clone(id)
		target = m.resolve(id)
		m.done[id] = target
	}
	return target
}

// MayMap is false for most ids that a Mapper onto a list would lose. Unlike Map it
// remembers nothing, which suits a large file that is mostly about other genes.
func (m *Mapper) MayMap(id string) bool {
	plain := Plain(id)
	_, own := m.own(plain)
	return own || m.table.uses[plain] != nil
}

func (m *Mapper) resolve(id string) string {
	plain := Plain(id)
	target, ok := m.own(id)
	if !ok {
		target, ok = m.own(plain)
	}
	var found []string
	for _, way := range []struct{ asSynonym, further bool }{{false, false}, {false, true}, {true, false}, {true, true}} {
		if !ok && found == nil {
			found = m.candidates(plain, way.asSynonym, way.further)
		}
	}
	if !ok && found == nil && m.stranger(plain) {
		target, ok = plain, true
	}
	switch {
	case ok && target == id:
		m.Kept++
	case ok:
		m.Tidied++
	case len(found) == 1:
		m.Mapped++
		target = found[0]
	default:
		m.lost[id], target = found, ""
	}
	return target
}
