package table

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// A Writer writes TSV that Reader reads back unchanged, and in which a
// spreadsheet finds no formula. Errors are kept for Flush.
type Writer struct {
	out     *bufio.Writer
	started bool
}

// NewWriter starts a table with the given header, if any.
func NewWriter(out io.Writer, header ...string) *Writer {
	w := &Writer{out: bufio.NewWriterSize(out, 64<<10)}
	if len(header) > 0 {
		w.Text(header...).EndRow()
	}
	return w
}

// cell returns a buffer for the next cell, to be passed to put.
func (w *Writer) cell() []byte {
	if w.started {
		return append(w.out.AvailableBuffer(), '\t')
	}
	w.started = true
	return w.out.AvailableBuffer()
}

func (w *Writer) put(cell []byte) *Writer {
	_, _ = w.out.Write(cell)
	return w
}

// startsFormula looks past apostrophes, so that guarding is reversible.
func startsFormula(text string) bool {
	text = strings.TrimLeft(text, "'")
	return text != "" && strings.IndexByte("=+-@", text[0]) >= 0
}

func unguard(text string) string {
	if strings.HasPrefix(text, "'") && startsFormula(text) {
		return text[1:]
	}
	return text
}

// Text adds cells of text. One that a spreadsheet would run gets an apostrophe in front.
func (w *Writer) Text(cells ...string) *Writer {
	for _, text := range cells {
		if startsFormula(text) {
			text = "'" + text
		}
		if strings.ContainsAny(text, "\t\"") || isComment(text) {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		w.put(append(w.cell(), strings.ToValidUTF8(text, "\uFFFD")...))
	}
	return w
}

// Int adds a cell.
func (w *Writer) Int(v int) *Writer { return w.put(strconv.AppendInt(w.cell(), int64(v), 10)) }

// Float adds a cell with the fewest digits that give v back.
func (w *Writer) Float(v float64) *Writer {
	return w.put(strconv.AppendFloat(w.cell(), v, 'g', -1, 64))
}

// Float32 is Float for single precision.
func (w *Writer) Float32(v float32) *Writer {
	return w.put(strconv.AppendFloat(w.cell(), float64(v), 'g', -1, 32))
}

// EndRow ends the row.
func (w *Writer) EndRow() {
	w.started = false
	_ = w.out.WriteByte('\n')
}

// Flush ends the table, and returns the first error in writing it.
func (w *Writer) Flush() error { return w.out.Flush() }

// Few lists the first few items, for a message.
func Few[T string | int](items []T) string {
	const most = 5
	var texts []string
	for _, item := range items[:min(len(items), most)] {
		texts = append(texts, fmt.Sprint(item))
	}
	if len(items) > most {
		texts = append(texts, fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(texts, ", ")
}
