package table

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pollux/pollux/stages/internal/linalg"
)

func TestMatrixReaderAgreesWithReadMatrix(t *testing.T) {
	var long strings.Builder
	for i := range 2 * sampleLines {
		fmt.Fprintf(&long, "n%d\t%d\t-0.5\n# a comment\n\n", i, i)
	}
	for _, header := range []string{"", "network\tA\tB\n", "A\tB\n", "A title\nid\t1\t2\n"} {
		for _, body := range []string{"", "a\t1\t2\n", long.String()} {
			for _, last := range []string{"", "\"z\"\t1,5\t2", "a\t3\t4\n", "n150\t3\t4\n", "z\t1\n", "z\t1\t2\t3\n", "z\tNA\t2\n", "\xff\t1\t2\n", "z\x00"} {
				text := header + body + last
				want, wantErr := ReadMatrix("f", strings.NewReader(text))
				got, err := MatrixReader(linalg.Serial)("f", strings.NewReader(text))
				if fmt.Sprint(err) != fmt.Sprint(wantErr) || err == nil && fmt.Sprint(got) != fmt.Sprint(want) {
					t.Errorf("header %q, %d bytes, then %q: got %d rows and %v, want %d and %v", header, len(body), last, len(got.RowNames), err, len(want.RowNames), wantErr)
				}
			}
		}
	}
}
