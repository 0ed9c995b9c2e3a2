package ontology

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/golden"
)

const obo = `format-version: 1.2
default-namespace: p

[Term]
id: X:1
name: root

[Term]
id: X:2
alt_id: X:20
is_a: X:1 ! root
relationship: part_of X:3 ! a cycle

[Term]
id: X:3
relationship: part_of X:2
relationship: regulates X:4
relationship: part_of X:7

[Term]
id: X:4

[Term]
id: X:5
is_obsolete: true
replaced_by: X:20

[Term]
id: X:6
is_obsolete: true
consider: X:2

[Term]
id: X:7
namespace: other

[Typedef]
id: part_of
is_a: nothing
`

func TestOntology(t *testing.T) {
	o, err := Read("f", strings.NewReader(obo))
	golden.Must(t, err)
	for id, want := range map[string]string{"X:3": "X:3 X:2 X:1(root) ", "X:20": "X:2 X:1(root) X:3 ", "X:5": "X:2 X:1(root) X:3 ", "X:4": "X:4 ", "X:6": "", "X:9": "unknown"} {
		var got strings.Builder
		if term, known := o.Find(id); !known {
			got.WriteString("unknown")
		} else if term != nil {
			for _, ancestor := range term.Lineage() {
				got.WriteString(ancestor.ID + map[bool]string{true: "(root)"}[ancestor.IsRoot] + " ")
			}
		}
		if got.String() != want {
			t.Errorf("%s gives %q, want %q", id, &got, want)
		}
	}
	for text, want := range map[string]string{"[Term]\nid: A:1\nis_a: A:2\n": "f:3: the parent A:2 of A:1 is not defined", "a\tb\n": "not an OBO file", "[Term]\nname: x\n": "f:1: the term has no id"} {
		if _, err := Read("f", strings.NewReader(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

var files = map[string]string{
	`!gaf-version: 2.2
SGD~S1~AAA~enables~GO:1~r~IDA~~F~name~YAL001C|X~protein~taxon:559292|taxon:9606~d~by
SGD~S2~ARG5,6~NOT|enables~GO:2~r~IEA~~P~name~~gene~taxon:4932~d~by
CP~C1~a_complex~enables~GO:1~r~IDA~~F~name~~protein_complex~taxon:559292~d~by`: "YAL001C GO:1 IDA F;not ARG5,6 GO:2 IEA P;",
	"U~P1~TP53~NOTable~GO:1~r~IDA~~F~name~P53~protein~taxon:9606~d~by\nU~P1~TP53~~GO:1":                                                               "f:2: the row is cut short",
	"#tax_id~GeneID~GO_ID~Evidence~Qualifier~GO_term~PubMed~Category\n7227~1~GO:1~IDA~NOT enables~x~-~Function\n7227~2~GO:1~IMP~enables~x~-~Function": "not 1 GO:1 IDA Function x;2 GO:1 IMP Function x;",
	"#tax_id~GeneID~GO_ID~Evidence~Qualifier~GO_term~PubMed~Category\n7227~1~GO:1~IDA~-~x~-~Function\n9606~2~GO:1~IMP~-~x~-~Function":                 "f:3: the file has more than one species",
	"pathway~external_id~source~hgnc_symbol_ids\nOne, two~path:hsa1~KEGG~A,B\nThree~None~INOH~C":                                                      "A hsa1 One, two KEGG;B hsa1 One, two KEGG;C INOH:Three Three INOH;",
	"hpo_id~hpo_name~ncbi_gene_id~gene_symbol~disease_id\nHP:1~Tall~11~AAA~OMIM:1":                                                                    "AAA HP:1 Tall;",
	"a/a~a~MGI:9~B6~MP:1~123~MGI:1|MGI:2~MGI:8":                                                                                                       "MGI:1 MP:1;MGI:2 MP:1;",
	"A1~1~A1m~MGI:1~~\nA2~2~A2m~MGI:2~MP:1, MP:2~":                                                                                                    "A2m MP:1;A2m MP:2;",
	"DOID:1~AAA\nDOID:2~BBB":                                                                                   "AAA DOID:1;BBB DOID:2;",
	"\"gene\" \"term\"\n\"1\" \"A;B\" \"GO:1;GO:2\"":                                                           "A GO:1;B GO:1;A GO:2;B GO:2;",
	"gene~term~evidence~qualifier\n11~K:Glycine, serine~IEA~NOT\nNA~K:1~IDA~":                                  "not 11 K:Glycine, serine IEA;",
	"tax_id~GeneID~GO_ID~Evidence~Qualifier~GO_term~PubMed~Category\n7227~1~GO:1~IDA~NOT enables~x~-~Function": "not 1 GO:1 IDA Function x;",
	"Gene,Label\nAAA,kinase":                                                                                   "AAA kinase;",
	"x~y~z":                                                                                                    "parameter columns",
}

func TestAssociations(t *testing.T) {
	for text, want := range files {
		var got strings.Builder
		_, err := ReadAssociations("f", "f", strings.NewReader(strings.ReplaceAll(text, "~", "\t")), Options{IDType: geneid.Auto}, func(a Association) {
			got.WriteString(strings.Join(strings.Fields(fmt.Sprintln(map[bool]string{true: "not"}[a.Negated], a.Gene, a.Term, a.Evidence, a.Namespace, a.Description, a.Source)), " ") + ";")
		})
		if err == nil && got.String() != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %q, %v; want %q", text, &got, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(obo)
	for text := range files {
		f.Add(strings.ReplaceAll(text, "~", "\t"))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if o, err := Read("f", strings.NewReader(text)); err == nil {
			for _, term := range o.Terms {
				if found, _ := o.Find(term.ID); len(term.Lineage()) > len(o.Terms) || found != nil && found.obsolete {
					t.Fatal(term.ID)
				}
			}
		}
		for _, name := range []string{"f", "f.gmt"} {
			_, _ = ReadAssociations(name, name, strings.NewReader(text), Options{IDType: geneid.Auto}, func(a Association) {
				if a.Gene == "" || a.Term == "" {
					t.Fatalf("%+v", a)
				}
			})
		}
	})
}
