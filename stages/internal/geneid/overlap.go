package geneid

import (
	"fmt"
	"slices"
	"strings"
)

// mostGenes is about how many genes a species has at most: the human's, with those that code for no protein.
const mostGenes = 60_000

// longList is the length from which a list is a fair sample of its genome. A shorter one may be mostly of a family that networks lack.
const longList = 2000

// CheckOverlap judges a search for some genes among others. It fails if ignoring letter case would find more again,
// or if too few of the shorter list were found: a tenth, or if both are long, up to half as the longer comes to cover a genome.
// A tenth alone would let another species pass, as a human interaction network has a seventh of the mouse's annotated genes.
func CheckOverlap(found int, lost, among []string) error {
	sought := found + len(lost)
	shorter := min(sought, len(among))
	share := float64(found) / float64(max(1, shorter))
	var cause string
	switch {
	case len(lost) == 0 || len(among) == 0:
		return nil
	case foundIgnoringCase(lost, among) > found:
		cause = "they differ in letter case, as the symbols of different species do"
	case share < 0.1:
		cause = "they seem to be ids of different types or species; a mapping table goes in the input ids"
	case shorter >= longList && share < min(0.5, float64(max(sought, len(among)))/mostGenes):
		cause = "one species' genes would share more, so these seem to be of two, with some strays; if they are of one, remove the ids that do not match"
	default:
		return nil
	}
	return fmt.Errorf("only %d of %d genes match: ids such as %s were sought among ids such as %s; %s", found, sought, Examples(lost), Examples(among), cause)
}

func foundIgnoringCase(genes, among []string) (count int) {
	folded := make(map[string]bool, len(among))
	for _, gene := range among {
		folded[strings.ToUpper(gene)] = true
	}
	for _, gene := range genes {
		if folded[strings.ToUpper(gene)] {
			count++
		}
	}
	return count
}

// Examples returns up to three of the ids, for a message.
func Examples(ids []string) string {
	return strings.Join(slices.Compact([]string{ids[0], ids[len(ids)/2], ids[len(ids)-1]}), ", ")
}
