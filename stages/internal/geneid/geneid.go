// Package geneid tells types of gene ids apart, and maps between them.
package geneid

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/table"
)

// The types of id that providers' files have. A user's table may name others.
const (
	Symbol  = "symbol"
	Entrez  = "entrez"
	Ensembl = "ensembl" // of a gene
	Protein = "protein" // Ensembl's, which STRING uses
	UniProt = "uniprot"
	ORF     = "orf"
	// Auto is ORF for yeast, and else Symbol.
	Auto = "auto"
)

// A pattern recognises a type of id by some text.
type pattern struct {
	kind string
	*regexp.Regexp
}

func kindBy(patterns []pattern, text string) string {
	for _, p := range patterns {
		if p.MatchString(text) {
			return p.kind
		}
	}
	return ""
}

var shapes = []pattern{
	{Entrez, regexp.MustCompile(`^\d+$`)},
	{Ensembl, regexp.MustCompile(`^ENS[A-Z]{0,4}G\d{11}$`)},
	{Protein, regexp.MustCompile(`^ENS[A-Z]{0,4}P\d{11}$`)},
	{ORF, regexp.MustCompile(`^(Y[A-P][LR]\d{3}[WC](-?[A-Z])?|Q\d{4}|R\d{4}[WC])$`)},
	{UniProt, regexp.MustCompile(`^([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d([A-Z][A-Z\d]{2}\d){1,2})$`)},
}

// Shape guesses an id's type from its look. Whatever looks like nothing else is a Symbol.
func Shape(id string) string { return cmp.Or(kindBy(shapes, id), Symbol) }

// CommonShape returns the Shape of most of the ids, judged by a sample, or "" if none has a majority.
func CommonShape(ids []string) string {
	counts, sampled := map[string]int{}, 0
	for i := 0; i < len(ids); i, sampled = i+1+len(ids)/50, sampled+1 {
		counts[Shape(ids[i])]++
	}
	for kind, count := range counts {
		if 2*count > sampled {
			return kind
		}
	}
	return ""
}

// AreFormal reports whether all the ids, gaps aside, have the look of a database's, so that NA or nan among them is a gap.
func AreFormal(ids []string) bool {
	return !slices.ContainsFunc(ids, func(id string) bool { return !table.IsMissing(id) && Shape(Plain(id)) == Symbol })
}

var decorated = regexp.MustCompile(`^(?:(\d+)\.0+|(?:\d{4,}\.)?(ENS[A-Z]+\d{11})\.\d+|\d{4,}\.([A-Za-z].+)|NCBIGene:(\d+))$`)

// Plain removes what programs add to an id: the .0 of 7157.0, Ensembl's version, STRING's taxon, HPO's prefix.
func Plain(id string) string {
	if !strings.ContainsAny(id, ".:") {
		return id
	}
	if match := decorated.FindStringSubmatch(id); match != nil {
		return strings.Join(match[1:], "")
	}
	return id
}

var dateLike = regexp.MustCompile(`(?i)^(\d\d?-(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(-\d+)?|(mar|sep|oct|dec)-\d\d|\d{4}-\d\d-\d\d( 00:00:00)?)$`)

// IsDate reports whether an id is what spreadsheets make of genes such as SEPT1 and MARCH2.
func IsDate(id string) bool { return strings.Contains(id, "-") && dateLike.MatchString(id) }

// IsGap reports whether a provider's field holds no id.
func IsGap(id string) bool { return id == "" || id == "-" }
