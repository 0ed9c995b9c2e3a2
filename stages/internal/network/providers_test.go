package network

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const stringFile = `protein1 protein2 fusion homology experimental combined_score
9606.A 9606.B 0 500 700 800
9606.B 9606.A 0 500 700 800
9606.A 9606.C 150 0 300 400
`

var bioGRIDFile = strings.ReplaceAll(`#BioGRID Interaction ID,Entrez Gene Interactor A,Entrez Gene Interactor B,BioGRID ID Interactor A,BioGRID ID Interactor B,`+
	`Systematic Name Interactor A,Systematic Name Interactor B,Official Symbol Interactor A,Official Symbol Interactor B,Synonyms Interactor A,Synonyms Interactor B,`+
	`Experimental System,Experimental System Type,Author,Pubmed ID,Organism Interactor A,Organism Interactor B,Throughput
1,11,12,1,2,YAL001C,YAL002W,AAA,BBB,-,-,PCA,physical,X (2005),PUBMED:1,559292,559292,High
2,12,11,2,1,YAL002W,YAL001C,BBB,AAA,-,-,PCA,physical,X (2006),PUBMED:2,559292,559292,Low
3,11,-,1,3,YAL001C,YAL003W,AAA,CCC,-,-,Dosage Rescue,genetic,X (2006),PUBMED:2,559292,559292,Low
4,11,99,1,4,YAL001C,-,AAA,TP53,-,-,PCA,physical,X (2006),PUBMED:2,559292,9606,Low
`, ",", "\t")

// bioGRIDWith returns some columns of the file, counted from 0, in the given order.
func bioGRIDWith(columns ...int) (text string) {
	for line := range strings.Lines(bioGRIDFile) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		for _, column := range columns {
			text += fields[column] + "\t"
		}
		text += "\n"
	}
	return text
}

func TestBioGRIDIsReadByItsHeadings(t *testing.T) {
	const whole = "Dosage Rescue(genetic) YAL001C>YAL003W:1 PCA(physical) YAL001C>YAL002W:1"
	asInR := strings.NewReplacer("#", "X.", " Inter", ".Inter", "Experimental System", "Experimental.System").Replace(bioGRIDFile)
	for _, c := range []struct {
		text    string
		options Options
		want    string
	}{
		{bioGRIDWith(0, 1, 2, 3, 4, 7, 8, 5, 6, 9, 10, 12, 11, 13, 14, 15, 16, 17), Options{}, whole},
		{bioGRIDWith(16, 15, 12, 11, 6, 5, 0), Options{}, whole},
		{asInR, Options{}, whole},
		{"geneA\tgeneB\tweight\tbiogrid_interaction_id\nAAA\tBBB\t0.5\t11\n", Options{}, "AAA>BBB:0.5"},
		{bioGRIDWith(0, 1, 2, 11, 15, 16), Options{}, "PCA() 11>12:1"},
		{bioGRIDWith(0, 7, 8), Options{SplitBy: "none"}, "AAA>BBB:1 AAA>CCC:1 AAA>TP53:1"},
		{bioGRIDWith(0, 7, 8), Options{}, `f:1: there is no column "Experimental System" to split by`},
		{bioGRIDWith(0, 7, 8, 11), Options{Taxon: 9606}, "f:1: a species cannot be picked"},
		{bioGRIDWith(0, 3, 4, 7, 11), Options{}, "f:1: the header is BioGRID's, but lacks a pair of gene columns"},
	} {
		if got, _, err := read(c.text, c.options); got != c.want && (err == nil || !strings.HasPrefix(err.Error(), c.want)) {
			t.Errorf("%s\ngives %s, %v\nwant  %s", c.text, got, err, c.want)
		}
	}
}

func TestProvidersAndSplitting(t *testing.T) {
	twoSpecies := bioGRIDFile + strings.ReplaceAll("5,98,99,5,4,-,-,MDM2,TP53,-,-,PCA,physical,Y,PUBMED:3,9606,9606,Low\n", ",", "\t")
	for _, c := range []struct {
		text    string
		options Options
		want    string
	}{
		{stringFile, Options{}, "experimental(experimental) A>B:0.7 A>C:0.3 fusion(fusion) A>C:0.15"},
		{"Links\n" + strings.ToUpper(stringFile), Options{MinScore: 400}, "experimental(experimental) A>B:0.7 fusion(fusion)"},
		{"Interactions\n" + strings.Replace(bioGRIDFile, "BioGRID", "BIOGRID", 1), Options{SplitBy: "none", IDType: "entrez"}, "(physical) 11>12:1"},
		{stringFile, Options{MinScore: 300}, "experimental(experimental) A>B:0.7 A>C:0.3 fusion(fusion)"},
		{stringFile, Options{SplitBy: "none", MinScore: 401}, "(combined) A>B:0.8"},
		{stringFile + "9606.A 9606.D 1\n", Options{}, "f:5: the row is cut short: it has 3 of 6 fields"},
		{bioGRIDFile, Options{}, "Dosage Rescue(genetic) YAL001C>YAL003W:1 PCA(physical) YAL001C>YAL002W:1"},
		{bioGRIDFile, Options{SplitBy: "publication", IDType: "symbol"}, "1(physical) AAA>BBB:1 2(mixed) AAA>BBB:1 AAA>CCC:1"},
		{bioGRIDFile, Options{SplitBy: "none", IDType: "entrez"}, "(physical) 11>12:1"},
		{bioGRIDFile, Options{SplitBy: "throughput", IDType: "entrez"}, "High(physical) 11>12:1 Low(physical) 11>12:1"},
		{twoSpecies, Options{Taxon: 9606}, "PCA(physical) MDM2>TP53:1"},
		{twoSpecies, Options{}, "f:6: the file has more than one species, taxa 559292 and 9606 among them; choose one with the parameter species"},
		{"A pp B C\nB pd C\nD\n", Options{SIF: true}, "(mixed) A>B:1 A>C:1 B>C:1"},
		{"A a\tpp\tB\nB\tpd\tC\n", Options{SIF: true, SplitBy: "relation"}, "pd(pd) B>C:1 pp(pp) A a>B:1"},
		{"PROTEIN_U,PROTEIN_V,PUBMED\nX,Y,12\nY,Z,7\n", Options{SplitBy: "pubmed"}, "12() X>Y:1 7() Y>Z:1"},
		{"# gene_1\tgene_2\tsource\n1\t2\ta;b\n2\t3\tb\n", Options{SplitBy: "3"}, "a(a) 1>2:1 b(b) 1>2:1 2>3:1"},
		{"tissue,from,to,weight\nlung,X,Y,0.2\nskin,X,Y,0.9\n", Options{SplitBy: "tissue", MinWeight: 0.5}, "skin() X>Y:0.9"},
		{"Entrez A\tSymbol A\tEntrez B\tSymbol B\n1\tX\t2\tY\n", Options{IDType: "symbol"}, "X>Y:1"},
	} {
		got, _, err := read(c.text, c.options)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%.30q with %+v\ngives %s\nwant  %s", c.text, c.options, got, c.want)
		}
	}
}

func TestGenesAreNumberedAsAMapWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var n numbering
		want := map[string]int32{}
		for _, gene := range rapid.SliceOfN(rapid.StringMatching(`(x{17})?[ab]{0,5}`), 50, 300).Draw(t, "genes") {
			_, known := want[gene]
			if !known {
				want[gene] = int32(len(want))
			}
			if number, isNew := n.number(gene); number != want[gene] || isNew == known || n.genes[number] != gene {
				t.Fatalf("%q is %d, new: %v; want %d", gene, number, isNew, want[gene])
			}
		}
	})
}

func TestSTRINGPastTheFirstRows(t *testing.T) {
	var rows strings.Builder
	for i := range 500 {
		fmt.Fprintf(&rows, "9606.A 9606.B%03d %d\n# a comment\n", i, i+1)
	}
	text := "protein1 protein2 combined_score\n" + rows.String()
	if got, _, err := read(text, Options{}); strings.Count(got, ">") != 500 || !strings.HasSuffix(got, "A>B498:0.499 A>B499:0.5") {
		t.Error(got, err)
	}
	if _, _, err := read(text+"9606.A\n9606.A 9606.C 1\n", Options{}); !strings.HasPrefix(fmt.Sprint(err), "f:1002: the row is cut short") {
		t.Error(err)
	}
}

func TestEdgesInAnyOrderGiveOneNetwork(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		genes, b := rapid.SampledFrom([]int{3, 20, 5000}).Draw(t, "genes"), Builder{Directed: rapid.Bool().Draw(t, "directed")}
		want := map[[2]string]float32{}
		for range rapid.SampledFrom([]int{0, 1, 30, 1000}).Draw(t, "rows") {
			from, to, weight := fmt.Sprint(rapid.IntRange(1, genes).Draw(t, "from")), fmt.Sprint(rapid.IntRange(1, genes).Draw(t, "to")), rapid.Float32Range(0.1, 9).Draw(t, "weight")
			if from == to {
				continue
			}
			if b.Add(from, to, weight); !b.Directed {
				from, to = min(from, to), max(from, to)
			}
			want[[2]string{from, to}] = max(want[[2]string{from, to}], weight)
		}
		net := b.Build()
		for i, e := range net.Edges {
			if before := net.Edges[max(0, i-1)]; want[[2]string{net.Genes[e.From], net.Genes[e.To]}] != e.Weight || i > 0 && (e.From < before.From || e.From == before.From && e.To <= before.To) {
				t.Fatalf("edge %d of %v", i, net)
			}
		}
		if len(net.Edges) != len(want) {
			t.Fatalf("%d edges, want %d", len(net.Edges), len(want))
		}
	})
}

func TestIndexBaseIsNeverGuessed(t *testing.T) {
	for numbers, want := range map[string]string{"0 1": "a", "1 3": "a", "1 2": "set index_base", "0 3": "run from 0 to 3", "1 x": "not a line's number"} {
		index := Index{[]string{"a", "b", "c"}, -1}
		if err := index.Resolve(strings.Fields(numbers)); err != nil && !strings.Contains(err.Error(), want) || err == nil && index.Name(numbers[:1]) != want {
			t.Errorf("%s: %v, base %d", numbers, err, index.Base)
		}
	}
}
