// Package geneid tells types of gene ids apart, and maps between them.
package geneid

import (
	"cmp"
	"fmt"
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

// CheckOverlap judges a search for some genes among others. It fails if less than a
// tenth of the shorter list was found, or if ignoring letter case would find more again.
func CheckOverlap(found int, lost, among []string) error {
	folded, byCase := map[string]bool{}, 0
	for _, gene := range among {
		folded[strings.ToUpper(gene)] = true
	}
	for _, gene := range lost {
		if folded[strings.ToUpper(gene)] {
			byCase++
		}
	}
	cause := "they seem to be ids of different types or species; a mapping table goes in the input ids"
	if byCase > found {
		cause = "they differ in letter case, as the symbols of different species do"
	} else if 10*found >= min(found+len(lost), len(among)) {
		return nil
	}
	return fmt.Errorf("only %d of %d genes match: ids such as %s were sought among ids such as %s; %s",
		found, found+len(lost), Examples(lost), Examples(among), cause)
}

// Examples returns up to three of the ids, for a message.
func Examples(ids []string) string {
	return strings.Join(slices.Compact([]string{ids[0], ids[len(ids)/2], ids[len(ids)-1]}), ", ")
}
