package network

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/pollux/pollux/stages/internal/golden"
)

// read shows a file's edges, each network's after its name and evidence if it has them.
func read(text string, options Options) (string, Tally, error) {
	var shown []string
	tally, err := Read("f", strings.NewReader(text), options, func(p Part) error {
		if p.Name+p.Evidence != "" {
			shown = append(shown, p.Name+"("+p.Evidence+")")
		}
		for _, e := range p.Edges {
			shown = append(shown, fmt.Sprint(p.Genes[e.From], ">", p.Genes[e.To], ":", e.Weight))
		}
		return nil
	})
	return strings.Join(shown, " "), tally, err
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean, want = "TP53\tMDM2\t0.5\nMDM2\tATM\t2\n", "ATM>MDM2:2 MDM2>TP53:0.5"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	golden.Must(t, err)
	for _, text := range []string{
		clean, gzipped(clean), utf16, "\ufeff" + clean, strings.TrimSpace(clean),
		strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), strings.ReplaceAll(clean, "\n", "\t\t\n\n\t\t\t\n"),
		strings.ReplaceAll(clean, "\t", ","), strings.ReplaceAll(clean, "\t", "  "), strings.ReplaceAll(clean, "\t", " , "), strings.ReplaceAll(clean, "\t", " \t "),
		"TP53;MDM2;0,5\nMDM2;ATM;2\n", "TP53 MDM2 0,5\nMDM2 ATM 2,0\n", "\"TP53\",\"MDM2\",\"0,5\"\n\"MDM2\",\"ATM\",2\n",
		"# made today, by hand\n" + clean + "# the end\n", "My network of 2024\n\n" + clean, "Edges\nGene A\tGene B\tWeight\n" + clean,
		"Gene A\tGene B\tPE score\n" + clean, "TF\ttarget\timportance\n" + clean, ",TF,target,importance\n0,TP53,MDM2,0.5\n1,MDM2,ATM,2\n",
		"this\tthat\tscore\n" + clean, "sep=;\nsource;target;weight\nTP53;MDM2;0,5\nMDM2;ATM;2\n",
		"Weight,Kind,GENE_1,GENE_2\n0.5,binds tightly,TP53,MDM2\n2,binds,MDM2,ATM\n",
		"\"from\" \"to\" \"weight\"\n\"1\" \"TP53\" \"MDM2\" 0.5\n\"2\" \"MDM2\" \"ATM\" 2\n",
		",source,target,weight\n0,TP53,MDM2,0.5\n1,MDM2,ATM,2\n",
		"#node1\tnode2\tfusion\tcombined_score\nTP53\tMDM2\t0\t0.5\nMDM2\tATM\t0\t2\n",
		clean + "MDM2\tTP53\t0.25\nATM\tMDM2\t-2\nATM\tATM\t1\nATM\tTP53\t0\n-\tATM\t1\n",
	} {
		if got, _, err := read(text, Options{}); got != want {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
}

func TestHeaderOrEdge(t *testing.T) {
	for text, want := range map[string]string{
		"A\tB\nB\tC\n":                 "A>B:1 B>C:1",
		"A\tB\nC\tD\n":                 "A>B:1 C>D:1",
		"A\tB\n":                       "A>B:1",
		"gene1\tgene2\ngene3\tgene4\n": "gene1>gene2:1 gene3>gene4:1",
		"A\tB\nFGR\tCFH\n":             "CFH>FGR:1",
		"Gene 1,Gene 2\n1394,2778\n":   "1394>2778:1",
		"left,right\n1394,2778\n":      "1394>2778:1",
		"gene1\tgene2\n":               "",
		"nan\tNA\n1e5\t007\n":          "007>1e5:1 NA>nan:1",
		"\"from\" \"to\"\n\"1\" 7157 1956\n\"2\" 672 580\n":     "1956>7157:1 580>672:1",
		"from\tto\n7157\t1956\t2\n672\t580\t3\n":                "1956>7157:2 580>672:3",
		"ENSG00000000001,ENSG00000000002\nNA,ENSG00000000002\n": "ENSG00000000001>ENSG00000000002:1",
		"1\t2\n3\tNA\n":                            "1>2:1",
		"X1\tX2\nX2\tX3\t4\nX3\tX4\tNA\n":          "X1>X2:1 X2>X3:4 X3>X4:1",
		"bait\tprey\tmethod\nX1\tX2\ttwo-hybrid\n": "X1>X2:1",
		"\"from\" \"to\"\n\"1\" \"X1\" \"X2\"\n":   "X1>X2:1",
	} {
		if got, _, err := read(text, Options{}); got != want || err != nil {
			t.Errorf("%q gives %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestOptions(t *testing.T) {
	for _, c := range []struct {
		text    string
		options Options
		want    string
	}{
		{"Y\tX\t1\nX\tY\t3\n", Options{Directed: true}, "X>Y:3 Y>X:1"},
		{"target,source\nX1,Y1\n", Options{Directed: true}, "Y1>X1:1"},
		{"p,q,pubmed\nX,Y,123\n", Options{Columns: []string{"P", "q"}}, "X>Y:1"},
		{"1 X 2 Y 7\n", Options{Columns: []string{"2", "4", "5"}}, "X>Y:7"},
		{"X1\tX2\nX3\tX4\n", Options{Header: "yes"}, "X3>X4:1"},
		{"from\tto\nX3\tX4\n", Options{Header: "no"}, "X3>X4:1 from>to:1"},
	} {
		if got, _, err := read(c.text, c.options); got != c.want {
			t.Errorf("%q gives %q, %v; want %q", c.text, got, err, c.want)
		}
	}
}

func TestTally(t *testing.T) {
	_, got, err := read("X\tY\t1\nY\tX\t2\nX\tX\t1\nX\tZ\t0\nY\tZ\t-1\n\tZ\t1\n1-Sep\tZ\n", Options{})
	want := Tally{Repeated: 1, SelfLoops: 1, ZeroWeights: 1, NegativeWeights: 1, MissingWeights: 1, MissingIDs: 1, Dates: []int{7}, Layout: got.Layout}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestBadFilesNameTheLineAndCause(t *testing.T) {
	long := strings.Repeat("X\tY\t1\n", 300)
	for text, want := range map[string]string{
		long + "X\n":                                  "f:301: the row is cut short",
		long + "X\tY":                                 "f:301: the row is cut short",
		long + "X\tY\n" + long:                        "f:301: the row is cut short",
		"gene1\tweight\nX1\t0.5\n":                    "an edge needs two genes",
		long + "X\tY\tstrong\n":                       `f:301: "strong" is not a finite number`,
		"X\tY\tInf\n" + long:                          `f:1: "Inf" is not a finite number`,
		"P\tQ\tstrong\n" + long:                       `f:1: "strong" is not a finite number`,
		long + "X\tY\t1\t2\n":                         "f:301: the row has 4 fields",
		long + "X\tY\t1e-300\n":                       "f:301: the weight 1e-300 is outside",
		long + "X\tY\t1,234\n":                        "f:301: the comma",
		long + "X\tcaf\xe9\t1\n":                      "f:301: \"caf\\xe9\" is not UTF-8",
		"<!DOCTYPE html>\n<p>Not found\n":             "f:1: this is a web page",
		"PK\x03\x04\x00\x00":                          "f:1: this is not a text file",
		gzipped(long)[:30]:                            "cut short or damaged",
		"PROTEIN_U,PROTEIN_V,PUBMED\nX1,Y1,12\n":      "parameter columns",
		"gene1,gene2,pvalue\nX1,Y1,0.01\n":            "rename the column of edge strengths to weight",
		"gene1,gene2,score p-value\nX1,Y1,0.01\n":     "cannot tell",
		"gene1,gene2,importance_rank\nX1,Y1,1\n":      "cannot tell",
		"gene1,gene2,PE score,SA score\nX1,Y1,1,2\n":  "cannot tell",
		"Notes\nI got these files from Anna in May\n": "if this is not a network, move it or use exclude",
		"1 X 2 Y\n":                                   "parameter columns",
		"X\nY\n":                                      "f:1: the row is cut short",
	} {
		if _, _, err := read(text, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v; want %s", text[max(0, len(text)-40):], err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("from,to,weight\nA,B,1\n\"C\",D\n", "", false)
	f.Add("# x y\nA B c;d\r\n", "3", true)
	f.Add(bioGRIDFile, "publication", false)
	f.Add(stringFile, "none", false)
	f.Fuzz(func(t *testing.T, text, splitBy string, sif bool) {
		_, _ = Read("f", strings.NewReader(text), Options{SplitBy: splitBy, SIF: sif}, func(p Part) error {
			var stored bytes.Buffer
			golden.Must(t, p.Write(&stored))
			back, err := Decode(&stored, int64(stored.Len()))
			if err != nil || fmt.Sprint(back) != fmt.Sprint(p.Network) {
				t.Fatalf("%v came back as %v, %v", p.Network, back, err)
			}
			return nil
		})
	})
}
