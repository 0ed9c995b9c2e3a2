package ontology

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/species"
	"github.com/pollux/pollux/stages/internal/table"
)

// A format says which columns hold what, counting from 1; 0 is none.
type format struct {
	name      string
	formalIDs bool
	// genes has the columns of each type of id. The first is for a type that the file lacks.
	genes                                                            []typedColumn
	term, description, evidence, namespace, source, qualifier, taxon int
}

type geneColumn struct {
	kind    string
	heading *regexp.Regexp
}

type typedColumn struct {
	kind   string
	column int
}

var (
	gaf      = format{name: "GAF", genes: []typedColumn{{"", 2}, {geneid.Symbol, 3}, {geneid.ORF, 11}}, term: 5, evidence: 7, namespace: 9, qualifier: 4, taxon: 13}
	gene2go  = format{name: "gene2go", genes: []typedColumn{{geneid.Entrez, 2}}, term: 3, description: 6, evidence: 4, namespace: 8, qualifier: 5, taxon: 1}
	cpdb     = format{name: "ConsensusPathDB", genes: []typedColumn{{"", 4}}, term: 2, description: 1, source: 3}
	diseases = format{name: "DISEASES", genes: []typedColumn{{geneid.Protein, 1}, {geneid.Symbol, 2}}, term: 3, description: 4, source: 5}
	// Of HMD's human and mouse genes, the phenotypes are the mouse's.
	hmd = format{name: "MGI's HMD_HumanPhenotype", genes: []typedColumn{{"", 4}, {geneid.Symbol, 3}}, term: 5}
	mgi = format{name: "MGI's genotypes", genes: []typedColumn{{"", 7}}, term: 5}

	termID          = regexp.MustCompile(`^[A-Za-z_]+:\w+`)
	termHeading     = regexp.MustCompile(`(?i)^((hpo|do.disease|go|mp|term|pathway|set).?(id|accession)|term|go|pathway|set|label)$`)
	nameHeading     = regexp.MustCompile(`(?i)^((hpo|do.disease|go|mp|term|pathway|set).?name|description)$`)
	taxonHeading    = regexp.MustCompile(`(?i)^(ncbi.)?tax(on)?(.?id)?$`)
	evidenceHeading = regexp.MustCompile(`(?i)^evidence(.?code)?$`)
	geneColumns     = []geneColumn{
		{geneid.Entrez, regexp.MustCompile(`(?i)^(ncbi|entrez).?(gene)?.?(id)?$`)},
		{geneid.Symbol, regexp.MustCompile(`(?i)^(gene.?)?symbol$`)},
		{"", regexp.MustCompile(`(?i)^(gene|orf|protein)(.?(id|name))?$`)},
	}
)

// recognise leaves r at the first row of a provider's data. For any other file it returns the zero format.
func recognise(r *table.Reader) format {
	first := r.Ahead[0]
	anyRow := func(column int, prefix string) bool {
		return slices.ContainsFunc(r.Ahead, func(row table.Row) bool { return strings.HasPrefix(row.Field(column-1), prefix) })
	}
	switch {
	case len(first.Fields) >= 13 && termID.MatchString(first.Fields[4]) && species.Taxon(first.Fields[12]) > 0:
		return gaf
	case r.SkipToComment(func(row table.Row) bool { return row.Find("GO_ID") == 2 && row.Find("Evidence") == 3 }):
		return gene2go
	case first.Find("pathway") == 0 && first.Find("external_id") == 1:
		r.Next()
		return cpdb
	case len(first.Fields) == 7 && anyRow(3, "DOID:"):
		return diseases
	case anyRow(4, "MGI:") && anyRow(5, "MP:") && len(first.Fields) <= 6:
		return hmd
	case anyRow(7, "MGI:") && anyRow(5, "MP:"):
		return mgi
	}
	return format{}
}

// describe finds a table's columns by their headings, or else by the look of two. It leaves any header as r's Comment.
func describe(r *table.Reader, named []string) (format, error) {
	first := r.Ahead[0]
	if r.Comment.Width() != first.Width() && slices.ContainsFunc(first.Fields, func(field string) bool {
		return termHeading.MatchString(field) || field == "disease_id" || slices.Contains(named, field) && !table.IsNumber(field) ||
			slices.ContainsFunc(geneColumns, func(c geneColumn) bool { return c.heading.MatchString(field) })
	}) {
		r.Comment = r.TakeHeader()
	}
	header := r.Comment
	find := func(heading *regexp.Regexp) int { return slices.IndexFunc(header.Fields, heading.MatchString) + 1 }
	f := format{name: "a table", term: cmp.Or(find(termHeading), header.Find("disease_id")+1), description: find(nameHeading),
		taxon: find(taxonHeading), evidence: find(evidenceHeading), qualifier: header.Find("qualifier") + 1}
	for _, c := range geneColumns {
		if column := find(c.heading); column > 0 {
			f.genes = append(f.genes, typedColumn{c.kind, column})
		}
	}
	switch {
	case f.term > 0 && f.genes != nil || named != nil:
	case first.Width() == 2 && termID.MatchString(first.Fields[1]):
		f.genes, f.term = []typedColumn{{"", 1}}, 2
	case first.Width() == 2 && termID.MatchString(first.Fields[0]):
		f.genes, f.term = []typedColumn{{"", 2}}, 1
	default:
		return f, r.ErrorAt(first.Line, "cannot tell the genes from the terms in %q; name their two columns in the parameter columns", first.Fields[:min(8, len(first.Fields))])
	}
	return f, nil
}

// layoutOf lets the named columns override the genes' and the terms'. All else stays, so NOT and the filters still apply.
func layoutOf(r *table.Reader, named []string) (f format, err error) {
	width := len(r.Ahead[0].Fields)
	if f = recognise(r); f.genes == nil {
		f, err = describe(r, named)
	}
	if err != nil {
		return f, err
	}
	if named != nil {
		at, err := r.Comment.Locate(named, width)
		if err != nil {
			return f, r.ErrorAt(1, "%w", err)
		}
		f.genes, f.term = []typedColumn{{"", at[0] + 1}}, at[1]+1
	}
	var ids []string
	for _, row := range r.Ahead {
		ids = append(ids, row.Field(f.genes[0].column-1))
	}
	f.formalIDs = geneid.AreFormal(ids)
	return f, nil
}

func (f format) geneColumn(kind string, taxon int) int {
	if kind == geneid.Auto {
		kind = geneid.Symbol
		if taxon == species.Yeast {
			kind = geneid.ORF
		}
	} else if kind == geneid.ORF && taxon != species.Yeast {
		kind = geneid.Symbol // only SGD puts the ORF first among the synonyms
	}
	return f.genes[max(0, slices.IndexFunc(f.genes, func(c typedColumn) bool { return c.kind == kind }))].column
}
