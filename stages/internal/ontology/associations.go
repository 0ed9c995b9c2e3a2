package ontology

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/geneset"
	"github.com/pollux/pollux/stages/internal/species"
	"github.com/pollux/pollux/stages/internal/table"
)

// An Association says that a gene has a term. Its texts are valid only until the next one.
type Association struct {
	Gene, Term string
	// The rest are empty where the file does not say.
	Description, Evidence, Namespace, Source string
	Negated                                  bool
}

// Options say how to read associations.
type Options struct {
	// Columns gives the genes' and the terms' columns, by name or counting from 1.
	Columns []string
	IDType  string
	Taxon   int
}

// ReadAssociations visits each association of a GAF, gene2go, GMT or other table, and says how it read the file.
// The origin is for errors; the name's extension tells a GMT.
func ReadAssociations(origin, name string, file io.Reader, options Options, visit func(Association)) (string, error) {
	return table.Read(origin, file, func(r *table.Reader) (string, error) {
		r.DropTitles()
		if len(r.Ahead) == 0 {
			return "", r.ErrorAt(1, "the file has no rows")
		}
		if strings.HasSuffix(strings.TrimSuffix(strings.ToLower(name), ".gz"), ".gmt") {
			sets, err := geneset.FromRows(r)
			for _, set := range sets {
				for _, gene := range set.Genes {
					visit(Association{Gene: gene, Term: set.Name, Description: set.Description})
				}
			}
			return "GMT", err
		}
		f, err := layoutOf(r, options.Columns)
		filter, rows := species.Filter{Wanted: options.Taxon}, 0
		for err == nil && r.Next() {
			err = f.readRow(r, &filter, options.IDType, func(a Association) { rows++; visit(a) })
		}
		if err == nil && rows == 0 && filter.Other != 0 {
			err = r.Errorf("the file has the taxon %d, and no row of the species %d", filter.Other, filter.Wanted)
		}
		return f.name, err
	})
}

func isListMark(r rune) bool { return r == ',' || r == '|' || r == ';' }

func (f format) readRow(r *table.Reader, filter *species.Filter, kind string, visit func(Association)) error {
	if need := max(f.term, f.taxon, f.namespace, f.genes[0].column); len(r.Fields) < need && f.name != hmd.name {
		return r.Errorf("the row is cut short: it has %d fields, and %s needs %d", len(r.Fields), f.name, need)
	}
	field := func(column int) string { return r.Field(column - 1) }
	taxon := species.Taxon(field(f.taxon))
	if f.taxon > 0 {
		if wanted, err := filter.Pass(taxon); err != nil {
			return r.Errorf("%w", err)
		} else if !wanted {
			return nil
		}
	}
	a := Association{Description: field(f.description), Evidence: field(f.evidence), Namespace: field(f.namespace), Source: field(f.source)}
	a.Negated = slices.Contains(strings.FieldsFunc(field(f.qualifier), func(r rune) bool { return r == '|' || r == ' ' }), "NOT")
	column := f.geneColumn(kind, taxon)
	genes, terms := strings.FieldsFunc(field(column), isListMark), []string{field(f.term)}
	switch f.name {
	case gaf.name:
		// An ORF is the first synonym, or else the symbol. Some symbols have commas.
		gene, _, _ := strings.Cut(field(column), "|")
		genes = []string{cmp.Or(gene, field(3))}
		if field(12) == "protein_complex" {
			return nil
		}
	case cpdb.name:
		terms[0] = strings.TrimPrefix(terms[0], "path:")
		if terms[0] == "None" {
			terms[0] = a.Source + ":" + a.Description
		} else if a.Source == "BioCarta" || a.Source == "PID" { // whose ids are the same words
			terms[0] = a.Source + ":" + terms[0]
		}
	default:
		if list := strings.FieldsFunc(terms[0], isListMark); !slices.ContainsFunc(list, func(term string) bool { return !termID.MatchString(strings.TrimSpace(term)) }) {
			terms = list
		}
	}
	for _, term := range terms {
		for _, gene := range genes {
			a.Gene, a.Term = strings.TrimSpace(gene), strings.TrimSpace(term)
			if !geneid.IsGap(a.Gene) && !table.IsMissing(a.Term) && (!f.formalIDs || !table.IsMissing(a.Gene)) {
				visit(a)
			}
		}
	}
	return r.CheckID(field(column))
}
