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
	header := r.TakeHeader()
	at, fields := make([]int, len(columns)), make([]string, len(columns))
	for i, column := range columns {
		if at[i] = header.Find(column); at[i] < 0 {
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

// TakeHeader removes the first row ahead and returns it as the header. R's write.table gives its
// row names no heading; if so, the header gets an empty one for them.
func (r *Reader) TakeHeader() Row {
	if len(r.Ahead) == 0 {
		return Row{}
	}
	r.Next()
	header := Row{r.Line, r.Text, slices.Clone(r.Fields[:r.Width()])}
	if len(r.Ahead) > 0 && !slices.ContainsFunc(r.Ahead, func(row Row) bool { return row.Width() != len(header.Fields)+1 }) {
		header.Fields = slices.Insert(header.Fields, 0, "")
	}
	return header
}

// SkipTo drops any titles above the first of the first few rows that is a header, and reports whether there is one.
func (r *Reader) SkipTo(isHeader func(Row) bool) bool {
	at := slices.IndexFunc(r.Ahead[:min(len(r.Ahead), 6)], isHeader)
	r.Ahead = r.Ahead[max(at, 0):]
	return at >= 0
}

// SkipToComment is SkipTo for a header that should start with #, which it leaves as the Comment, whether it does or not.
func (r *Reader) SkipToComment(isHeader func(Row) bool) bool {
	if r.SkipTo(isHeader) {
		r.Comment = r.TakeHeader()
	}
	for isHeader(r.Comment) && len(r.Ahead) > 0 && r.Ahead[0].Line < r.Comment.Line {
		r.Ahead = r.Ahead[1:]
	}
	return isHeader(r.Comment)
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

// ReadLines reads a list whose entries are known by their lines' numbers, so it must have no gaps.
func ReadLines(name string, file io.Reader) ([]string, error) {
	return Read(name, file, func(r *Reader) (ids []string, err error) {
		ids = []string{}
		for r.Next() {
			if r.Line != len(ids)+1 {
				return nil, r.ErrorAt(len(ids)+1, "a blank line or a comment leaves the numbering of the lines in doubt; remove it")
			}
			ids = append(ids, r.Fields[0])
		}
		return ids, nil
	})
}

// ReadPairs reads the first two fields of every row, a header's too.
func ReadPairs(name string, file io.Reader) ([][2]string, error) {
	return Read(name, file, func(r *Reader) (pairs [][2]string, err error) {
		r.DropTitles()
		for r.Next() {
			if len(r.Fields) < 2 {
				return nil, r.Errorf("the row is cut short: expected two fields")
			}
			pairs = append(pairs, [2]string(r.Fields))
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
