package table

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestWrittenTextComesBackAndIsNoFormula(t *testing.T) {
	cell := rapid.StringMatching(`[a=+@#'",;-]([a='" \t,;]*[a'"])?`)
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.SliceOfN(rapid.SliceOfN(cell, 2, 2), 1, 5).Draw(t, "rows")
		var text strings.Builder
		w := NewWriter(&text)
		for _, row := range rows {
			w.Text(row...).Int(1).EndRow()
		}
		if err := w.Flush(); err != nil {
			t.Fatal(err)
		}
		r, err := NewReader("f", strings.NewReader(text.String()))
		for _, row := range rows {
			if err != nil || !r.Next() || !slices.Equal(r.Fields, append(row, "1")) {
				t.Fatalf("%q was written as %q and read as %q, %v", row, text.String(), r.Fields, err)
			}
		}
		for line := range strings.Lines(text.String()) {
			if strings.ContainsAny(strings.TrimPrefix(line, `"`)[:1], "=+-@") {
				t.Fatalf("%q starts a formula", line)
			}
		}
	})
}

func TestReadMatrix(t *testing.T) {
	for text, want := range map[string]string{
		"gene\td1\td2\nA\t1\t2\nB\t3\t4\n": "[A B] [d1 d2] [1 2 3 4]",
		"A 1 2\nB 3 4\n":                   "[A B] [] [1 2 3 4]",
		",0,1\nA,1,2\nB,3,4\n":             "[A B] [0 1] [1 2 3 4]",
		"V1 V2\nA 1 2\nB 3 4\n":            "[A B] [V1 V2] [1 2 3 4]",
		"network\t7157\t672\nA\t1\t2\n":    "[A] [7157 672] [1 2]",
		"Title\nORF;x;y\n007;1,5;2\n":      "[007] [x y] [1.5 2]",
		"A\t1\t2\nA\t3\t4\n":               `f:2: "A" already has a row, on line 1`,
		"A\t1\t2\nB\t3\n":                  "f:2: the row has 2 fields; expected a name and 2 numbers",
		"A\t1\t2\nB\t3\tNaN\n":             `f:2: "NaN" is not a finite number`,
		"A\tNaN\tNaN\nB\t3\t4\n":           `f:1: "NaN" is not a finite number`,
		"gene\td1\n":                       "f: the table has no rows",
		"":                                 "f: the table is empty",
	} {
		m, err := ReadMatrix("f", strings.NewReader(text))
		got := fmt.Sprint(m.RowNames, m.ColNames, m.Values.Data)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}
