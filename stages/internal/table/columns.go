package table

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// ReadColumns calls visit with the named fields of each row of a table with a header.
func ReadColumns(name string, file io.Reader, columns []string, visit func(r *Reader, fields []string) error) error {
	_, err := Read(name, file, func(r *Reader) (bool, error) { return true, r.eachWith(columns, visit) })
	return err
}

func (r *Reader) eachWith(columns []string, visit func(r *Reader, fields []string) error) error {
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
	return nil
}

// Find returns the position of the field that equals name but for letter case, or -1.
func (r Row) Find(name string) int {
	return slices.IndexFunc(r.Fields, func(field string) bool { return strings.EqualFold(field, name) })
}

// Locate finds columns by their names in this header, or by their numbers from 1, in a table so wide.
func (r Row) Locate(columns []string, width int) (at []int, err error) {
	for _, column := range columns {
		found := r.Find(column)
		if number, _ := strconv.Atoi(column); found < 0 && number <= max(width, r.Width()) {
			found = number - 1
		}
		if found < 0 {
			return nil, fmt.Errorf("there is no column %q; the table has %d columns, with the header %q", column, width, r.Fields)
		}
		at = append(at, found)
	}
	return at, nil
}

// ReadList reads the distinct ids in the first column of a file, in order.
func ReadList(name string, file io.Reader) ([]string, error) {
	return Read(name, file, (*Reader).List)
}

// List reads the rest of the file as ReadList does.
func (r *Reader) List() (ids []string, err error) {
	seen := map[string]bool{"": true}
	for first := true; r.Next() && err == nil; first = false {
		if id := r.Fields[0]; !seen[id] && (!first || !IsIDHeading(id)) {
			seen[id], ids, err = true, append(ids, id), r.CheckID(id)
		}
	}
	return ids, err
}

// ReadPairs reads the first two fields of every row, a header's too.
func ReadPairs(name string, file io.Reader) ([][2]string, error) {
	return Read(name, file, func(r *Reader) (pairs [][2]string, err error) {
		for r.DropTitles(); r.Next(); pairs = append(pairs, [2]string(r.Fields)) {
			if len(r.Fields) < 2 {
				return nil, r.Errorf("the row is cut short: expected two fields")
			}
		}
		return pairs, nil
	})
}

// WriteList writes one id a line.
func WriteList(out io.Writer, ids []string) error {
	w := NewWriter(out)
	for _, id := range ids {
		w.Text(id).EndRow()
	}
	return w.Flush()
}
