package ontology

import (
	"strings"

	"github.com/pollux/pollux/stages/internal/table"
)

func parentsColumn(header table.Row) int {
	return max(header.Find("is_a"), header.Find("parents"), header.Find("parent"))
}

func isParentsHeader(row table.Row) bool {
	return parentsColumn(row) >= 0 && parentsColumn(row) != max(0, row.Find("id")) && !strings.Contains(row.Text, ": ") // as an OBO file's lines have
}

// readParents reads rows of a term and its parents. A term may have a row for each.
func readParents(r *table.Reader) (*Ontology, error) {
	o, header := &Ontology{byID: map[string]*Term{}}, r.TakeHeader()
	ids, names, parents := max(0, header.Find("id")), header.Find("name"), parentsColumn(header)
	for r.Next() {
		term := o.byID[r.Field(ids)]
		if term == nil {
			term = &Term{ID: strings.Clone(r.Field(ids)), line: r.Line}
			o.byID[term.ID], o.Terms = term, append(o.Terms, term)
		}
		if names >= 0 {
			term.Name = strings.Clone(r.Field(names))
		}
		for id := range strings.FieldsFuncSeq(r.Field(parents), func(c rune) bool { return strings.ContainsRune("|;, ", c) }) {
			if !table.IsMissing(id) {
				term.parentIDs = append(term.parentIDs, reference{strings.Clone(id), r.Line})
			}
		}
	}
	return o, o.link(r)
}
