package table

import (
	"regexp"
	"strings"
)

// A line of fields between spaces, whose only commas are decimal ones.
var spacedDecimals = regexp.MustCompile(`^\s*[^\s,]+(\s+([^\s,]+|[-+]?\d+,\d[\deE+-]*))+\s*$`)

// chooseDelimiter returns the first of tab, semicolon and comma that at least
// half of the lines have outside quotes, or else a space, which stands for any run of blanks.
func chooseDelimiter(sample []string) byte {
	for _, delimiter := range []byte("\t;,") {
		count := 0
		for _, line := range sample {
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
	if delimiter == ' ' {
		line = strings.TrimSpace(strings.ReplaceAll(line, "\t", " "))
	}
	for more := true; more; {
		line = strings.TrimLeft(line, " ")
		field, rest, quoted := unquote(line)
		if after := strings.TrimLeft(rest, " \r"); quoted && (after == "" || after[0] == delimiter || rest[0] == delimiter) {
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
