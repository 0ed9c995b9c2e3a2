package table

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/pollux/pollux/stages/internal/linalg"
)

// batchBytes is about how much text is parsed at once.
const batchBytes = 16 << 20

var fieldLists = sync.Pool{New: func() any { return new([]string) }}

// MatrixReader returns a ReadMatrix that shares the rows out among a loop's threads.
func MatrixReader(loop linalg.Loop) func(name string, file io.Reader) (Matrix, error) {
	return func(name string, file io.Reader) (Matrix, error) {
		return Read(name, file, func(r *Reader) (Matrix, error) { return r.parallelMatrix(loop) })
	}
}

func (r *Reader) parallelMatrix(loop linalg.Loop) (Matrix, error) {
	// The first two rows settle the header and the width.
	r.DropTitles()
	first := r.Ahead[:min(2, len(r.Ahead))]
	head := Reader{name: r.name, delimiter: r.delimiter, Ahead: first, block: block{err: io.EOF}}
	m, err := head.Matrix()
	if err != nil {
		return m, err
	}
	r.Ahead = r.Ahead[len(first):]
	cols, lines := m.Values.Cols, map[string]int{}
	values := slices.Collect(slices.Chunk(m.Values.Data, cols))
	for i, id := range m.RowNames {
		lines[id] = first[len(first)-len(m.RowNames)+i].Line
	}
	for batch := r.nextBatch(); len(batch) > 0; batch = r.nextBatch() {
		ids, rows, faults := make([]string, len(batch)), make([][]float32, len(batch)), make([]error, len(batch))
		if err := loop(len(batch), func(i int) { ids[i], rows[i], faults[i] = r.parseRow(batch[i], cols) }); err != nil {
			return Matrix{}, err
		}
		for i, id := range ids {
			if line, seen := lines[id]; seen || faults[i] != nil {
				return Matrix{}, cmp.Or(faults[i], r.ErrorAt(batch[i].Line, "%q already has a row, on line %d", id, line))
			}
			lines[id] = batch[i].Line
		}
		m.RowNames, values = append(m.RowNames, ids...), append(values, rows...)
	}
	m.Values.Rows, m.Values.Data = len(values), make([]float32, len(values)*cols)
	return m, loop(len(values), func(i int) { copy(m.Values.Row(i), values[i]) })
}

// nextBatch returns some more rows, not yet cut into fields.
func (r *Reader) nextBatch() (batch []Row) {
	for size := 0; size < batchBytes; {
		text, ok := r.NextText()
		if !ok {
			break
		}
		if !isComment(text) {
			batch, size = append(batch, Row{Line: r.Line, Text: text}), size+len(text)
		}
	}
	return batch
}

// parseRow may be called from several goroutines.
func (r *Reader) parseRow(row Row, cols int) (id string, values []float32, err error) {
	fields := fieldLists.Get().(*[]string)
	defer fieldLists.Put(fields)
	*fields = split((*fields)[:0], row.Text, r.delimiter)
	row.Fields = *fields
	own := Reader{Row: row, name: r.name, delimiter: r.delimiter}
	if row.Width() != cols+1 {
		return "", nil, own.Errorf("the row has %d fields; expected a name and %d numbers", row.Width(), cols)
	}
	values, err = own.AppendNumbers(nil, row.Fields[1:cols+1])
	return strings.Clone(row.Fields[0]), values, cmp.Or(own.CheckID(row.Fields[0]), err)
}
