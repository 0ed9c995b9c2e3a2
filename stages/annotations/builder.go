package annotations

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/geneset"
	"github.com/pollux/pollux/stages/internal/ontology"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

// A builder filters associations, and sorts them into sets.
type builder struct {
	spec
	ontology   *ontology.Ontology // or nil
	mapper     *geneid.Mapper
	only, drop map[string]bool           // evidence codes
	loose      map[string]*ontology.Term // the terms, without an ontology
	genes      map[*ontology.Term][]string
	rows       int
	skipped    map[string]int // by reason
	dates      []string
	unknown    string // one of the terms that the ontology lacks
}

func newBuilder(s spec) *builder {
	b := &builder{spec: s, loose: map[string]*ontology.Term{}, genes: map[*ontology.Term][]string{}, skipped: map[string]int{}}
	b.only, _ = codes(s.Evidence) // both have been checked
	b.drop, _ = codes(s.ExcludeEvidence)
	return b
}

const unknownTerm = "to a term that the ontology lacks"

func (b *builder) add(a ontology.Association) {
	b.rows++
	if geneid.IsDate(a.Gene) && !slices.Contains(b.dates, a.Gene) {
		b.dates = append(b.dates, a.Gene)
	}
	prefix, _, _ := strings.Cut(a.Term, ":")
	switch {
	case a.Negated:
		b.skipped["with NOT"]++
	case a.Evidence != "" && (b.Evidence != nil && !b.only[a.Evidence] || b.Evidence == nil && b.drop[a.Evidence]):
		b.skipped["by evidence"]++
	case b.Source != nil && !slices.ContainsFunc(b.Source, func(s string) bool { return strings.EqualFold(s, a.Source) || strings.EqualFold(s, prefix) }):
		b.skipped["by source"]++
	default:
		term := b.term(a)
		if term == nil {
			return
		}
		if gene := b.mapper.Map(a.Gene); gene != "" {
			b.genes[term] = append(b.genes[term], gene)
		}
	}
}

func (b *builder) term(a ontology.Association) *ontology.Term {
	if b.ontology == nil {
		if b.loose[a.Term] == nil {
			id := strings.Clone(a.Term)
			b.loose[id] = &ontology.Term{ID: id, Name: strings.Clone(a.Description), Namespace: strings.Clone(cmp.Or(a.Namespace, a.Source))}
		}
		return b.loose[a.Term]
	}
	term, known := b.ontology.Find(a.Term)
	if !known {
		b.skipped[unknownTerm]++
		b.unknown = a.Term
	} else if term == nil {
		b.skipped["to an obsolete term with no replacement"]++
	}
	return term
}

func sameNamespace(a, b string) bool {
	return strings.EqualFold(a, b) || ontology.Aspect(a) != "" && ontology.Aspect(a) == ontology.Aspect(b)
}

// refusal says why a term with so many genes makes no set, if it does not.
func (b *builder) refusal(term *ontology.Term, size int) string {
	switch {
	case b.Namespace != nil && !slices.ContainsFunc(b.Namespace, func(n string) bool { return sameNamespace(n, term.Namespace) }):
		return "in another namespace"
	case b.Slim != nil && !slices.Contains(term.Subsets, *b.Slim):
		return "outside the slim"
	case term.IsRoot && !b.Roots:
		return "roots"
	case size < b.MinSize:
		return "too small"
	case b.MaxSize != nil && size > *b.MaxSize:
		return "too large"
	}
	return ""
}

// sets returns the terms that pass, sorted, with their genes, and counts the others by reason.
func (b *builder) sets() (terms []*ontology.Term, sets []geneset.Set, refused map[string]int) {
	// Genes are numbered in sorted order, so that a set is a short list of numbers to sort.
	numbers := map[string]int32{}
	for _, genes := range b.genes {
		for _, gene := range genes {
			numbers[gene] = 0
		}
	}
	names := slices.Sorted(maps.Keys(numbers))
	numbers, members, refused := geneset.Positions(names), map[*ontology.Term][]int32{}, map[string]int{}
	for term, genes := range b.genes {
		own := make([]int32, len(genes))
		for i, gene := range genes {
			own[i] = numbers[gene]
		}
		slices.Sort(own)
		own = slices.Compact(own)
		lineage := []*ontology.Term{term}
		if b.Propagate {
			lineage = term.Lineage()
		}
		for _, ancestor := range lineage {
			members[ancestor] = append(members[ancestor], own...)
		}
	}
	for _, term := range slices.SortedFunc(maps.Keys(members), func(a, b *ontology.Term) int { return strings.Compare(a.ID, b.ID) }) {
		slices.Sort(members[term])
		set := geneset.Set{Name: term.ID, Description: term.Name}
		for _, number := range slices.Compact(members[term]) {
			set.Genes = append(set.Genes, names[number])
		}
		if reason := b.refusal(term, len(set.Genes)); reason != "" {
			refused[reason]++
		} else {
			terms, sets = append(terms, term), append(sets, set)
		}
	}
	return terms, sets, refused
}

func counted(counts map[string]int) string {
	var parts []string
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(counts[reason], " ", reason))
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}

func (b *builder) write(job *workflow.Job) error {
	terms, sets, refused := b.sets()
	story := fmt.Sprintf("associations dropped, of %d: %s; terms dropped: %s; %s", b.rows, counted(b.skipped), counted(refused), b.mapper.Summary())
	switch lost := b.mapper.Lost(); {
	case 2*b.skipped[unknownTerm] > b.rows:
		return fmt.Errorf("most associations are to terms that the ontology lacks, such as %s; is it the right one?", b.unknown)
	case len(lost) > 9*b.mapper.Found():
		return fmt.Errorf("%s to id_type %s; give the input ids a table that has ids such as %s", b.mapper.Summary(), b.mapper.Type, geneid.Examples(lost))
	case sets == nil:
		return errors.New("no set is left; " + story)
	}
	job.Note("%s", story)
	if b.dates != nil {
		job.Note("a spreadsheet has turned genes into dates, which match no gene: %s", table.Few(b.dates))
	}
	genes, memberships := map[string]bool{}, 0
	for _, set := range sets {
		for _, gene := range set.Genes {
			genes[gene], memberships = true, memberships+1
		}
	}
	return errors.Join(
		job.Write("sets.gmt", func(w io.Writer) error { return geneset.WriteGMT(w, sets) }),
		job.Write("terms.tsv", func(out io.Writer) error {
			w := table.NewWriter(out, "set", "namespace", "genes", "description")
			for i, term := range terms {
				w.Text(term.ID, term.Namespace).Int(len(sets[i].Genes)).Text(term.Name).EndRow()
			}
			return w.Flush()
		}),
		job.Write(geneid.LostFile, func(w io.Writer) error { return geneid.WriteLost(w, b.mapper) }),
		workflow.WriteJSON(job, workflow.MetricsFile, map[string]int{"sets": len(sets), "genes": len(genes), "memberships": memberships}),
	)
}
