package vectors

import (
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio/npy"
	"gonum.org/v1/gonum/mat"

	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/stages/internal/table"
)

func TestRead(t *testing.T) {
	var binary, withNaN strings.Builder
	golden.Must(t, npy.Write(&binary, mat.NewDense(2, 2, []float64{0.5, 2, 3, 4})))
	golden.Must(t, npy.Write(&withNaN, mat.NewDense(2, 1, []float64{0, math.NaN()})))
	const want = "[A B] [0.5 2 3 4]"
	const numbered = "0,5\n1,5\n2,5\n3,5\n4,5\n5,5\n6,5\n7,5\n8,5\n9,5\n"
	for _, c := range [][3]string{
		{"2 2\nA 0.5 2\nB 3 4\n", "", want}, {"0.5,2\n3,4\n", "A B", want}, {binary.String(), "A B", want},
		{"3 2\nA 0.5 2\nB 3 4\n", "", "its first line says 3"}, {"0.5,2\n3,4\n", "", "input genelist"}, {binary.String(), "", "input genelist"},
		{"0.5,2\n3,4\n", "A B C", "2 rows, but the gene list has 3"}, {binary.String(), "A A", `"A" twice`},
		{"7157,0.5\n1017,3\n", "7157 1017", "has ids or row numbers"}, {numbered, "A B C D E F G H I J", "has ids or row numbers"}, {numbered, "", "start with their numbers"},
		{withNaN.String(), "A B", "row 2 has NaN"}, {binary.String()[:binary.Len()-3], "A B", "EOF"},
	} {
		var genes []string
		if c[1] != "" {
			genes = strings.Fields(c[1])
		}
		if m, err := Read("f", strings.NewReader(c[0]), genes); !strings.Contains(fmt.Sprint(m.RowNames, m.Values.Data, err), c[2]) || (err == nil) != (c[2] == want) {
			t.Errorf("%q gives %v, %v; want %s", c[0], m, err, c[2])
		}
	}
}

func TestRealFiles(t *testing.T) {
	read := func(file string, genes ...string) table.Matrix {
		return golden.Read(t, golden.RealData(t, "samples/"+file), func(name string, r io.Reader) (table.Matrix, error) { return Read(name, r, genes) })
	}
	karate := read("karate.word2vec.emb")
	got := fmt.Sprint(karate.Values.Rows, karate.Values.Cols, karate.Values.At(1, 0), read("float32_2x3_corder.npy", "A", "B").Values.Data, read("float64_2x3_forder.npy", "A", "B").Values.Data)
	if got != "34 128 -0.043236 [0 1 2 3 4 5] [0 2 4 1 3 5]" {
		t.Error(got)
	}
}
