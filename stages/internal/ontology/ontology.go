// Package ontology reads OBO ontologies, and files that associate genes with their terms.
package ontology

import (
	"fmt"
	"io"
	"strings"

	"github.com/pollux/pollux/stages/internal/table"
)

// A Term is a node of an ontology.
type Term struct {
	ID, Name, Namespace string
	Subsets             []string
	// Parents are by is_a and part_of, within the namespace.
	Parents []*Term
	// IsRoot is set if it has children but no parent.
	IsRoot bool

	line       int
	obsolete   bool
	replacedBy string
	parentIDs  []reference
	lineage    []*Term
}

type reference struct {
	id   string
	line int
}

// An Ontology has its terms by id, and by alternative id.
type Ontology struct {
	Terms []*Term
	byID  map[string]*Term
}

// Read reads the [Term] stanzas of an OBO file, or a table of terms and their parents.
func Read(name string, file io.Reader) (*Ontology, error) {
	return table.Read(name, file, func(r *table.Reader) (*Ontology, error) {
		if r.SkipTo(isParentsHeader) {
			return readParents(r)
		}
		o, alternatives, namespace := &Ontology{byID: map[string]*Term{}}, map[string]*Term{}, ""
		var term *Term
		for text, ok := r.NextText(); ok; text, ok = r.NextText() {
			tag, value, _ := strings.Cut(strings.TrimSpace(text), ":")
			value = strings.TrimSpace(value)
			id, rest, _ := strings.Cut(value, " ")
			switch {
			case tag == "[Term]":
				term = &Term{Namespace: namespace, line: r.Line}
				o.Terms = append(o.Terms, term)
			case strings.HasPrefix(tag, "["):
				term = nil
			case tag == "default-namespace":
				namespace = id
			case term == nil:
			case tag == "id":
				if other := o.byID[id]; other != nil {
					return nil, r.Errorf("the term %s is already on line %d", id, other.line)
				}
				term.ID, o.byID[id] = id, term
			case tag == "name":
				term.Name = value
			case tag == "namespace":
				term.Namespace = id
			case tag == "subset":
				term.Subsets = append(term.Subsets, id)
			case tag == "alt_id":
				alternatives[id] = term
			case tag == "is_obsolete":
				term.obsolete = id == "true"
			case tag == "replaced_by" && term.replacedBy == "":
				term.replacedBy = id
			case tag == "is_a":
				term.parentIDs = append(term.parentIDs, reference{id, r.Line})
			case tag == "relationship" && id == "part_of":
				parent, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
				term.parentIDs = append(term.parentIDs, reference{parent, r.Line})
			}
		}
		for id, term := range alternatives {
			if other := o.byID[id]; other == nil || other.obsolete {
				o.byID[id] = term
			}
		}
		return o, o.link(r)
	})
}

func (o *Ontology) link(r *table.Reader) error {
	if len(o.Terms) == 0 {
		return fmt.Errorf("%s: not an OBO file: it has no [Term]; nor a table with a term on each row, and a column is_a or parents", r.Name())
	}
	for _, term := range o.Terms {
		if term.ID == "" {
			return r.ErrorAt(term.line, "the term has no id")
		}
		for _, ref := range term.parentIDs {
			parent := o.byID[ref.id]
			if parent == nil {
				return r.ErrorAt(ref.line, "the parent %s of %s is not defined; is the file cut short, or does a root lack an entry of its own?", ref.id, term.ID)
			}
			// Only go.obo has edges between namespaces. Without them it gives what go-basic.obo does.
			if parent.Namespace == term.Namespace {
				term.Parents, parent.IsRoot = append(term.Parents, parent), len(parent.parentIDs) == 0
			}
		}
	}
	return nil
}

// Find returns the current term for an id, through alternative ids and replacements. It returns nil
// for an id that is not known, and for an obsolete term with no replacement.
func (o *Ontology) Find(id string) (term *Term, known bool) {
	term, known = o.byID[id]
	for hops := 0; term != nil && term.obsolete; hops++ {
		if hops > len(o.Terms) { // the replacements go in a circle
			return nil, known
		}
		term = o.byID[term.replacedBy]
	}
	return term, known
}

// Lineage returns the term and all its ancestors, each once, even in a cycle.
func (t *Term) Lineage() []*Term {
	if t.lineage == nil {
		seen := map[*Term]bool{t: true}
		t.lineage = []*Term{t}
		for i := 0; i < len(t.lineage); i++ {
			for _, parent := range t.lineage[i].Parents {
				if !seen[parent] {
					seen[parent], t.lineage = true, append(t.lineage, parent)
				}
			}
		}
	}
	return t.lineage
}

// Aspect returns bp, mf or cc for any usual name of one of GO's namespaces, and else "".
func Aspect(namespace string) string {
	switch strings.ToLower(namespace) {
	case "bp", "p", "process", "biological_process":
		return "bp"
	case "mf", "f", "function", "molecular_function":
		return "mf"
	case "cc", "c", "component", "cellular_component":
		return "cc"
	}
	return ""
}
