package ontology

import (
	"strings"

	"github.com/pollux/pollux/stages/internal/table"
)

func parentsColumn(header table.Row) int {
	return max(header.Find("is_a"), header.Find("parents"), header.Find("parent"))
}

func isParentsHeader(row table.Row) bool {
	return parentsColumn(row) > 0 && !strings.Contains(row.Text, ": ") // as an OBO file's lines have
}

// readParents reads rows of a term and its parents. A term may have a row for each, and a root needs none.
func readParents(r *table.Reader) (*Ontology, error) {
	o, header := &Ontology{byID: map[string]*Term{}}, r.TakeHeader()
	ids, names, parents := max(0, header.Find("id")), header.Find("name"), parentsColumn(header)
	find := func(id string) *Term {
		if id = strings.Clone(id); o.byID[id] == nil {
			o.byID[id] = &Term{ID: id, line: r.Line}
			o.Terms = append(o.Terms, o.byID[id])
		}
		return o.byID[id]
	}
	for r.Next() {
		term := find(r.Field(ids))
		if names >= 0 {
			term.Name = strings.Clone(r.Field(names))
		}
		for id := range strings.FieldsFuncSeq(r.Field(parents), func(c rune) bool { return strings.ContainsRune("|;, ", c) }) {
			if !table.IsMissing(id) {
				term.parentIDs = append(term.parentIDs, reference{find(id).ID, r.Line})
			}
		}
	}
	return o, o.link(r)
}
