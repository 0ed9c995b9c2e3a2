// Package ranking reads what experiments say about genes: ranked lists, tables of
// differential expression, plain lists, and expression matrices.
package ranking

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/table"
)

// A Scored gene's score may be infinite, or NaN for none.
type Scored struct {
	Gene  string
	Score float64
}

// The columns of DESeq2, limma and edgeR, and their usual renamings.
var (
	statHeading   = regexp.MustCompile(`(?i)^(t|(limma\.)?stat(istic)?)$`)
	changeHeading = regexp.MustCompile(`(?i)^(avg.)?(log2?.?(fc|fold.?change)|fc)$`)
	pHeading      = regexp.MustCompile(`(?i)^p.?val(ue)?$`)
	fdrHeading    = regexp.MustCompile(`(?i)^(padj|adj.?p.?val(ue)?|fdr|q.?val(ue)?|p.?val.?adj)$`)
)

func find(header table.Row, heading *regexp.Regexp) int {
	return slices.IndexFunc(header.Fields, heading.MatchString)
}

// header removes the header, if there is one, and returns it, with the column of the genes.
func header(r *table.Reader) (names table.Row, genes int) {
	r.DropTitles()
	if len(r.Ahead) == 0 || slices.ContainsFunc(r.Ahead[0].Fields[1:], func(text string) bool { return !math.IsNaN(number(text)) || text == "NA" }) {
		if len(r.Ahead) > 0 && r.Comment.Width() == r.Ahead[0].Width() {
			return r.Comment, 0
		}
		return table.Row{}, 0
	}
	names = r.TakeHeader()
	// Numbers under no name for ids are row numbers, or at best other ids, if the genes have a column of their own.
	if !slices.ContainsFunc(r.Ahead, func(row table.Row) bool { return !table.IsNumber(row.Fields[0]) }) {
		genes = max(0, slices.IndexFunc(names.Fields, func(name string) bool { return name != "" && table.IsIDHeading(name) }))
	}
	return names, genes
}

// number is NaN for anything but a number or an infinity.
func number(text string) float64 {
	v, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return math.NaN()
	}
	return v
}

// cell reads a number of the current row, which may be missing or infinite.
func cell(r *table.Reader, column int) (float64, error) {
	if column >= len(r.Fields) {
		return 0, r.Errorf("the row is cut short: it has %d fields", len(r.Fields))
	}
	if text := r.Fields[column]; table.IsMissing(text) || math.IsInf(number(text), 0) {
		return number(text), nil
	}
	return r.Number(r.Fields[column])
}

// Read reads a score for each gene, and says where it took it from: the given column, the only other one,
// the test statistic, or else the sign of the fold change times −log₁₀ p.
func Read(r *table.Reader, column string) (scores []Scored, source string, err error) {
	names, genes := header(r)
	if len(r.Ahead) == 0 {
		return nil, "", fmt.Errorf("%s: the ranking is empty", r.Name())
	}
	width, stat, change, p := len(r.Ahead[0].Fields), find(names, statHeading), find(names, changeHeading), find(names, pHeading)
	switch {
	case column != "":
		at, err := names.Locate([]string{column}, width)
		if err != nil {
			return nil, "", r.ErrorAt(r.Ahead[0].Line, "%w", err)
		}
		stat, change = at[0], -1
	case !slices.ContainsFunc(r.Ahead, func(row table.Row) bool { return len(row.Fields) > 1 }):
		return nil, "", r.ErrorAt(r.Ahead[0].Line, "a ranking needs a score beside each gene; a plain list goes to andes.compare")
	case !slices.ContainsFunc(r.Ahead, func(row table.Row) bool { return row.Width() > 2 }) && p < 0 && find(names, fdrHeading) < 0:
		stat, change = 1-genes, -1
		if strings.EqualFold(names.Field(stat), "rank") {
			return nil, "", r.ErrorAt(names.Line, "is a rank of 1 the top? Give scores, the largest for the top; or if these are such, name the column in the parameter column")
		}
	case stat < 0 && (change < 0 || p < 0):
		return nil, "", r.ErrorAt(r.Ahead[0].Line, "cannot tell which of the columns %q to rank by, largest first; name it in the parameter column", names.Fields)
	}
	var signed []Scored
	for r.Next() {
		var values [3]float64
		for i, at := range []int{stat, change, p} {
			if at >= 0 && (i == 0 || change >= 0) {
				if values[i], err = cell(r, at); err != nil {
					return nil, "", err
				}
			}
		}
		if gene := r.Field(genes); !geneid.IsGap(gene) {
			scores, signed = append(scores, Scored{gene, values[0]}), append(signed, Scored{gene, signedSurprise(values[1], values[2])})
		}
	}
	// A likelihood ratio test's statistic has no sign.
	isNegative := func(s Scored) bool { return s.Score < 0 }
	if change >= 0 && p >= 0 && (stat < 0 || !slices.ContainsFunc(scores, isNegative) && slices.ContainsFunc(signed, isNegative)) {
		if !slices.ContainsFunc(signed, isNegative) && !strings.Contains(strings.ToLower(names.Fields[change]), "log") {
			return nil, "", fmt.Errorf("%s: %s is never negative, so it seems to be a ratio; give its logarithm", r.Name(), names.Fields[change])
		}
		return signed, fmt.Sprintf("the sign of %s times -log10 %s", names.Fields[change], names.Fields[p]), nil
	}
	return scores, cmp.Or(names.Field(stat), fmt.Sprint("column ", stat+1)), nil
}

// signedSurprise is −log₁₀ p with the sign of the change, or NaN if either is missing.
func signedSurprise(change, p float64) float64 {
	if math.IsNaN(change) {
		return change
	}
	return math.Copysign(math.Log10(p), change)
}

// IsDifferential reports whether the file is a table with adjusted p-values.
func IsDifferential(r *table.Reader) bool {
	return slices.ContainsFunc(r.Ahead[:min(len(r.Ahead), 3)], func(row table.Row) bool { return find(row, fdrHeading) >= 0 })
}

// Significant reads the genes of such a table whose adjusted p-value is at most the cut-off.
func Significant(r *table.Reader, cutoff float64) (found []string, err error) {
	names, genes := header(r)
	fdr := find(names, fdrHeading)
	if fdr < 0 {
		return nil, r.ErrorAt(1, "the table's header must come first")
	}
	for r.Next() {
		v, err := cell(r, fdr)
		if err != nil {
			return nil, err
		}
		if v <= cutoff && !geneid.IsGap(r.Field(genes)) {
			found = append(found, r.Field(genes))
		}
	}
	return found, nil
}
