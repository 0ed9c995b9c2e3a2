package table

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"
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
		if strings.ContainsAny(text, "\t\"\r\n") || isComment(text) {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		w.put(append(w.cell(), strings.ToValidUTF8(text, "\uFFFD")...))
	}
	return w
}

// Value adds a cell that stays a number if it is one.
func (w *Writer) Value(text string) *Writer {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return w.put(append(w.cell(), text...))
	}
	return w.Text(text)
}

// Int adds a cell.
func (w *Writer) Int(v int) *Writer { return w.put(strconv.AppendInt(w.cell(), int64(v), 10)) }

func (w *Writer) float(v float64, digits, bits int) *Writer {
	if math.IsNaN(v) {
		return w.put(append(w.cell(), "NA"...))
	}
	return w.put(strconv.AppendFloat(w.cell(), v, 'g', digits, bits))
}

// Float adds a cell with the fewest digits that give v back. Here and below, NaN is written as NA.
func (w *Writer) Float(v float64) *Writer { return w.float(v, -1, 64) }

// Float32 is Float for single precision.
func (w *Writer) Float32(v float32) *Writer { return w.float(float64(v), -1, 32) }

// Short adds a cell with four significant digits.
func (w *Writer) Short(v float64) *Writer { return w.float(v, 4, 64) }

// Thousandths adds cells with three decimals, several times as fast as Float32.
func (w *Writer) Thousandths(values []float32) *Writer {
	cells := w.cell()
	for _, v := range values {
		if !(v > -1e6 && v < 1e6) {
			if math.IsNaN(float64(v)) {
				cells = append(cells, "NA"...)
			} else {
				cells = strconv.AppendFloat(cells, float64(v), 'g', -1, 32)
			}
			cells = append(cells, '\t')
			continue
		}
		n := uint(math.Abs(float64(v))*1000 + 0.5)
		cells = append(cells, '-') // and taken back, which needs no branch on the sign
		if !math.Signbit(float64(v)) || n == 0 {
			cells = cells[:len(cells)-1]
		}
		if n >= 10_000 {
			cells = strconv.AppendUint(cells, uint64(n/10_000), 10)
		}
		cells = append(cells, byte('0'+n/1000%10), '.', byte('0'+n/100%10), byte('0'+n/10%10), byte('0'+n%10), '\t')
	}
	return w.put(bytes.TrimSuffix(cells, []byte{'\t'}))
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
