package geneid

import (
	"slices"
	"strings"
)

// A Table says which ids belong to one gene, by any number of sources. The zero Table is empty.
type Table struct {
	genes [][]name
	uses  map[string][]use
	kinds map[string]int
	// owners joins the rows of STRING's and GeneMANIA's files by their first column.
	owners map[string]int32
}

type name struct{ id, kind string }

// A use is an id's place among a gene's names.
type use struct {
	gene      int32
	isSynonym bool
}

// synonym is the kind of a former or informal name, which is mapped from but never to.
const synonym = "synonym"

func (t *Table) newGene() int32 {
	t.genes = append(t.genes, nil)
	return int32(len(t.genes) - 1)
}

func (t *Table) add(gene int32, kind, id string) {
	id = Plain(id)
	if IsGap(id) || id == "NA" || kind == "" || slices.Contains(t.genes[gene], name{id, kind}) {
		return
	}
	if t.uses == nil {
		t.uses, t.kinds = map[string][]use{}, map[string]int{}
	}
	id = strings.Clone(id)
	// A gene has one symbol: the first, and any other is a synonym.
	if kind == Symbol && slices.ContainsFunc(t.genes[gene], isSymbol) {
		kind = synonym
	}
	t.genes[gene], t.uses[id] = append(t.genes[gene], name{id, kind}), append(t.uses[id], use{gene, kind == synonym})
	t.kinds[kind]++
}

// Empty reports whether the table knows no id.
func (t *Table) Empty() bool { return len(t.uses) == 0 }

// reconcile settles the symbols of the genes from the given one on. Sources of different dates disagree, and the
// first wins: where just one earlier symbol goes with a gene's Entrez or Ensembl ids, its own becomes a synonym of that.
func (t *Table) reconcile(first int) {
	for gene := first; first > 0 && gene < len(t.genes); gene++ {
		var earlier []string
		for _, n := range t.genes[gene] {
			for _, u := range t.uses[n.id] {
				if other := t.genes[u.gene]; int(u.gene) < first && (n.kind == Entrez || n.kind == Ensembl || n.kind == Protein) {
					if at := slices.IndexFunc(other, isSymbol); at >= 0 && !slices.Contains(earlier, other[at].id) {
						earlier = append(earlier, other[at].id)
					}
				}
			}
		}
		if own := slices.IndexFunc(t.genes[gene], isSymbol); own >= 0 && len(earlier) == 1 && earlier[0] != t.genes[gene][own].id {
			id := t.genes[gene][own].id
			t.genes[gene][own].kind = synonym
			t.uses[id][slices.Index(t.uses[id], use{int32(gene), false})].isSynonym = true
			t.add(int32(gene), Symbol, earlier[0])
		}
	}
}

func isSymbol(n name) bool { return n.kind == Symbol }
