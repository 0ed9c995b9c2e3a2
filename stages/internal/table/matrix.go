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
	r, err := NewReader(name, file)
	if err != nil {
		return Matrix{}, err
	}
	r.DropTitles()
	if len(r.Ahead) == 0 {
		return Matrix{}, fmt.Errorf("%s: the table is empty", name)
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
	if r.Err() == nil && len(values) == 0 {
		return Matrix{}, fmt.Errorf("%s: the table has no rows", name)
	}
	m.Values = linalg.Matrix{Rows: len(m.RowNames), Cols: cols, RowStep: cols, ColStep: 1, Data: values}
	return m, r.Err()
}

// ReadColumns calls visit with the named fields of each row of a table with a header.
func ReadColumns(name string, file io.Reader, columns []string, visit func(r *Reader, fields []string) error) error {
	r, err := NewReader(name, file)
	if err != nil {
		return err
	}
	r.DropTitles()
	r.Next()
	at, fields := make([]int, len(columns)), make([]string, len(columns))
	for i, column := range columns {
		if at[i] = r.Find(column); at[i] < 0 {
			return r.Errorf("the header has no column %q", column)
		}
	}
	for r.Next() {
		for i, column := range at {
			if column >= len(r.Fields) {
				return r.Errorf("the row is cut short: it has no %s", columns[i])
			}
			fields[i] = r.Fields[column]
		}
		if err := visit(r, fields); err != nil {
			return err
		}
	}
	return r.Err()
}

// Find returns the position of the field that equals name but for letter case, or -1.
func (r Row) Find(name string) int {
	return slices.IndexFunc(r.Fields, func(field string) bool { return strings.EqualFold(field, name) })
}

// ReadList reads the distinct ids in the first column of a file, in order.
func ReadList(name string, file io.Reader) ([]string, error) {
	r, err := NewReader(name, file)
	if err != nil {
		return nil, err
	}
	var ids []string
	seen := map[string]bool{"": true}
	for r.Next() {
		if id := r.Fields[0]; !seen[id] && (len(ids) > 0 || !IsIDHeading(id)) {
			seen[id], ids = true, append(ids, id)
		}
	}
	return ids, r.Err()
}

// WriteList writes one id a line.
func WriteList(out io.Writer, ids []string) error {
	w := NewWriter(out)
	for _, id := range ids {
		w.Text(id).EndRow()
	}
	return w.Flush()
}

// Measure returns about how many rows and columns a table has, without parsing most of it.
func Measure(name string, file io.Reader) (rows, cols int, err error) {
	r, err := NewReader(name, file)
	if err != nil {
		return 0, 0, err
	}
	for _, row := range r.Ahead {
		rows, cols = rows+1, max(cols, row.Width())
	}
	for _, more := r.nextLine(); more; _, more = r.nextLine() {
		rows++
	}
	return rows, cols, r.Err()
}
