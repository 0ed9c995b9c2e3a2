package ranking

import (
	"io"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/pollux/pollux/stages/internal/table"
)

// An Expression matrix has a row for each gene, in which NaN is a missing value.
type Expression struct {
	Samples, Genes []string
	Rows           [][]float64
	// Promised is the number of rows that a GCT file says it has.
	Promised int
}

// ReadExpression reads GCT 1.2 or 1.3, or a table with a header of samples.
func ReadExpression(name string, file io.Reader) (Expression, error) {
	return table.Read(name, file, func(r *table.Reader) (e Expression, _ error) {
		first, extraRows, samples := 1, 0, 0
		if strings.HasPrefix(r.Comment.Field(0), "1.") && len(r.Ahead) > 2 {
			r.Next()
			size := append(strings.Fields(strings.Join(r.Fields, " ")), "1", "0", "0", "0")
			e.Promised, samples, first, extraRows = atoi(size[0]), atoi(size[1]), 1+atoi(size[2]), atoi(size[3])
		}
		r.DropTitles()
		e.Samples = r.TakeHeader().Fields
		e.Samples = e.Samples[min(first, len(e.Samples)):]
		if len(e.Samples) == 0 || samples > 0 && samples != len(e.Samples) {
			return e, r.Errorf("the header names %d samples, and should name %d", len(e.Samples), max(samples, 1))
		}
		for skipped := 0; r.Next(); skipped++ {
			if skipped < extraRows {
				continue
			}
			row := make([]float64, len(e.Samples))
			for i := range row {
				var err error
				if row[i], err = cell(r, first+i); err != nil {
					return e, err
				}
			}
			e.Genes, e.Rows = append(e.Genes, r.Fields[0]), append(e.Rows, row)
		}
		return e, nil
	})
}

func atoi(text string) int {
	n, _ := strconv.Atoi(text)
	return max(n, 0)
}

// Scores returns each gene's t statistic, Welch's or the paired one. It is NaN with a missing value or no variance.
func (e Expression) Scores(d Design) []Scored {
	scores, cases, controls := make([]Scored, len(e.Rows)), make([]float64, len(d.Cases)), make([]float64, len(d.Controls))
	for g, row := range e.Rows {
		for i, sample := range d.Controls {
			controls[i] = row[sample]
		}
		for i, sample := range d.Cases {
			cases[i] = row[sample]
			if d.Paired {
				cases[i], controls[i] = cases[i]-controls[i], 0
			}
		}
		a, varianceA := stat.MeanVariance(cases, nil)
		b, varianceB := stat.MeanVariance(controls, nil)
		scores[g] = Scored{e.Genes[g], math.NaN()}
		if varianceA+varianceB > 0 {
			scores[g].Score = (a - b) / math.Sqrt(varianceA/float64(len(cases))+varianceB/float64(len(controls)))
		}
	}
	return scores
}
