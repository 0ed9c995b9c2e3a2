package network

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/pollux/pollux/stages/internal/table"
)

const mostTitles = 5

// takeHeader removes the header, if there is one, and any titles from the rows ahead.
func takeHeader(r *table.Reader, options Options) table.Row {
	if options.Header != "no" {
		for i, row := range r.Ahead[:min(len(r.Ahead), mostTitles+1)] {
			if row.Width() > 1 && (options.Header == "yes" || isHeader(row, r.Ahead[i+1:], options.namedColumns())) {
				r.Ahead = r.Ahead[i:]
				return r.TakeHeader()
			}
			if couldBeEdge(row, r.Ahead[len(r.Ahead)-1]) {
				break
			}
		}
	}
	for len(r.Ahead) > 1 && r.Ahead[0].Width() == 1 && strings.Contains(r.Ahead[0].Fields[0], " ") {
		r.Ahead = r.Ahead[1:]
	}
	if len(r.Ahead) > 0 && r.Comment.Width() == r.Ahead[0].Width() && len(columnsMatching(r.Comment, geneHeading)) >= 2 {
		return r.Comment
	}
	return table.Row{}
}

// couldBeEdge tells a row of data, like the given one, from a title.
func couldBeEdge(row, data table.Row) bool {
	return row.Width() == 2 || row.Width() == data.Width() && table.IsNumber(row.Field(2)) == table.IsNumber(data.Field(2))
}

// isHeader judges a row by the rows below it.
func isHeader(row table.Row, below []table.Row, columns []string) bool {
	names := row.Fields[:row.Width()]
	if slices.ContainsFunc(columns, func(column string) bool { return !table.IsNumber(column) && row.Find(column) >= 0 }) {
		return true
	}
	if slices.ContainsFunc(names, table.IsNumber) {
		return false
	}
	usual := len(columnsMatching(row, geneHeading))+len(columnsMatching(row, weightHeading)) >= 2
	if len(below) == 0 {
		return usual && len(names[0]) > 1
	}
	// Where all rows below have a number, a word is a heading, unless it is a damaged weight.
	numbers := func(i int) bool {
		return !table.IsMissing(names[i]) && !slices.ContainsFunc(below, func(r table.Row) bool { return !table.IsNumber(r.Field(i)) })
	}
	if len(names) > 2 && len(columnsMatching(row, weightHeading)) > 0 && len(names) <= below[0].Width() || numbers(0) && numbers(1) && len(names) == below[0].Width() {
		return true
	}
	if usual && len(columns) == 0 && len(names) > 3 && slices.ContainsFunc(names[2:], isStrength) {
		return true
	}
	// Genes can be called A and B, or gene1 and gene2, but then others look like them.
	alike, lowerCase := 0, false
	for _, r := range below {
		for _, id := range r.Fields[:min(2, len(r.Fields))] {
			if slices.Contains(names[:2], id) {
				return false
			}
			if shape(id) == shape(names[0]) || shape(id) == shape(names[1]) {
				alike++
			}
			lowerCase = lowerCase || hasLowerCase(id)
		}
	}
	words := !lowerCase && len(below) >= 10 && len(names) == below[0].Width() && isWord(names[0]) && isWord(names[1])
	return (usual || words) && alike < len(below)
}

// shape is what the ids of one series share: gene for gene1 and geneA, nothing for A and 7.
func shape(id string) string {
	if stem := strings.TrimRight(id, "0123456789"); stem != id || id == "" {
		return stem + "0"
	}
	return id[:len(id)-1]
}

func hasLowerCase(text string) bool { return strings.ContainsFunc(text, unicode.IsLower) }

// isWord tells a heading from the few upper-case ids with lower case inside, such as C1orf43 and tRNA.
func isWord(text string) bool { return wordStart.MatchString(text) }

var wordStart = regexp.MustCompile(`^[A-Za-z][a-z]{2}`)
