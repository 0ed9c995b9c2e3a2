package ortholog

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/golden"
)

// The human network has a mouse gene, 11303, as BioGRID's does.
var (
	entrez  = [2][]string{{"1", "11303", "2", "3", "4"}, {"11303", "11304", "11305", "11306"}}
	symbols = [2][]string{{"A1BG", "C2", "TP53"}, {"A1bg", "C2", "Trp53"}}
	ensembl = [2][]string{{"ENSG00000000001", "ENSG00000000002"}, {"ENSMUSG00000000001", "ENSMUSG00000000002"}}
)

func read(text string, genes [2][]string, ids *geneid.Table) (pairs string, match Match, err error) {
	match, err = Read("t.txt", strings.NewReader(text), genes, ids)
	for _, pair := range match.Pairs {
		pairs += fmt.Sprintf(" %s=%s", genes[0][pair[0]], genes[1][pair[1]])
	}
	return strings.TrimSpace(pairs), match, err
}

const homoloGene = "1\t9606\t3\tC\n1\t10090\t11303\tC\n1\t10090\t11304\tC2\n1\t10116\t500\tC\n2\t9606\t4\tD\n2\t10090\t11305\tD\n3\t10090\t11306\tE\n4\t9606\t1\tA\n"

func TestTheFormsOfATable(t *testing.T) {
	const fromGroups = "3=11303 3=11304 4=11305"
	for name, c := range map[string]struct {
		genes      [2][]string
		text, want string
	}{
		"bare pairs":        {entrez, "1 11303\n2 11304\n2 11305\n2 11305\n9 11306\n", "1=11303 2=11304 2=11305"},
		"the other first":   {entrez, "mouse,human,score\n11303,1,3\n11304,2,3\n", "1=11303 2=11304"},
		"either first":      {entrez, "1\t11303\n2\t11304\n11305\t3\n", "1=11303 2=11304 3=11305"},
		"R's row numbers":   {entrez, "\"\",\"a\",\"b\"\n\"1\",4,11303\n\"2\",3,11304\n\"3\",9,11305\n", "3=11304 4=11303"},
		"write.table's":     {entrez, "a b\n1 4 11303\n2 3 11304\n3 9 11305\n", "3=11304 4=11303"},
		"floats and gaps":   {entrez, "a,b\n1.0,11303.0\n2.0,\n3.0,11305.0\n", "1=11303 3=11305"},
		"NCBI's orthologs":  {entrez, "#tax_id\tGeneID\trelationship\tOther_tax_id\tOther_GeneID\n9606\t1\tOrtholog\t10090\t11304\n9606\t1\tOrtholog\t10116\t500\n9606\t2\tOrtholog\t10090\t11305\n", "1=11304 2=11305"},
		"homologene.data":   {entrez, homoloGene, fromGroups},
		"with a header":     {entrez, "HomoloGene, build 68\nHID\tTaxonomy\tGene.ID\tGene.Symbol\n" + homoloGene, fromGroups},
		"with a # header":   {entrez, "#HID\tTaxonomy\tGene.ID\tGene.Symbol\n" + homoloGene, fromGroups},
		"without taxa":      {entrez, "OG1\t1\nOG1\t11304\nOG2\t2\nOG2\t11305\nOG2\t11303\n", "1=11304 2=11305"},
		"lists":             {symbols, "Orthogroup\tHs\tMm\nOG0\tA1BG, TP53\tA1bg, Trp53\n", "A1BG=A1bg A1BG=Trp53 TP53=A1bg TP53=Trp53"},
		"pairs by a family": {symbols, "family\thuman\tmouse\nf\tA1BG\tA1bg\nf\tTP53\tTrp53\n", "A1BG=A1bg TP53=Trp53"},
		"MGI's pairs":       {symbols, "A1BG\t1\tA1bg\tMGI:1\t\t\nC2\t717\tC2\tMGI:2\tMP:1, MP:2\t\n", "A1BG=A1bg C2=C2"},
		"MGI's groups": {symbols, "DB Class Key\tCommon Organism Name\tNCBI Taxon ID\tSymbol\n" +
			"7\tmouse, laboratory\t10090\tC2\n7\thuman\t9606\tC2\n8\tmouse, laboratory\t10090\tTrp53\n8\thuman\t9606\tTP53\n", "C2=C2 TP53=Trp53"},
		"BioMart": {ensembl, "Gene stable ID version,Mouse gene stable ID,Mouse homology type\nENSG00000000001.5,ENSMUSG00000000002,ortholog_one2one\n" +
			"ENSG00000000009.1,,\nENSG00000000002.1,ENSMUSG00000000001,ortholog_one2one\n", "ENSG00000000001=ENSMUSG00000000002 ENSG00000000002=ENSMUSG00000000001"},
		"ortholog_id of genes":  {entrez, "gene_id\tortholog_id\n1\t11303\n2\t11304\n", "1=11303 2=11304"},
		"homolog_id like genes": {entrez, "homolog_id\tgene\n1\t3\n1\t11306\n2\t4\n2\t11304\n3\t11305\n", "3=11306 4=11304"},
		"all ids shared":        {[2][]string{{"a", "b", "c"}, {"a", "b", "c"}}, "a\tb\nb\tc\n", "a=b b=c"},
	} {
		if got, _, err := read(c.text, c.genes, &geneid.Table{}); got != c.want {
			t.Errorf("%s: got %q, want %q: %v", name, got, c.want, err)
		}
	}
}

func TestAGeneIsListedUnderItsOwnSpeciesOnly(t *testing.T) {
	_, match, err := read(homoloGene, entrez, &geneid.Table{})
	golden.Must(t, err)
	if !slices.Equal(match.Listed[0], []bool{true, false, false, true, true}) || slices.Contains(match.Listed[1], false) || match.How != "the groups in column 1, with genes in column 3 for 9606 and column 3 for 10090" {
		t.Errorf("%+v", match)
	}
}

func TestOtherIDsGoThroughATable(t *testing.T) {
	var ids geneid.Table
	golden.Must(t, ids.Read("ids.tsv", strings.NewReader("symbol\tentrez\nA\t1\nB\t2\nAa\t11305\nBb\t11304\n")))
	if got, _, err := read("A\tAa\nB\tBb\n", entrez, &ids); got != "1=11305 2=11304" {
		t.Error(got, err)
	}
}

func TestTablesThatWillNotDo(t *testing.T) {
	var many [2][]string
	var byChance, oneGroup strings.Builder
	for i := range 1500 {
		many[0], many[1] = append(many[0], fmt.Sprint(i)), append(many[1], fmt.Sprint("m", i))
		fmt.Fprintf(&byChance, "H%d\tm%d\t%d\n", i, i, i%30)
		fmt.Fprintf(&oneGroup, "OG\t%d\nOG\tm%d\n", i, i)
	}
	for _, c := range []struct {
		genes      [2][]string
		text, want string
	}{
		{entrez, "", "its 0 rows"},
		{entrez, "A1BG\tA1bg\nC2\tC2\n", `such as "C2 C2", pair only 0 genes between the networks, which have ids such as 1, 2, 4 and such as 11303`},
		{entrez, "1\t11303\n", "pair only 1 genes"},
		{entrez, strings.ReplaceAll(homoloGene, "9606\t", "7955\t77"), "pair only 0 genes"}, // though the groups' numbers are human genes
		{entrez, "1\t11303\tx\n2\t11304\tx\n3\t113", "t.txt:3: the row is cut short"},
		{many, byChance.String(), "pair only 30 genes"},
		{many, "group\tgene\n" + oneGroup.String(), "more than the limit"},
	} {
		if _, _, err := read(c.text, c.genes, &geneid.Table{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestTheColumnOfGroupsIsChosenByEvidence(t *testing.T) {
	const n = 240
	var genes [2][]string
	for i := range n {
		genes[0], genes[1] = append(genes[0], fmt.Sprint("H", i)), append(genes[1], fmt.Sprint("M", i))
	}
	// The arguments of a row's format are its chromosome, group, species, gene, and another pairing.
	for _, c := range []struct{ header, row, want string }{
		{"chromosome homolog_id species gene", "chr%[1]d g%[2]d %[3]s %[4]s", "the groups in column 2 (homolog_id)"},
		{"species homolog_id gene", "%[3]s g%[2]d %[4]s", "the groups in column 2 (homolog_id)"},
		{"chromosome gene key", "chr%[1]d %[4]s g%[2]d", "the groups in column 3 (key)"},
		{"family orthogroup gene", "f%[1]d g%[2]d %[4]s", "the groups in column 2 (orthogroup)"},
		{"name Homology.ID gene", "n%[5]d g%[2]d %[4]s", "the groups in column 2 (Homology.ID)"},
		{"name key gene", "n%[5]d g%[2]d %[4]s", "t.txt: the orthologs may be the groups in column 1 (name)"},
		{"chromosome species gene", "chr%[1]d %[3]s %[4]s", "t.txt: the groups in column 1 (chromosome), with genes in column 3 (gene) for human and column 3 (gene) for mouse do not look like orthologs: 5 groups make 8256 pairs"},
	} {
		rows := []string{c.header}
		for i := range n {
			rows = append(rows, fmt.Sprintf(c.row, i%5, i, "human", genes[0][i], i), fmt.Sprintf(c.row, i%7, i, "mouse", genes[1][i], (i+1)%n))
		}
		_, match, err := read(strings.ReplaceAll(strings.Join(rows, "\n"), " ", "\t"), genes, &geneid.Table{})
		if err != nil {
			match.How = err.Error()
		} else if len(match.Pairs) != n || slices.ContainsFunc(match.Pairs, func(pair [2]int32) bool { return pair[0] != pair[1] }) {
			t.Errorf("%s: %d pairs", c.header, len(match.Pairs))
		}
		if !strings.HasPrefix(match.How, c.want) {
			t.Errorf("%s: got %s", c.header, match.How)
		}
	}
}
