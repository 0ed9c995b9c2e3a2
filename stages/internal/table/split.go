package table

import (
	"regexp"
	"strings"
)

// A line of fields between spaces, whose only commas are decimal ones.
var spacedDecimals = regexp.MustCompile(`^\s*[^\s,]+(\s+([^\s,]+|[-+]?\d+,\d[\deE+-]*))+\s*$`)

var quotedText = regexp.MustCompile(`"[^"\t]*"`)

// chooseDelimiter returns the first of tab, semicolon and comma that at least
// half of the lines have outside quotes, or else a space, which stands for any run of blanks.
func chooseDelimiter(sample []string) byte {
	for _, delimiter := range []byte("\t;,") {
		count := 0
		for _, line := range sample {
			line = quotedText.ReplaceAllString(line, "q")
			if (Row{Fields: split(nil, line, delimiter)}).Width() > 1 && (delimiter != ',' || !spacedDecimals.MatchString(line)) {
				count++
			}
		}
		if 2*count >= len(sample) {
			return delimiter
		}
	}
	return ' '
}

// split appends the line's fields. A quote that is not closed where its field ends is an ordinary character.
func split(fields []string, line string, delimiter byte) []string {
	if plain, ok := splitPlain(fields, line, delimiter); ok {
		return plain
	}
	if delimiter == ' ' {
		line = strings.TrimSpace(strings.ReplaceAll(line, "\t", " "))
	}
	for more := true; more; {
		line = strings.TrimLeft(line, " ")
		field, rest, quoted := unquote(line)
		if after := strings.TrimLeft(rest, " "); quoted && (after == "" || after[0] == delimiter || rest[0] == delimiter) {
			_, line, more = strings.Cut(rest, string(delimiter))
		} else if end := strings.IndexByte(line, delimiter); end >= 0 {
			field, line = line[:end], line[end+1:]
		} else {
			field, more = line, false
		}
		fields = append(fields, unguard(strings.TrimSpace(field)))
	}
	return fields
}

// splitPlain is split for the usual line: ASCII, with nothing to trim or unquote.
func splitPlain(fields []string, line string, delimiter byte) ([]string, bool) {
	start := 0
	for i := range len(line) {
		c := line[i]
		if c == delimiter {
			if i == start && delimiter == ' ' || i > start && line[i-1] == ' ' {
				return nil, false
			}
			fields, start = append(fields, line[start:i]), i+1
		} else if int8(c) <= '\'' && (i == start || c != ' ' && c != '\'') {
			return nil, false
		}
	}
	return append(fields, line[start:]), line != "" && line[len(line)-1] != ' '
}

// unquote reads a quoted field, in which "" is one quote, from the start of line.
func unquote(line string) (field, rest string, ok bool) {
	if !strings.HasPrefix(line, `"`) {
		return "", "", false
	}
	for i := 1; i < len(line); i++ {
		if strings.HasPrefix(line[i:], `""`) {
			i++
		} else if line[i] == '"' {
			return strings.ReplaceAll(line[1:i], `""`, `"`), line[i+1:], true
		}
	}
	return "", "", false
}
