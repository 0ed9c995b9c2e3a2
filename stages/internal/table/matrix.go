package table

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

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
	return MatrixReader(linalg.Serial)(name, file)
}

// MatrixReader returns a ReadMatrix that shares the rows out among a loop's threads.
func MatrixReader(loop linalg.Loop) func(name string, file io.Reader) (Matrix, error) {
	return func(name string, file io.Reader) (Matrix, error) {
		return Read(name, file, func(r *Reader) (Matrix, error) { return r.Matrix(loop) })
	}
}

// Matrix reads the rest of the file as ReadMatrix does.
func (r *Reader) Matrix(loop linalg.Loop) (Matrix, error) {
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
	for batch := r.nextBatch(cols); len(batch) > 0; batch = r.nextBatch(cols) {
		ids, faults, done := make([]string, len(batch)), make([]error, len(batch)), len(values)
		values = append(values, make([]float32, len(batch)*cols)...)
		if err := loop(len(batch), func(i int) { ids[i], faults[i] = r.parseRow(values[done+i*cols:][:cols], batch[i]) }); err != nil {
			return Matrix{}, err
		}
		for i, id := range ids {
			if faults[i] != nil {
				return Matrix{}, faults[i]
			} else if line, seen := lines[id]; seen {
				return Matrix{}, r.ErrorAt(batch[i].Line, "%q already has a row, on line %d", id, line)
			}
			lines[id] = batch[i].Line
		}
		m.RowNames = append(m.RowNames, ids...)
	}
	if len(values) == 0 {
		return Matrix{}, fmt.Errorf("%s: the table has no rows", r.name)
	}
	m.Values = linalg.Matrix{Rows: len(m.RowNames), Cols: cols, RowStep: cols, ColStep: 1, Data: values}
	return m, nil
}

// nextBatch returns some more rows, not yet cut into fields. Rows too short for their numbers cannot make it long.
func (r *Reader) nextBatch(cols int) (batch []Row) {
	const batchBytes = 4 << 20
	for size := 0; size < batchBytes; {
		text, ok := r.NextText()
		if !ok {
			break
		}
		if !isComment(text) {
			batch, size = append(batch, Row{Line: r.Line, Text: text}), size+max(len(text), cols)
		}
	}
	return batch
}

var fieldLists = sync.Pool{New: func() any { return new([]string) }}

// parseRow fills values, and may be called from several goroutines.
func (r *Reader) parseRow(values []float32, row Row) (id string, err error) {
	fields := fieldLists.Get().(*[]string)
	defer fieldLists.Put(fields)
	*fields = split((*fields)[:0], row.Text, r.delimiter)
	row.Fields = *fields
	own, cols := Reader{Row: row, name: r.name, delimiter: r.delimiter}, len(values)
	if row.Width() != cols+1 || cols < 1 {
		return "", own.Errorf("the row has %d fields; expected a name and %d numbers", row.Width(), max(cols, 1))
	}
	_, err = own.AppendNumbers(values[:0], row.Fields[1:cols+1])
	return strings.Clone(row.Fields[0]), cmp.Or(own.CheckID(row.Fields[0]), err)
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
