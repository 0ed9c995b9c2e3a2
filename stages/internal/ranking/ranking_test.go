package ranking

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/stages/internal/table"
)

func read(name string, file io.Reader) (string, error) {
	return table.Read(name, file, func(r *table.Reader) (string, error) {
		rows, source, err := Read(r, "")
		return fmt.Sprintf("%s %d %.4v", source, len(rows), rows[:min(2, len(rows))]), err
	})
}

var rankings = map[string]string{
	"A\t1\nB\t-Inf\nC\tNA\n":                                "column 2 3 [{A 1} {B -Inf}]",
	"# ID\tscore\nA\t1\n":                                   "score 1 [{A 1}]",
	"ID;t\nA;1,5\n":                                         "t 1 [{A 1.5}]",
	"logFC t P.Value\nA 1 2 0.1\n":                          "t 1 [{A 2}]",
	",gene,stat,padj\n0,A,2,1\n1,B,-1,1\n":                  "stat 2 [{A 2} {B -1}]",
	"id,log2FoldChange,stat,pvalue\nA,-1,9,0.01\nB,2,3,0\n": "the sign of log2FoldChange times -log10 pvalue 2 [{A -2} {B +Inf}]",
	"id,logFC,F,PValue\nA,-1,9,0.01\nB,NA,3,0.1\n":          "the sign of logFC times -log10 PValue 2 [{A -2} {B NaN}]",
	"id,x,y\nA,1,2\n":                                       "name it in the parameter column",
	"id,pvalue\nA,0.1\n":                                    "name it in the parameter column",
	"A\t1\nB\thigh\n":                                       `f:2: "high" is not a finite number`,
	"A\nB\n":                                                "a plain list goes to andes.compare",
	"A\t1\nB\n":                                             "f:2: the row is cut short",
	"X,gene,stat\n911,7157,2\n4,1017,-1\n":                  "stat 2 [{7157 2} {1017 -1}]",
	"score,gene\n0.5,A\n":                                   "score 1 [{A 0.5}]",
	"gene,FC,pvalue\nA,0.5,0.1\nB,2,0.1\n":                  "give its logarithm",
	"gene,rank\nA,1\n":                                      "is a rank of 1 the top?",
}

func TestRead(t *testing.T) {
	for text, want := range rankings {
		if got, err := read("f", strings.NewReader(text)); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestRankFollowsItsRulesInAnyOrder(t *testing.T) {
	rows := []Scored{{"a", 1}, {"a", -3}, {"b", number("Inf")}, {"c", number("NA")}, {"d", 2}, {"e", 2}, {"f", -2}, {"f", 2}, {"?", 9}}
	for seed := range uint64(20) {
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		got := fmt.Sprintf("%+v", Rank(rows, func(gene string) int32 { return int32(strings.Index("abcdef", gene)) }))
		if got != "{Genes:[1 3 4 5 0] Scores:[3 2 2 2 -3] Missing:1 Repeated:2 Infinite:1 Tied:2}" {
			t.Fatal(got)
		}
	}
}

func TestExpression(t *testing.T) {
	for _, text := range []string{"#1.2\n1\t4\nNAME\tDescription\tw\tx\ty\tz\nA\tna\t1\t2\t4\t8\n", "#1.3\n1\t4\t0\t1\nid\tw\tx\ty\tz\nsex\tf\tf\tm\tm\nA\t1\t2\t4\t8\n", "w x y z\nA 1 2 4 8\n"} {
		e, err := ReadExpression("f", strings.NewReader(text))
		golden.Must(t, err)
		for classes, want := range map[string]string{
			"4 2 1\n# sick normal\n0 0 1 1\n":                            "sick [{A -2.183}]",
			"4 2 1\n# a b\nWT WT KO KO\n":                                "a [{A -2.183}]",
			"sample,group\nz,1\ny,1\nx,0\nw,0\n":                         "1 [{A 2.183}]",
			"sample,group,block\nw,0,p\nx,0,q\ny,1,q\nz,1,p\n":           "1 [{A 1.8}]",
			"id,sex,class,patient\nw,f,0,p\nx,m,0,q\ny,f,1,q\nz,m,1,p\n": "1 [{A 1.8}]",
			"w,0,p\nx,0,q\ny,1,q\nz,1,p\n":                               "head one of them class",
			"4 2 1\n# a b\n0 0 1\n":                                      "3 labels for 4 samples",
			"w,a\nx,b\ny,c\n":                                            "expected two classes",
		} {
			d, err := ReadDesign("f", strings.NewReader(classes), e.Samples, "")
			if err != nil && !strings.Contains(err.Error(), want) || err == nil && fmt.Sprintf("%s %.4v", d.Case, e.Scores(d)) != want {
				t.Errorf("%q gives %+v, %v; want %s", classes, d, err, want)
			}
		}
	}
}

func TestRealRankings(t *testing.T) {
	for file, want := range map[string]string{
		"deseq2.write_csv.csv": "stat 10 [{gene 2.189}", "edger.tsv": "times -log10 PValue 6 [{1130 5.158}", "limma.tsv": "t 11 [{7109 5.053}",
		"fgsea.naive.vs.th1.rnk": "t 199 [{1709 -63.34}", "andes.GSE3467_rank.txt": "column 2 200 [{7076 22.39}",
	} {
		if got := golden.Read(t, golden.RealData(t, "samples/"+file), read); !strings.Contains(got, want) {
			t.Errorf("%s gives %s", file, got)
		}
	}
	e := golden.Read(t, golden.RealData(t, "samples/leukemia.gct"), ReadExpression)
	d := golden.Read(t, golden.RealData(t, "samples/leukemia.cls"), func(name string, r io.Reader) (Design, error) { return ReadDesign(name, r, e.Samples, "") })
	if got := fmt.Sprint(len(e.Genes), e.Promised, e.Samples[24], d.Case, len(d.Cases), d.Controls[0]); got != "197 9020AML_1ALL24 24" {
		t.Error(got)
	}
}

func FuzzRead(f *testing.F) {
	for text := range rankings {
		f.Add(text)
	}
	f.Add("#1.2\n1\t4\nNAME\tDescription\tw\tx\ty\tz\nA\tna\t1\t2\t4\t8\n")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = read("f", strings.NewReader(text))
		_, _ = ReadDesign("f", strings.NewReader(text), []string{"w", "x", "y", "z"}, "")
		if e, err := ReadExpression("f", strings.NewReader(text)); err == nil && len(e.Rows) > 0 && len(e.Rows[0]) != len(e.Samples) {
			t.Fatal(e)
		}
	})
}
