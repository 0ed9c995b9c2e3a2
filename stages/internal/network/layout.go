package network

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/table"
)

// A layout says where an edge list keeps its genes, its weight and what it is split by (-1 for none).
type layout struct {
	from, to, weight, split int
	width                   int // the most fields that a row may have, or 0 for any number
	header                  table.Row
	formalIDs               bool
}

func (l layout) String() string {
	name := func(i int) string {
		if heading := l.header.Field(i); heading != "" {
			return heading
		}
		return fmt.Sprint("column ", i+1)
	}
	text := "genes in " + name(l.from) + " and " + name(l.to)
	if l.weight >= 0 {
		text += ", any weights in " + name(l.weight)
	}
	if l.split >= 0 {
		text += ", split by " + name(l.split)
	}
	return text
}

// id takes NA or nan for a gap only among a database's ids: among symbols it may be a gene's name.
func (l layout) id(field string) string {
	if l.formalIDs && table.IsMissing(field) {
		return ""
	}
	return field
}

// plainHeading is the form in which headings are matched: lower case, with only letters and digits.
func plainHeading(text string) string {
	return notAlphanumeric.ReplaceAllString(strings.ToLower(text), "")
}

var (
	geneHeading = regexp.MustCompile(`^((gene|protein|prot|node|vertex|name|id|symbol|entrez|ensembl|uniprot|orf|interactor|partner|item|official|preferred|systematic|var|v|` +
		`source|src|target|dst|from|to|bait|prey|tf|regulator|query|array)+[ab12uvxy]?|[abuvxy])$`)
	weightHeading   = regexp.MustCompile(`^(edge|combined|interaction)?(weight|score|confidence|strength|correlation|cor|corr|pcc|similarity|probability|value|w)s?$`)
	notAlphanumeric = regexp.MustCompile(`[^a-z0-9]`)
)

// A table's only other number is the weight if its heading speaks of a strength, and of nothing that is better when smaller.
var (
	strengthWord = regexp.MustCompile(`(?i)score|weight|importance|confidence|strength|correlation|similarity|likelihood|affinity|pearson|spearman`)
	doubtWord    = regexp.MustCompile(`(?i)(^|[^a-z])([pqe]|se|sd|std|evalue)([^a-z]|$)|[pq]val|padj|adjp|fdr|signif|rank|dist|dissim|error|interval`)
)

func isStrength(heading string) bool {
	return strengthWord.MatchString(heading) && !doubtWord.MatchString(heading)
}

// absentColumn returns a name among the columns that is nowhere at the top of the file, if there is one.
func absentColumn(r *table.Reader, columns []string) string {
	top := append([]table.Row{r.Comment}, r.Ahead[:min(len(r.Ahead), mostTitles+1)]...)
	for _, column := range columns {
		isEmpty := len(r.Ahead) == 0 || len(r.Ahead) == 1 && isHeader(r.Ahead[0], nil, columns)
		if !isEmpty && !table.IsNumber(column) && !slices.ContainsFunc(top, func(row table.Row) bool { return row.Find(column) >= 0 }) {
			return column
		}
	}
	return ""
}

func columnsMatching(row table.Row, heading *regexp.Regexp) (columns []int) {
	for i, field := range row.Fields {
		if heading.MatchString(plainHeading(field)) {
			columns = append(columns, i)
		}
	}
	return columns
}

// namedColumns are the Columns, then any to split by.
func (o Options) namedColumns() []string {
	if o.SplitBy == "" || o.SplitBy == "none" {
		return o.Columns
	}
	return append(slices.Clip(o.Columns), o.SplitBy)
}

// findLayout studies the first rows, and leaves r at the first row of data.
func findLayout(r *table.Reader, options Options) (layout, error) {
	l := layout{from: 0, to: 1, weight: 2, split: -1, header: takeHeader(r, options)}
	if len(r.Ahead) == 0 {
		return l, nil
	}
	first, width := r.Ahead[0], 0
	for _, row := range r.Ahead {
		width = max(width, row.Width())
	}
	// Under two headings, a third field is the row's name if the first counts the rows, and else a weight.
	if len(l.header.Fields) == 3 && l.header.Fields[0] == "" && !countsRows(r.Ahead) && table.IsNumber(first.Field(2)) {
		l.header.Fields = l.header.Fields[1:]
	}
	const fix = "name the two gene columns, and the weight's if there is one, in the parameter columns"
	named := options.namedColumns()
	at, err := l.header.Locate(named, width)
	if err != nil {
		return l, r.ErrorAt(first.Line, "%w", err)
	}
	if len(named) > len(options.Columns) {
		l.split, at = at[len(at)-1], at[:len(at)-1]
	}
	isSplit := func(column int) bool { return column == l.split }
	genes, weights := slices.DeleteFunc(columnsMatching(l.header, geneHeading), isSplit), slices.DeleteFunc(columnsMatching(l.header, weightHeading), isSplit)
	ofType := slices.DeleteFunc(slices.Clone(genes), func(i int) bool {
		return !strings.Contains(strings.ToLower(l.header.Fields[i]), strings.Replace(options.IDType, "auto", "symbol", 1))
	})
	numbers := otherNumbers(l.header, first, append(genes, l.split))
	switch {
	case len(at) > 0:
		l.from, l.to, l.weight = at[0], at[1], append(at, -1)[2]
	case l.split == 2 && width == 3:
		l.weight = -1
	case l.split == 3 && width == 4 && l.header.Width() == 0:
	case l.header.Width() == 0 && width > 3:
		return l, r.ErrorAt(first.Line, "the table has %d columns and no header; %s, by number", width, fix)
	case l.header.Width() == 2 && len(weights) > 0:
		return l, r.ErrorAt(l.header.Line, "the table has one gene and a weight on each row; an edge needs two genes")
	case l.header.Width() <= 2 && l.split < 0:
		l.width = 3
	case len(genes) == 2 && len(weights) == 1:
		l.from, l.to, l.weight = genes[0], genes[1], weights[0]
	case len(genes) == 2 && len(weights) == 0 && len(numbers) == 0:
		l.from, l.to, l.weight = genes[0], genes[1], -1
	case len(genes) == 4 && len(weights) == 0 && len(ofType) == 2:
		l.from, l.to, l.weight = ofType[0], ofType[1], -1
	case l.header.Width() == 3 && l.header.Fields[0] == "":
		l.from, l.to, l.weight = 1, 2, -1
	case l.header.Width() == 3 && slices.Equal(weights, []int{2}):
		l.width = 3
	case len(genes) == 2 && len(numbers) == 1 && isStrength(l.header.Field(numbers[0])):
		l.from, l.to, l.weight = genes[0], genes[1], numbers[0]
	case l.header.Width() == 3 && l.split < 0 && slices.Contains(numbers, 2) && isStrength(l.header.Field(2)):
		l.width = 3
	default:
		return l, r.ErrorAt(l.header.Line, "cannot tell which of the columns %q to read; rename the column of edge strengths to weight, or %s", l.header.Fields, fix)
	}
	if len(options.Columns) == 0 && targetFirst.MatchString(l.header.Field(l.from)) {
		l.from, l.to = l.to, l.from
	}
	var ids []string
	for _, row := range r.Ahead {
		ids = append(ids, row.Field(l.from), row.Field(l.to))
	}
	l.formalIDs = geneid.AreFormal(ids)
	return l, nil
}

var targetFirst = regexp.MustCompile(`(?i)^(target|dst|to$|prey)`)

// countsRows reports whether the rows' first fields are rising whole numbers, as R's and pandas' row names are.
func countsRows(rows []table.Row) bool {
	last := -1
	for _, row := range rows {
		number, err := strconv.Atoi(row.Fields[0])
		if err != nil || number <= last || last < 0 && number > 1 && len(rows) < 10 {
			return false
		}
		last = number
	}
	return true
}

// otherNumbers returns the named columns besides the genes' that could be a weight.
func otherNumbers(header, row table.Row, genes []int) (columns []int) {
	for i, field := range row.Fields {
		if !slices.Contains(genes, i) && header.Field(i) != "" && table.IsNumber(field) {
			columns = append(columns, i)
		}
	}
	return columns
}
