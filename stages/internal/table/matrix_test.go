package table

import (
	"fmt"
	"strings"
	"testing"
)

func TestAMatrixOfSeveralBatches(t *testing.T) {
	const rows, cols = 3000, 1000
	var long strings.Builder
	for i := range rows {
		fmt.Fprintf(&long, "n%d%s\t%d\n# a comment\n", i, strings.Repeat("\t0", cols-1), i)
	}
	m, err := ReadMatrix("f", strings.NewReader(long.String()))
	if err != nil || m.Values.Rows != rows {
		t.Fatal(m.Values.Rows, err)
	}
	for i, name := range m.RowNames {
		if name != fmt.Sprint("n", i) || m.Values.At(i, cols-1) != float32(i) {
			t.Fatalf("row %d is %s, and ends with %g", i, name, m.Values.At(i, cols-1))
		}
	}
	for last, want := range map[string]string{
		"n1" + strings.Repeat("\t0", cols): `f:6001: "n1" already has a row, on line 3`,
		"z\t1":                             "f:6001: the row has 2 fields",
	} {
		if _, err := ReadMatrix("f", strings.NewReader(long.String()+last)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
