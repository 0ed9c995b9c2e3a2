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

// Sorted returns the matrix with its rows in order of their names.
func (m Matrix) Sorted() Matrix {
	if slices.IsSorted(m.RowNames) {
		return m
	}
	sorted := Matrix{slices.Sorted(slices.Values(m.RowNames)), m.ColNames, linalg.New(m.Values.Rows, m.Values.Cols)}
	for i, name := range m.RowNames {
		at, _ := slices.BinarySearch(sorted.RowNames, name)
		copy(sorted.Values.Row(at), m.Values.Row(i))
	}
	return sorted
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
		var err error
		if values, err = r.AppendNumbers(values, r.Fields[1:cols+1]); err != nil {
			return Matrix{}, err
		}
	}
	if len(values) == 0 {
		return Matrix{}, fmt.Errorf("%s: the table has no rows", r.name)
	}
	m.Values = linalg.Matrix{Rows: len(m.RowNames), Cols: cols, RowStep: cols, ColStep: 1, Data: values}
	return m, nil
}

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
