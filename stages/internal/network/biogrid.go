package network

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/species"
	"github.com/pollux/pollux/stages/internal/table"
)

// isBioGRID wants more than the column of BioGRID's ids, which people also keep in tables of their own.
func isBioGRID(r *table.Reader) bool {
	return r.SkipToComment(func(row table.Row) bool {
		find := func(ending string) int {
			return slices.IndexFunc(row.Fields, func(field string) bool { return strings.HasSuffix(plainHeading(field), ending) })
		}
		id := find("biogridinteractionid")
		return id == 0 || id > 0 && find("interactora") >= 0 && find("interactorb") >= 0
	})
}

// bioGRIDColumns says where a file has each column, or -1. People drop and move them.
type bioGRIDColumns struct {
	split, kind                         int
	taxon, entrez, orf, symbol, uniProt columnPair
}

// A columnPair has a column for each interactor.
type columnPair [2]int

func (c columnPair) exists() bool                   { return c[0] >= 0 && c[1] >= 0 }
func (c columnPair) of(row table.Row) (a, b string) { return row.Field(c[0]), row.Field(c[1]) }

// findBioGRIDColumns knows the headings of TAB3, and after them any others of TAB2.
func findBioGRIDColumns(header table.Row, options Options) (bioGRIDColumns, error) {
	find := func(names ...string) int {
		return slices.IndexFunc(header.Fields, func(field string) bool {
			return slices.ContainsFunc(names, func(name string) bool { return plainHeading(name) == plainHeading(field) })
		})
	}
	pair := func(name string) columnPair {
		return columnPair{find(name + " Interactor A"), find(name + " Interactor B")}
	}
	c := bioGRIDColumns{
		split: -1, kind: find("Experimental System Type"), taxon: pair("Organism ID"),
		entrez: pair("Entrez Gene"), orf: pair("Systematic Name"), symbol: pair("Official Symbol"), uniProt: pair("SWISS-PROT Accessions"),
	}
	if !c.taxon.exists() {
		c.taxon = pair("Organism")
	}
	if !c.entrez.exists() && !c.orf.exists() && !c.symbol.exists() {
		return c, fmt.Errorf("the header is BioGRID's, but lacks a pair of gene columns such as %q and %q; restore them, or name others in the parameter columns",
			"Official Symbol Interactor A", "Official Symbol Interactor B")
	}
	if !c.taxon.exists() && options.Taxon != 0 {
		return c, fmt.Errorf("a species cannot be picked without the columns %q and %q; restore them, or leave species out", "Organism ID Interactor A", "Organism ID Interactor B")
	}
	if options.SplitBy == "none" {
		return c, nil
	}
	names, isWay := map[string][]string{
		"system": {"Experimental System"}, "type": {"Experimental System Type"}, "publication": {"Publication Source", "Pubmed ID"},
	}[cmp.Or(options.SplitBy, "system")]
	if !isWay {
		names = []string{options.SplitBy}
	}
	if c.split = find(names...); c.split < 0 {
		return c, fmt.Errorf("there is no column %q to split by; for BioGRID, split_by is system, publication, type, none or one of the file's columns", names[0])
	}
	return c, nil
}

// genes returns a row's ids of the wanted type or, failing those, ids to be mapped.
func (c *bioGRIDColumns) genes(row table.Row, idType string, taxon int) (a, b string) {
	wanted := c.entrez
	switch {
	case idType == geneid.ORF || idType == geneid.Auto && taxon == species.Yeast:
		wanted = c.orf
	case idType == geneid.Symbol || idType == geneid.Auto:
		wanted = c.symbol
	case idType == geneid.UniProt:
		if a, b := c.uniProt.of(row); !strings.Contains(a+b, "|") {
			wanted = c.uniProt
		}
	}
	for _, columns := range [...]columnPair{wanted, c.entrez, c.symbol} {
		if columns.exists() {
			return columns.of(row)
		}
	}
	return c.orf.of(row)
}

// readBioGRID gives every edge the weight 1: scores are rare, and do not compare between studies.
func (p *parser) readBioGRID() error {
	columns, err := findBioGRIDColumns(p.Comment, p.Options)
	if err != nil {
		return p.ErrorAt(p.Comment.Line, "%w", err)
	}
	filter, width := species.Filter{Wanted: p.Taxon}, p.Comment.Width()
	p.Layout = "BioGRID"
	for p.Next() {
		if err := p.CheckWidth(width); err != nil {
			return err
		}
		taxonA, taxonB := columns.taxon.of(p.Row)
		taxon, wanted := species.Taxon(taxonA), false
		if taxon == species.Taxon(taxonB) {
			if wanted, err = filter.Pass(taxon); err != nil {
				return p.Errorf("%w", err)
			}
		}
		if !wanted {
			p.OtherSpecies++
			continue
		}
		edge, ok, err := p.pair(columns.genes(p.Row, cmp.Or(p.IDType, geneid.Auto), taxon))
		if err != nil {
			return err
		}
		if ok {
			edge.Weight = 1
			p.pile(strings.TrimPrefix(p.Field(columns.split), "PUBMED:"), p.Field(columns.kind)).Add(edge)
		}
	}
	if len(p.piles) == 0 && filter.Other != 0 {
		p.Layout = fmt.Sprintf("BioGRID, with the taxon %d but not %d", filter.Other, filter.Wanted)
	}
	return nil
}
