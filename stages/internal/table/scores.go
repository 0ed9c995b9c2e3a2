package table

import (
	"io"
	"math"
	"strings"

	"github.com/pollux/pollux/stages/internal/linalg"
)

// ReadScores reads a matrix with a header, in which NA is NaN, keeping only the rows and columns that are wanted.
func ReadScores(name string, file io.Reader, wantRow, wantColumn func(name string) bool) (Matrix, error) {
	return Read(name, file, func(r *Reader) (m Matrix, _ error) {
		r.DropTitles()
		r.Next()
		width, columns := r.Width(), []int{}
		for j := 1; j < width; j++ {
			if wantColumn(r.Fields[j]) {
				columns, m.ColNames = append(columns, j), append(m.ColNames, r.Fields[j])
			}
		}
		var values []float32
		for r.Next() {
			if len(r.Fields) < width || r.Width() > width {
				return m, r.Errorf("the row has %d fields, and the header %d", len(r.Fields), width)
			}
			if !wantRow(r.Fields[0]) {
				continue
			}
			m.RowNames = append(m.RowNames, strings.Clone(r.Fields[0]))
			for _, j := range columns {
				v, err := r.Number(r.Fields[j])
				if IsMissing(r.Fields[j]) {
					v = math.NaN()
				} else if err != nil {
					return m, err
				}
				values = append(values, float32(v))
			}
		}
		m.Values = linalg.Matrix{Rows: len(m.RowNames), Cols: len(columns), RowStep: len(columns), ColStep: 1, Data: values}
		return m, nil
	})
}
