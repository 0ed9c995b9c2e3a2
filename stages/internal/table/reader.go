// Package table reads delimited text as people save it, and writes TSV.
package table

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"
)

const sampleLines = 100

// A Row is a line cut into fields, with quotes and surrounding space removed.
type Row struct {
	Line   int
	Text   string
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

// A Reader yields the rows of a file, passing over blank lines and # or ! comments.
// The file may be gzipped, and in UTF-8 or, with a byte order mark, UTF-16.
type Reader struct {
	// Row is the current row. Its Fields are overwritten by Next.
	Row
	// Ahead holds the first rows, for a caller to study and drop titles and a header from.
	Ahead []Row
	// Comment is the last comment above the first row, which some providers use as the header.
	Comment Row
	// LastComment is the text of the last comment among the first rows.
	LastComment string
	// Unterminated is set once the file turns out to end without a line break.
	Unterminated bool

	name      string
	blocks    chan block
	block     block
	lineCount int
	delimiter byte
	spare     [AheadRows]Row // for ReadAhead
	err       error
}

// Read passes a Reader of the file, whose name is used in errors, to read. A fault in
// the file itself overrides read's result. Fields share memory with the text around
// them, so clone those that are kept from a large file.
func Read[T any](name string, file io.Reader, read func(*Reader) (T, error)) (result T, err error) {
	r, stop := &Reader{name: name, blocks: make(chan block, 2)}, make(chan struct{})
	go decode(file, r.blocks, stop)
	defer func() {
		close(stop)
		for range r.blocks { //nolint:revive // waits until decode has let go of the file
		}
	}()
	r.start()
	if r.err == nil {
		result, err = read(r)
	}
	if r.err != nil {
		err = r.err
	}
	return result, err
}

// Name returns the file's name.
func (r *Reader) Name() string { return r.name }

var markup = regexp.MustCompile(`(?i)^\s*<(!doctype|!--|html|head|body|br|p>|div|script|meta|h1|title|\?xml)`)

// IsWebPage reports whether a file that starts so is HTML or XML.
func IsWebPage(start string) bool { return markup.MatchString(strings.TrimPrefix(start, "\ufeff")) }

// start reads ahead, to learn the delimiter.
func (r *Reader) start() {
	var sample []string
	var comment string
	for len(sample) < sampleLines {
		text, ok := r.nextLine()
		if !ok {
			break
		}
		if !isComment(text) {
			sample, r.Ahead = append(sample, text), append(r.Ahead, Row{Line: r.lineCount, Text: text})
			continue
		}
		r.LastComment = strings.TrimLeft(text, "# ")
		couldBeHeader := len(sample) == 0 || len(sample) < 6 && strings.Count(text, "\t") > 5 // a wide one may stand under a title
		if couldBeHeader && strings.Trim(text, "#!-= \t") != "" {
			comment, r.Comment.Line = r.LastComment, r.lineCount
		}
	}
	if len(sample) > 0 && IsWebPage(sample[0]) {
		r.err = r.ErrorAt(r.Ahead[0].Line, "this is a web page, not a table; did a download fail?")
	}
	r.delimiter = chooseDelimiter(sample)
	for i, text := range sample {
		r.Ahead[i].Fields = split(nil, text, r.delimiter)
	}
	r.Comment.Fields = split(nil, comment, r.delimiter)
}

// nextLine returns the next line with something in it. A line ends at LF, CRLF or a lone CR.
func (r *Reader) nextLine() (string, bool) {
	for {
		for r.block.text == "" {
			if r.block.err != nil {
				if !errors.Is(r.block.err, io.EOF) {
					r.err = r.ErrorAt(r.lineCount+1, "%w", r.block.err)
				}
				return "", false
			}
			r.block = <-r.blocks
			if strings.IndexByte(r.block.text, '\r') >= 0 {
				r.block.text = strings.ReplaceAll(strings.ReplaceAll(r.block.text, "\r\n", "\n"), "\r", "\n")
			}
		}
		line := r.block.text
		if end := strings.IndexByte(line, '\n'); end >= 0 {
			line, r.block.text = line[:end], line[end+1:]
		} else {
			r.block.text, r.Unterminated = "", true
		}
		r.lineCount++
		if line != "" && (line[0] > ';' || line[0] >= '0' && line[0] <= '9' || strings.TrimLeft(line, " \t,;\"\x1a") != "") {
			return line, true
		}
	}
}

func isComment(line string) bool {
	for i := range len(line) {
		if line[i] != ' ' {
			return line[i] == '#' || line[i] == '!' || strings.HasPrefix(line, `"!`) && !strings.Contains(line, "\t")
		}
	}
	return false
}

// Next moves to the next row.
func (r *Reader) Next() bool {
	if len(r.Ahead) > 0 {
		r.Row, r.Ahead = r.Ahead[0], r.Ahead[1:]
		return true
	}
	return r.readRow(&r.Row)
}

// AheadRows is the most rows that ReadAhead reads.
const AheadRows = 32

// ReadAhead fills Ahead, which must be empty, with the next rows. It overwrites the Fields of earlier ones.
func (r *Reader) ReadAhead() {
	n := 0
	for n < len(r.spare) && r.readRow(&r.spare[n]) {
		n++
	}
	r.Ahead = r.spare[:n]
}

func (r *Reader) readRow(row *Row) bool {
	for {
		text, ok := r.nextLine()
		if !ok {
			return false
		}
		if !isComment(text) {
			row.Line, row.Text, row.Fields = r.lineCount, text, split(row.Fields[:0], text, r.delimiter)
			return true
		}
	}
}

// ErrorAt returns an error that names the file and a line.
func (r *Reader) ErrorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", r.name, line, fmt.Errorf(format, args...))
}

// Errorf returns an error that names the file and the current line.
func (r *Reader) Errorf(format string, args ...any) error { return r.ErrorAt(r.Line, format, args...) }

// CheckWidth rejects a row with fewer fields.
func (r *Reader) CheckWidth(fields int) error {
	if len(r.Fields) < fields {
		return r.Errorf("the row is cut short: it has %d of %d fields", len(r.Fields), fields)
	}
	return nil
}

// CheckID rejects an id in another encoding, which would match nothing.
func (r *Reader) CheckID(id string) error {
	if !utf8.ValidString(id) {
		return r.Errorf("%q is not UTF-8; save the file as UTF-8", id)
	}
	return nil
}

// NextText moves to the next line, for a file that is no table, and returns it whole.
func (r *Reader) NextText() (string, bool) {
	if len(r.Ahead) > 0 {
		r.Next()
		return r.Text, true
	}
	text, ok := r.nextLine()
	r.Line = r.lineCount
	return text, ok
}
