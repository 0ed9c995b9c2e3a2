package table

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestWrittenTextComesBackAndIsNoFormula(t *testing.T) {
	cell := rapid.StringMatching(`[a=+@#!'",;-]([a='" \t,;]*[a'"])?`)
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
		_, err := Read("f", strings.NewReader(text.String()), func(r *Reader) (bool, error) {
			for _, row := range rows {
				if !r.Next() || !slices.Equal(r.Fields, append(row, "1")) {
					return false, fmt.Errorf("%q was written as %q and read as %q", row, text.String(), r.Fields)
				}
			}
			return true, nil
		})
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(text.String()) {
			if strings.ContainsAny(strings.TrimPrefix(line, `"`)[:1], "=+-@") {
				t.Fatalf("%q starts a formula", line)
			}
		}
	})
}

func TestALineBreakInACellStartsNoRow(t *testing.T) {
	var text strings.Builder
	w := NewWriter(&text, "a\n=1+1", "b\r")
	if err := w.Flush(); err != nil || text.String() != "\"a\n=1+1\"\t\"b\r\"\n" {
		t.Errorf("%q, %v", text.String(), err)
	}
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

func TestLinesSurviveEveryBlockBoundary(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		for _, width := range []int{1, 3, 4, 70_000} {
			row := strings.Repeat("x", width) + "\t1" + end
			count := 600_000/len(row) + 2
			got, err := Read("f", strings.NewReader(strings.Repeat(row, count)), func(r *Reader) (rows int, _ error) {
				for ; r.Next() && len(r.Fields[0]) == width && r.Fields[1] == "1" && r.Line == rows+1; rows++ {
					continue
				}
				return rows, nil
			})
			if got != count || err != nil {
				t.Errorf("%q, width %d: %d of %d rows, %v", end, width, got, count, err)
			}
		}
	}
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestLimits(t *testing.T) {
	var bomb bytes.Buffer
	w := gzip.NewWriter(&bomb)
	_, _ = io.CopyN(w, endless('\n'), 1<<20)
	_ = w.Close()
	for want, file := range map[string]io.Reader{"longer than the limit of 64 MiB": endless('x'), "expands past the limit": bytes.NewReader(bytes.Repeat(bomb.Bytes(), 10_000))} {
		if _, err := Measure("f", file); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v, want %s", err, want)
		}
	}
}

func TestShortCutsAgreeWithTheLongWays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`-?\d{0,9}\.?\d{0,9}`).Draw(t, "number")
		if got, ok := plainDecimal(text); ok {
			if want, err := strconv.ParseFloat(text, 64); err != nil || got != want {
				t.Fatalf("%s gives %v, want %v, %v", text, got, want, err)
			}
		}
		line, delimiter := rapid.StringMatching(`[a=' "\t,é]{0,8}`).Draw(t, "line"), rapid.SampledFrom([]byte("\t, ")).Draw(t, "delimiter")
		// A space at the end changes nothing, but takes the long way.
		if got, ok := splitPlain(nil, line, delimiter); ok && !slices.Equal(got, split(nil, line+" ", delimiter)) {
			t.Fatalf("%q gives %q, want %q", line, got, split(nil, line+" ", delimiter))
		}
	})
}

func FuzzReadMatrix(f *testing.F) {
	f.Add("gene,d1\n\"A\",1\n")
	f.Fuzz(func(t *testing.T, text string) {
		if m, err := ReadMatrix("f", strings.NewReader(text)); err == nil && len(m.Values.Data) != len(m.RowNames)*m.Values.Cols {
			t.Fatal(m)
		}
	})
}
