package geneid

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pollux/pollux/stages/internal/golden"
)

func tableOf(t testing.TB, files ...string) *Table {
	var table Table
	for _, text := range files {
		golden.Must(t, table.Read("f", strings.NewReader(strings.ReplaceAll(text, ", ", "\t"))))
	}
	return &table
}

func mapped(m *Mapper, ids string) string {
	var all []string
	for id := range strings.FieldsSeq(ids) {
		all = append(all, m.Map(id))
	}
	return strings.Join(all, ",")
}

const (
	info = `#string_protein_id, preferred_name, protein_size, annotation
9606.ENSP00000000001, AAA, 1, a protein
9606.ENSP00000000002, BBB, 1, another
`
	aliases = `#string_protein_id, alias, source
9606.ENSP00000000001, 11, UniProt_DR_GeneID
9606.ENSP00000000001, AAA2, Ensembl_HGNC_symbol
9606.ENSP00000000001, BBB, Ensembl_HGNC_prev_symbol
9606.ENSP00000000001, OLD, Ensembl_HGNC_prev_symbol
9606.ENSP00000000001, P00001, UniProt_AC
9606.ENSP00000000002, 12, UniProt_DR_GeneID
9606.ENSP00000000002, 13, UniProt_DR_GeneID
9606.ENSP00000000002, OLD, Ensembl_HGNC_alias_symbol
9606.ENSP00000000002, 99, Ensembl_EMBL
`
	geneInfo = `#tax_id, GeneID, Symbol, LocusTag, Synonyms, dbXrefs
559292, 21, TFC3, YAL001C, FUN24|TSV115, SGD:S000000001|MIM:22
559292, 23, NEWENTRY, -, -, -
`
	geneMANIA = `Preferred_Name, Name, Source
ENSG00000000001, AAA, Gene Name
ENSG00000000001, 11, Entrez Gene ID
ENSG00000000001, ENSG00000000001, Ensembl Gene ID
`
)

func TestMappingToAType(t *testing.T) {
	for _, c := range []struct {
		files           []string
		kind, ids, want string
	}{
		{[]string{info, aliases}, Auto, "9606.ENSP00000000001 11.0 P00001 AAA2 BBB OLD NEW1 99 ENSP00000000009", "AAA,AAA,AAA,AAA,BBB,,NEW1,,"},
		{[]string{info, aliases}, Entrez, "AAA BBB 13 77 NEW1", "11,,13,77,"},
		{[]string{geneInfo}, Auto, "21 TFC3 FUN24 S000000001 22 23 YBL001C", "YAL001C,YAL001C,YAL001C,YAL001C,,,YBL001C"},
		{[]string{geneMANIA}, Auto, "ENSG00000000001.17 11", "AAA,AAA"},
		{[]string{info, aliases, strings.ReplaceAll(geneMANIA, "AAA", "AAAF")}, Auto, "ENSG00000000001 ENSP00000000001 11 AAAF", "AAA,AAA,AAA,AAA"},
		{[]string{"\"symbol\" \"entrez\"\n\"1\" \"AAA\" 11\n"}, Entrez, "AAA", "11"},
		{[]string{info, geneMANIA}, Ensembl, "ENSP00000000001", "ENSG00000000001"},
		{[]string{"Gene Symbol,NCBI gene ID,start\nAAA,11,12\nCCC,NA,13\n"}, Entrez, "AAA CCC", "11,"},
		{[]string{"Gene Symbol,NCBI gene ID,start\nAAA,11,12\n"}, Symbol, "11 12", "AAA,"},
		{[]string{"AAA, 11\nBBB, 12\n"}, Auto, "11 12", "AAA,BBB"},
		{[]string{"probe, symbol\n1007_s_at, DDR1\n"}, "probe", "DDR1", "1007_s_at"},
		{nil, Auto, "7157.0 9606.ENSP00000000233 4932.Q0045 2L52.1 AC012345.1 nan", "7157,ENSP00000000233,Q0045,2L52.1,AC012345.1,nan"},
		{nil, Entrez, "7157 TP53", "7157,"},
	} {
		m, err := tableOf(t, c.files...).ToType(c.kind)
		golden.Must(t, err)
		if got := mapped(m, c.ids); got != c.want {
			t.Errorf("to %s, %s gives %s; want %s", c.kind, c.ids, got, c.want)
		}
	}
	if _, err := tableOf(t, info).ToType(Entrez); !strings.Contains(fmt.Sprint(err), "one of protein, symbol") {
		t.Error(err)
	}
}

func TestMappingToAListAccountsForEveryID(t *testing.T) {
	m := tableOf(t, info, aliases).ToList([]string{"11", "12", "13", "ENSG00000000005.2"})
	if got := mapped(m, "AAA BBB 12.0 13 ENSG00000000005.3 1-Sep X"); got != "11,,12,13,ENSG00000000005.2,," {
		t.Error(got)
	}
	var lost strings.Builder
	golden.Must(t, WriteLost(&lost, m))
	if got := m.Summary() + "\n" + lost.String(); got != `4 of 7 genes matched, 1 through the table of ids, 2 without a version, prefix or .0, 1 lost as ambiguous, 1 lost as a spreadsheet's dates: 1-Sep
gene	reason	candidates
1-Sep	a spreadsheet's date	
BBB	ambiguous	12|13
X	no match	
` {
		t.Error(got)
	}
}

func FuzzTable(f *testing.F) {
	for _, text := range []string{info, aliases, geneInfo, geneMANIA} {
		f.Add(strings.ReplaceAll(text, ", ", "\t"))
	}
	f.Fuzz(func(t *testing.T, text string) {
		var table Table
		if table.Read("f", strings.NewReader(text)) != nil {
			return
		}
		if m, err := table.ToType(Auto); err == nil {
			for id := range table.uses {
				if target := m.Map(id); target != "" && m.Map(target) != target {
					t.Fatalf("%q maps to %q, and that to %q", id, target, m.Map(target))
				}
			}
		}
	})
}

func TestTheOverlapThatWillDoGrowsWithTheLongerList(t *testing.T) {
	ids := func(from, to int) (all []string) {
		for i := from; i < to; i++ {
			all = append(all, fmt.Sprint(i))
		}
		return all
	}
	for _, c := range []struct {
		found, sought, among int
		cause                string
	}{
		{1300, 8931, 21_521, "seem to be of two"}, // mouse GO in a human network
		{7062, 8092, 21_521, ""},
		{45, 300, 3000, ""},   // a list in a small network
		{86, 443, 21_521, ""}, // olfactory receptors
		{30, 100, 21_521, ""},
		{1, 3, 21_521, ""},
		{20, 300, 3000, "different types"},
		{2900, 60_000, 3000, ""},
		{9000, 60_000, 20_000, "seem to be of two"},
	} {
		err := CheckOverlap(c.found, ids(c.among, c.among+c.sought-c.found), ids(0, c.among))
		if (err == nil) != (c.cause == "") || !strings.Contains(fmt.Sprint(err), c.cause) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
