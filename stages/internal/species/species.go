// Package species knows what each provider calls a species.
package species

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Species has empty names where a provider lacks it, or Pollux does not know them.
type Species struct {
	Name string
	// Taxon is NCBI's number as BioGRID and GO give it. STRING files yeast under its species, not its strain.
	Taxon, STRINGTaxon int
	// Latin is GeneMANIA's folder, and BioGRID the organism in its file names.
	Latin, BioGRID string
	// OldGAF and GAF name GO's annotation files before and since June 2026.
	OldGAF, GAF string
}

var known = []Species{
	{"human", 9606, 9606, "Homo_sapiens", "Homo_sapiens", "goa_human", "HUMAN-uniprot"},
	{"mouse", 10090, 10090, "Mus_musculus", "Mus_musculus", "mgi", "MOUSE-mod"},
	{"yeast", 559292, 4932, "Saccharomyces_cerevisiae", "Saccharomyces_cerevisiae_S288c", "sgd", "YEAST-mod"},
	{Name: "rat", Taxon: 10116, STRINGTaxon: 10116, Latin: "Rattus_norvegicus"},
	{Name: "zebrafish", Taxon: 7955, STRINGTaxon: 7955, Latin: "Danio_rerio"},
	{Name: "fly", Taxon: 7227, STRINGTaxon: 7227, Latin: "Drosophila_melanogaster"},
	{Name: "worm", Taxon: 6239, STRINGTaxon: 6239, Latin: "Caenorhabditis_elegans"},
	{Name: "arabidopsis", Taxon: 3702, STRINGTaxon: 3702, Latin: "Arabidopsis_thaliana"},
}

// Find returns the species with that name, Latin name or taxon number. Any number will do.
func Find(text string) (Species, error) {
	taxon, _ := strconv.Atoi(text)
	var names []string
	for _, s := range known {
		names = append(names, s.Name)
		if strings.EqualFold(text, s.Name) || strings.EqualFold(strings.ReplaceAll(text, " ", "_"), s.Latin) || slices.Contains([]int{s.Taxon, s.STRINGTaxon}, taxon) {
			return s, nil
		}
	}
	if taxon < 1 {
		return Species{}, fmt.Errorf("species is %q; it must be an NCBI taxon number, or one of %s", text, strings.Join(names, ", "))
	}
	return Species{Name: strconv.Itoa(taxon), Taxon: taxon, STRINGTaxon: taxon}, nil
}

// Yeast is budding yeast's Taxon.
const Yeast = 559292

// Taxon reads 9606 or taxon:9606, and gives yeast one number. It returns 0 for anything else.
func Taxon(text string) int {
	text, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimPrefix(text, "taxon:"), "NCBITaxon:"), "|")
	taxon, _ := strconv.Atoi(strings.TrimSuffix(text, ".0"))
	if taxon == 4932 {
		return Yeast
	}
	return taxon
}

// A Filter passes the rows of one species: the wanted one or, with none wanted, the file's only one.
type Filter struct {
	Wanted int
	// Other is a taxon that was not wanted.
	Other int
	first int
}

// Pass reports whether a row of the taxon is wanted, and fails if that is unclear.
func (f *Filter) Pass(taxon int) (bool, error) {
	if f.Wanted != 0 {
		if taxon != f.Wanted {
			f.Other = taxon
		}
		return taxon == f.Wanted, nil
	}
	if f.first == 0 {
		f.first = taxon
	}
	if taxon != f.first {
		return false, fmt.Errorf("the file has more than one species, taxa %d and %d among them; choose one with the parameter species", f.first, taxon)
	}
	return true, nil
}
