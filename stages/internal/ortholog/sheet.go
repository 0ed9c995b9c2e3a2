package ortholog

import (
	"fmt"
	"hash/maphash"
	"regexp"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/geneset"
	"github.com/pollux/pollux/stages/internal/species"
	"github.com/pollux/pollux/stages/internal/table"
)

// A sheet is every place in a table where a gene of either species turns up.
type sheet struct {
	// byTaxon has the hits that may be in groups. Each has its row's place in keys for a group.
	byRow, byTaxon index
	// keys are the hashes of those rows' cells, and 0 for an empty one.
	keys   [][]uint64
	header table.Row
	// taxon is a column, or -1.
	taxon int
	// headed are the columns known to have groups, and so no genes. It matters, as HomoloGene's numbers look like Entrez ids.
	headed []int
	// numbered says that the first column has no genes either.
	numbered bool
	rows     int
	example  string
}

var (
	groupHeading = regexp.MustCompile(`(?i)^(hid|homologene.*id|db.?class.?key|(homo|ortho)logy.?(id|key)|((homo|ortho)[a-z]*.?)?(group|cluster|family)(.?id)?|h?og(.?id)?)$`)
	// An eitherHeading is as often over the other species' genes as over groups.
	eitherHeading = regexp.MustCompile(`(?i)^(homo|ortho)log(ue)?.?(id|key)$`)
	taxonHeading  = regexp.MustCompile(`(?i)^((ncbi.?)?tax(on|onomy)?(.?id)?|species|organism)$`)
)

func isTaxon(text string) bool {
	s, _ := species.Find(geneid.Plain(text))
	return s.Latin != ""
}

func namesGroupOrTaxon(row table.Row) bool {
	return slices.ContainsFunc(row.Fields, func(f string) bool { return groupHeading.MatchString(f) || taxonHeading.MatchString(f) })
}

// study finds the columns of groups, taxa and row numbers. It leaves the header among the rows, where it matches no gene.
func (s *sheet) study(r *table.Reader) {
	r.DropTitles()
	if !r.SkipTo(namesGroupOrTaxon) && namesGroupOrTaxon(r.Comment) {
		s.header = r.Comment
	} else if rows := r.Ahead; len(rows) > 0 && !table.IsNumber(rows[0].Field(0)) {
		s.header = r.TakeHeader()
		r.Ahead = rows
	}
	s.taxon = slices.IndexFunc(s.header.Fields, taxonHeading.MatchString)
	for column, heading := range s.header.Fields {
		if groupHeading.MatchString(heading) {
			s.headed = append(s.headed, column)
		}
	}
	taxa := 0
	for _, row := range r.Ahead {
		if isTaxon(row.Field(1)) {
			taxa++
		}
	}
	if s.header.Fields == nil && 4*taxa > len(r.Ahead) { // NCBI's homologene.data
		s.taxon, s.headed = 1, []int{0}
	}
	// R and pandas give their row numbers no heading.
	s.numbered = len(s.header.Fields) > 2 && s.header.Fields[0] == "" && len(r.Ahead) > 1 && table.IsNumber(r.Ahead[1].Field(0))
}

func (s *sheet) describe(at source) string {
	text := fmt.Sprint("column ", at.column+1)
	if heading := s.header.Field(at.column); heading != "" {
		text += fmt.Sprintf(" (%s)", heading)
	}
	if at.taxon != "" {
		text += " for " + at.taxon
	}
	return text
}

// A finder appends the positions of the genes in a cell, which may be a list.
type finder func(found []int32, cell string) []int32

func newFinder(genes []string, ids *geneid.Table) finder {
	mapper, position := ids.ToList(genes), geneset.Positions(genes)
	find := func(found []int32, id string) []int32 {
		if mapper.MayMap(id) {
			if at, ok := position[mapper.Map(id)]; ok {
				return append(found, at)
			}
		}
		return found
	}
	return func(found []int32, cell string) []int32 {
		if whole := find(found, cell); len(whole) > len(found) || !strings.ContainsAny(cell, ",;|") {
			return whole
		}
		for id := range strings.FieldsFuncSeq(cell, func(c rune) bool { return strings.ContainsRune(",;|", c) }) {
			found = find(found, strings.TrimSpace(id))
		}
		return found
	}
}

func readSheet(r *table.Reader, genes [2][]string, ids *geneid.Table) (*sheet, error) {
	s := &sheet{byRow: index{{}, {}}, byTaxon: index{{}, {}}}
	s.study(r)
	finders := [2]finder{newFinder(genes[0], ids), newFinder(genes[1], ids)}
	var found [2][]int32
	for width := 0; r.Next(); width = len(r.Fields) {
		if len(r.Fields) < width && r.Unterminated && len(r.Ahead) == 0 {
			return nil, r.Errorf("the row is cut short: it has %d of %d fields", len(r.Fields), width)
		}
		s.rows++
		if s.rows <= 2 {
			s.example = strings.Join(r.Fields[:min(len(r.Fields), 6)], " ")
		}
		grouped := false
		for column, cell := range r.Fields {
			if column == s.taxon || column == 0 && s.numbered || slices.Contains(s.headed, column) {
				continue
			}
			found = [2][]int32{finders[0](found[0][:0], cell), finders[1](found[1][:0], cell)}
			if len(found[0])+len(found[1]) == 0 {
				continue
			}
			if r.Line == s.header.Line {
				s.header = table.Row{} // it was a row of genes
			}
			s.byRow.add(source{column: column}, uint64(s.rows), found)
			// Without a taxon, nothing tells whose an id is that both species have.
			if s.taxon >= 0 || len(found[0]) == 0 || len(found[1]) == 0 {
				s.byTaxon.add(source{column, strings.Clone(r.Field(s.taxon))}, uint64(len(s.keys)), found)
				grouped = true
			}
		}
		if grouped {
			s.keys = append(s.keys, s.hashes(r.Fields))
		}
	}
	s.byRow.sort()
	return s, nil
}

var keySeed = maphash.MakeSeed()

// hashes covers the cells that may name a row's group.
func (s *sheet) hashes(cells []string) []uint64 {
	width := 2 * maxSources
	if s.headed != nil {
		width = slices.Max(s.headed) + 1
	}
	keys := make([]uint64, min(width, len(cells)))
	for column := range keys {
		if !table.IsMissing(cells[column]) {
			keys[column] = maphash.String(keySeed, cells[column]) | 1
		}
	}
	return keys
}
