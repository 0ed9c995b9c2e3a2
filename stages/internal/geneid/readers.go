package geneid

import (
	"cmp"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/table"
)

var providersTable = regexp.MustCompile(`(^|[./])(aliases|info)\.v\d|gene_info|identifier_mappings`)

// IsProvidersTable reports whether a file's name is that of STRING's, NCBI's or GeneMANIA's ids.
func IsProvidersTable(file string) bool { return providersTable.MatchString(file) }

// Read adds STRING's aliases or info, GeneMANIA's identifier mappings, NCBI's gene_info, or a table with a column for each type.
func (t *Table) Read(file string, content io.Reader) error {
	defer t.reconcile(len(t.genes))
	_, err := table.Read(file, content, func(r *table.Reader) (struct{}, error) { return struct{}{}, t.readAny(r) })
	return err
}

func (t *Table) readAny(r *table.Reader) error {
	r.DropTitles()
	var first table.Row
	if len(r.Ahead) > 0 {
		first = r.Ahead[0]
	}
	preferred := func(string) string { return Symbol }
	switch header := r.Comment; {
	case header.Find("alias") == 1 || strings.Contains(r.Name(), "aliases.v"):
		return t.readLong(r, Protein, func(source string) string { return kindBy(stringSources, source) })
	case header.Find("preferred_name") == 1:
		return t.readLong(r, Protein, preferred)
	case first.Find("preferred_name") == 1:
		r.Next()
		return t.readLong(r, Protein, preferred)
	case header.Find("GeneID") == 1 && header.Find("dbXrefs") == 5:
		return t.readGeneInfo(r)
	case first.Find("Preferred_Name") == 0:
		r.Next()
		return t.readLong(r, "genemania", func(source string) string { return geneMANIAKinds[source] })
	}
	return t.readWide(r)
}

var geneMANIAKinds = map[string]string{
	"Gene Name": Symbol, "Entrez Gene ID": Entrez, "Ensembl Gene ID": Ensembl, "Ensembl Protein ID": Protein, "Uniprot ID": UniProt, "Synonym": synonym,
}

// The names of STRING's sources differ by version, mostly in their prefixes.
var stringSources = []pattern{
	{Entrez, regexp.MustCompile(`(?i)(DR_GeneID|HGNC_entrez_(gene_)?id.*|KEGG_GENEID)$`)},
	{Ensembl, regexp.MustCompile(`^Ensembl_(gene|HGNC_ensembl_gene_id)$`)},
	{UniProt, regexp.MustCompile(`UniProt_AC$`)},
	{Symbol, regexp.MustCompile(`^(SGD_NAME|Ensembl_HGNC_symbol|Ensembl_MGI)$`)},
	{"database", regexp.MustCompile(`(SGD_ID|DR_SGD|DR_MGI|DR_HGNC|HGNC_hgnc_id)$`)},
	{synonym, regexp.MustCompile(`(SYNONYM|GN_Name|GN_Synonyms|alias_symbol|prev_symbol|EntrezGene|KEGG_NAME|Ensembl_HGNC)$`)},
}

// readLong reads rows of a gene's own id, another of its names, and that name's source.
func (t *Table) readLong(r *table.Reader, own string, kindOf func(source string) string) error {
	kinds := map[string]string{}
	if t.owners == nil {
		t.owners = map[string]int32{}
	}
	for r.Next() {
		if len(r.Fields) < 3 {
			return r.Errorf("the row is cut short: expected an id, a name and a source")
		}
		gene, known := t.owners[r.Fields[0]]
		if !known {
			gene = t.newGene()
			t.owners[strings.Clone(r.Fields[0])] = gene
			t.add(gene, own, r.Fields[0])
			if Shape(Plain(r.Fields[0])) == ORF {
				t.add(gene, ORF, r.Fields[0])
			}
		}
		kind, known := kinds[r.Fields[2]]
		if !known {
			kind = kindOf(r.Fields[2])
			kinds[strings.Clone(r.Fields[2])] = kind
		}
		t.add(gene, kind, r.Fields[1])
	}
	return nil
}

func (t *Table) readGeneInfo(r *table.Reader) error {
	for r.Next() {
		if len(r.Fields) < 6 {
			return r.Errorf("the row is cut short: expected at least 6 fields")
		}
		// The human file ends with Neanderthal and Denisovan genes under the same symbols.
		if taxon := r.Fields[0]; r.Fields[2] == "NEWENTRY" || taxon == "63221" || taxon == "741158" {
			continue
		}
		gene := t.newGene()
		t.add(gene, Entrez, r.Fields[1])
		t.add(gene, Symbol, r.Fields[2])
		t.add(gene, ORF, r.Fields[3])
		for id := range strings.SplitSeq(r.Fields[4], "|") {
			t.add(gene, synonym, id)
		}
		for reference := range strings.SplitSeq(r.Fields[5], "|") {
			if database, id, _ := strings.Cut(reference, ":"); database == "Ensembl" {
				t.add(gene, Ensembl, id)
			} else if database != "MIM" { // whose numbers would pass for Entrez ids
				t.add(gene, "database", id)
			}
		}
	}
	return nil
}

var headings = []pattern{
	{synonym, regexp.MustCompile(`(?i)synonym|alias|previous`)},
	{Entrez, regexp.MustCompile(`(?i)entrez|ncbi`)},
	{UniProt, regexp.MustCompile(`(?i)uniprot|swiss`)},
	{Protein, regexp.MustCompile(`(?i)peptide|protein.?(stable.?)?id|^string`)},
	{Ensembl, regexp.MustCompile(`(?i)ensembl$|ensembl.?(gene|id)|gene.?stable.?id$`)},
	{ORF, regexp.MustCompile(`(?i)^orf|systematic|locus`)},
	{Symbol, regexp.MustCompile(`(?i)symbol|gene.?name`)},
}

// readWide reads a row for each gene. A column's type comes from its heading, or else from the look of its ids.
func (t *Table) readWide(r *table.Reader) error {
	if len(r.Ahead) == 0 || r.Ahead[0].Width() < 2 {
		return r.ErrorAt(1, "a table of ids needs a column for each of at least two types")
	}
	header := r.Ahead[0]
	hasHeader := slices.ContainsFunc(header.Fields, func(field string) bool {
		return kindBy(headings, field) != "" || field != "" && table.IsIDHeading(field)
	})
	if hasHeader {
		header = r.TakeHeader()
	}
	kinds, looks := make([]string, header.Width()), make([]string, header.Width())
	for i := range kinds {
		var ids []string
		for _, row := range r.Ahead {
			if id := row.Field(i); !table.IsMissing(id) {
				ids = append(ids, Plain(id))
			}
		}
		looks[i] = CommonShape(ids)
		kinds[i] = kindBy(headings, header.Fields[i])
	}
	for i, kind := range kinds {
		switch {
		case kind != "":
		case !hasHeader || table.IsIDHeading(header.Fields[i]) && header.Fields[i] != "" && !slices.Contains(kinds, looks[i]):
			kinds[i] = cmp.Or(looks[i], Symbol)
		case looks[i] != Entrez: // row numbers, taxa and positions would pass for Entrez ids
			kinds[i] = strings.ToLower(header.Fields[i])
		}
	}
	for r.Next() {
		if len(r.Fields) < len(kinds) && r.Unterminated && len(r.Ahead) == 0 {
			return r.Errorf("the row is cut short: it has %d of %d fields", len(r.Fields), len(kinds))
		}
		gene := t.newGene()
		for i, kind := range kinds {
			for id := range strings.SplitSeq(r.Field(i), "|") {
				t.add(gene, kind, id)
			}
		}
	}
	return nil
}
