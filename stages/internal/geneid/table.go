package geneid

import (
	"cmp"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/table"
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
	if id = Plain(id); IsGap(id) || id == "NA" || kind == "" || slices.Contains(t.genes[gene], name{id, kind}) {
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

var providersTable = regexp.MustCompile(`(^|[./])(aliases|info)\.v\d|gene_info|identifier_mappings`)

// IsProvidersTable reports whether a file's name is that of STRING's, NCBI's or GeneMANIA's ids.
func IsProvidersTable(file string) bool { return providersTable.MatchString(file) }

// Read adds STRING's aliases or info, GeneMANIA's identifier mappings, NCBI's gene_info, or a table with a column for each type.
func (t *Table) Read(file string, content io.Reader) error {
	defer t.reconcile(len(t.genes))
	_, err := table.Read(file, content, func(r *table.Reader) (bool, error) {
		r.DropTitles()
		switch header := r.Comment; {
		case header.Find("alias") == 1 || strings.Contains(file, "aliases.v"):
			return true, t.readLong(r, Protein, func(source string) string { return kindBy(stringSources, source) })
		case header.Find("preferred_name") == 1 || len(r.Ahead) > 0 && r.Ahead[0].Find("preferred_name") == 1 && r.Next():
			return true, t.readLong(r, Protein, func(string) string { return Symbol })
		case header.Find("GeneID") == 1 && header.Find("dbXrefs") == 5:
			return true, t.readGeneInfo(r)
		case len(r.Ahead) > 0 && r.Ahead[0].Find("Preferred_Name") == 0 && r.Next():
			return true, t.readLong(r, "genemania", func(source string) string { return geneMANIAKinds[source] })
		}
		return true, t.readWide(r)
	})
	return err
}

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
			if t.add(gene, own, r.Fields[0]); Shape(Plain(r.Fields[0])) == ORF {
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
