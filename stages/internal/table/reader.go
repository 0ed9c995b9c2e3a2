// Package table reads delimited text as people save it, and writes TSV.
package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxLine     = 64 << 20
	sampleLines = 100
)

// A Row is a line cut into fields, with quotes and surrounding space removed.
type Row struct {
	Line   int
	Fields []string
}

// Width is the number of fields up to the last one that is not empty.
func (r Row) Width() int {
	n := len(r.Fields)
	for n > 0 && r.Fields[n-1] == "" {
		n--
	}
	return n
}

// Field returns field i, or "" if the row is shorter.
func (r Row) Field(i int) string {
	if i < 0 || i >= len(r.Fields) {
		return ""
	}
	return r.Fields[i]
}

// A Reader yields the rows of a file, passing over blank lines and # comments.
// The file may be gzipped, and in UTF-8 or, with a byte order mark, UTF-16.
type Reader struct {
	// Row is the current row. Its Fields are overwritten by Next.
	Row
	// Ahead holds the first rows, for a caller to study and drop titles and a header from.
	Ahead []Row
	// Comment is the last comment above the first row, which some providers use as the header.
	Comment Row
	// Unterminated is set once the file turns out to end without a line break.
	Unterminated bool

	name      string
	lines     *bufio.Scanner
	lineCount int
	delimiter byte
	err       error
}

// NewReader starts on a file, whose name is used in errors.
func NewReader(name string, file io.Reader) (*Reader, error) {
	buffered := bufio.NewReaderSize(file, 64<<10)
	file = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		var err error
		if file, err = gzip.NewReader(buffered); err != nil {
			return nil, fmt.Errorf("%s: damaged gzip file: %w", name, err)
		}
	}
	r := &Reader{name: name, lines: bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())))}
	r.lines.Buffer(make([]byte, 64<<10), maxLine)
	r.lines.Split(r.splitLines)

	var sample []string
	var comment string
	for len(sample) < sampleLines {
		text, ok := r.nextLine()
		switch {
		case !ok:
			return r.start(sample, comment)
		case !isComment(text):
			sample, r.Ahead = append(sample, text), append(r.Ahead, Row{Line: r.lineCount})
		case len(sample) == 0 && strings.Trim(text, "#-= \t") != "":
			comment, r.Comment.Line = strings.TrimLeft(text, "# "), r.lineCount
		}
	}
	return r.start(sample, comment)
}

var markup = regexp.MustCompile(`(?i)^\s*<(!doctype|html|head|\?xml)`)

func (r *Reader) start(sample []string, comment string) (*Reader, error) {
	if len(sample) > 0 && markup.MatchString(sample[0]) {
		return nil, r.ErrorAt(r.Ahead[0].Line, "this is a web page, not a table; did a download fail?")
	}
	r.delimiter = chooseDelimiter(sample)
	for i, text := range sample {
		r.Ahead[i].Fields = split(nil, text, r.delimiter)
	}
	r.Comment.Fields = split(nil, comment, r.delimiter)
	return r, r.err
}

// splitLines ends a line at LF, CRLF or a lone CR.
func (r *Reader) splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	line, _, found := bytes.Cut(data, []byte{'\n'})
	if cr := bytes.IndexByte(line, '\r'); cr >= 0 && cr < len(line)-1 {
		return cr + 1, line[:cr], nil
	}
	switch {
	case found:
		return len(line) + 1, line, nil
	case atEOF && len(data) > 0:
		r.Unterminated = data[len(data)-1] != '\r'
		return len(data), data, nil
	}
	return 0, nil, nil
}

// nextLine returns the next line with something in it.
func (r *Reader) nextLine() (string, bool) {
	for r.err == nil && r.lines.Scan() && r.lines.Err() == nil { // after an error, the last line is a fragment
		r.lineCount++
		text := r.lines.Text()
		if strings.IndexByte(text, 0) >= 0 {
			r.err = r.ErrorAt(r.lineCount, "this is not a text file; export it as TSV or CSV in UTF-8")
		} else if strings.TrimLeft(text, " \t\r,;\"\x1a") != "" {
			return text, true
		}
	}
	if err := r.lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		r.err = r.ErrorAt(r.lineCount+1, "the line is longer than the limit of %d MiB", maxLine>>20)
	} else if err != nil {
		r.err = r.ErrorAt(r.lineCount+1, "the file is cut short or damaged: %w", err)
	}
	return "", false
}

func isComment(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, " "), "#") }

// Next moves to the next row. When it returns false, see Err.
func (r *Reader) Next() bool {
	if len(r.Ahead) > 0 {
		r.Row, r.Ahead = r.Ahead[0], r.Ahead[1:]
		return true
	}
	for {
		text, ok := r.nextLine()
		if !ok {
			return false
		}
		if !isComment(text) {
			r.Line, r.Fields = r.lineCount, split(r.Fields[:0], text, r.delimiter)
			return true
		}
	}
}

// Err returns the error that ended the rows, if any.
func (r *Reader) Err() error { return r.err }

// ErrorAt returns an error that names the file and a line.
func (r *Reader) ErrorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", r.name, line, fmt.Errorf(format, args...))
}

// Errorf returns an error that names the file and the current line.
func (r *Reader) Errorf(format string, args ...any) error { return r.ErrorAt(r.Line, format, args...) }

// CheckID rejects an id that lost characters in decoding, as it could then equal another.
func (r *Reader) CheckID(id string) error {
	if strings.ContainsRune(id, utf8.RuneError) {
		return r.Errorf("%q is not UTF-8; save the file as UTF-8", id)
	}
	return nil
}

var maybeThousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2},\d{3}$`)

// Number parses a finite number of the current row, with a decimal point or comma.
func (r *Reader) Number(text string) (float64, error) {
	v, ok := parseNumber(text)
	if !ok {
		return 0, r.Errorf("%q is not a finite number", text)
	}
	if r.delimiter != ';' && strings.IndexByte(text, ',') >= 0 && maybeThousands.MatchString(text) {
		return 0, r.Errorf("the comma in %q could mark decimals or thousands; save the file with decimal points and no grouping", text)
	}
	return v, nil
}

// IsNumber reports whether text is a finite number.
func IsNumber(text string) bool {
	_, ok := parseNumber(text)
	return ok
}

var localSigns = strings.NewReplacer(",", ".", "−", "-")

func parseNumber(text string) (float64, bool) {
	v, err := strconv.ParseFloat(text, 64)
	if err != nil {
		v, err = strconv.ParseFloat(localSigns.Replace(text), 64)
	}
	return v, err == nil && !math.IsNaN(v) && !math.IsInf(v, 0)
}

// IsMissing reports whether text is one of the usual ways to leave a number out.
func IsMissing(text string) bool {
	return text == "" || text == "-" || text == "NA" || text == "N/A" || text == "#N/A" || strings.EqualFold(text, "nan")
}
