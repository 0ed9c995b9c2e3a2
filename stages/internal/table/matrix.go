package table

import (
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/linalg"
)

// A Matrix is a table of numbers with named rows and columns.
type Matrix struct {
	RowNames, ColNames []string
	Values             linalg.Matrix
}

// Write writes m under a header that starts with corner.
func (m Matrix) Write(out io.Writer, corner string) error {
	w := NewWriter(out, append([]string{corner}, m.ColNames...)...)
	for i, name := range m.RowNames {
		w.Text(name)
		for _, v := range m.Values.Row(i) {
			w.Float32(v)
		}
		w.EndRow()
	}
	return w.Flush()
}

// DropTitles drops the first rows for as long as they are too narrow to be rows or the header of the table.
func (r *Reader) DropTitles() {
	for len(r.Ahead) > 1 && r.Ahead[0].Width() == 1 && r.Ahead[len(r.Ahead)-1].Width() > 1 {
		r.Ahead = r.Ahead[1:]
	}
}

var cornerName = regexp.MustCompile(`(?i)^((gene|node|protein|network|entrez|id|name|symbol)s?[ _.]?)*$`)

// IsIDHeading reports whether text is a usual heading for a column of ids, or empty.
func IsIDHeading(text string) bool { return cornerName.MatchString(text) }

// ReadMatrix reads rows that each have a name of their own and then finite
// numbers. The header is optional, and may lack its first field.
func ReadMatrix(name string, file io.Reader) (Matrix, error) {
	return Read(name, file, (*Reader).Matrix)
}

// Matrix reads the rest of the file as ReadMatrix does.
func (r *Reader) Matrix() (Matrix, error) {
	r.DropTitles()
	if len(r.Ahead) == 0 {
		return Matrix{}, fmt.Errorf("%s: the table is empty", r.name)
	}
	var m Matrix
	first := r.Ahead[0].Fields[:r.Ahead[0].Width()]
	cols := len(first) - 1
	if len(r.Ahead) > 1 && r.Ahead[1].Width() == len(first)+1 {
		m.ColNames, cols = first, len(first)
	} else if cols > 0 && (IsIDHeading(first[0]) || !slices.ContainsFunc(first[1:], func(text string) bool { return IsNumber(text) || IsMissing(text) })) {
		m.ColNames = first[1:]
	}
	if m.ColNames != nil {
		r.Ahead = r.Ahead[1:]
	}
	var values []float32
	lines := map[string]int{}
	for r.Next() {
		if r.Width() != cols+1 || cols < 1 {
			return Matrix{}, r.Errorf("the row has %d fields; expected a name and %d numbers", r.Width(), max(cols, 1))
		}
		id := strings.Clone(r.Fields[0])
		if line, seen := lines[id]; seen {
			return Matrix{}, r.Errorf("%q already has a row, on line %d", id, line)
		}
		if err := r.CheckID(id); err != nil {
			return Matrix{}, err
		}
		lines[id], m.RowNames = r.Line, append(m.RowNames, id)
		for _, text := range r.Fields[1 : cols+1] {
			v, err := r.Number(text)
			if err != nil {
				return Matrix{}, err
			}
			if math.Abs(v) > math.MaxFloat32 {
				return Matrix{}, r.Errorf("%s is too large", text)
			}
			values = append(values, float32(v))
		}
	}
	if len(values) == 0 {
		return Matrix{}, fmt.Errorf("%s: the table has no rows", r.name)
	}
	m.Values = linalg.Matrix{Rows: len(m.RowNames), Cols: cols, RowStep: cols, ColStep: 1, Data: values}
	return m, nil
}

// A Size is about how large a table is.
type Size struct{ Rows, Cols int }

// Measure sizes a table up without parsing most of it.
func Measure(name string, file io.Reader) (Size, error) {
	return Read(name, file, func(r *Reader) (size Size, _ error) {
		for _, row := range r.Ahead {
			size = Size{size.Rows + 1, max(size.Cols, row.Width())}
		}
		for _, more := r.nextLine(); more; _, more = r.nextLine() {
			size.Rows++
		}
		return size, nil
	})
}
