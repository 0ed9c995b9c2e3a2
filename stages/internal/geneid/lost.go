package geneid

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/table"
)

// Found counts the distinct ids that were not lost.
func (m *Mapper) Found() int { return m.Kept + m.Tidied + m.Mapped }

// FoundIDs returns those ids, sorted.
func (m *Mapper) FoundIDs() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.done)), func(id string) bool { return m.done[id] == "" })
}

// Lost returns the ids that were lost, sorted.
func (m *Mapper) Lost() []string { return slices.Sorted(maps.Keys(m.lost)) }

// Summary tells what became of the ids.
func (m *Mapper) Summary() string {
	parts := []string{fmt.Sprintf("%d of %d genes matched", m.Found(), m.Found()+len(m.lost))}
	ambiguous, dates := 0, slices.DeleteFunc(m.Lost(), func(id string) bool { return !IsDate(id) })
	for _, candidates := range m.lost {
		ambiguous += min(1, len(candidates))
	}
	for _, part := range []struct {
		count int
		what  string
	}{
		{m.Mapped, "through the table of ids"}, {m.Tidied, "without a version, prefix or .0"}, {ambiguous, "lost as ambiguous"},
		{len(dates), "lost as a spreadsheet's dates: " + table.Few(dates)},
	} {
		if part.count > 0 {
			parts = append(parts, fmt.Sprint(part.count, " ", part.what))
		}
	}
	return strings.Join(parts, ", ")
}

// LostFile is the name of the result that WriteLost writes.
const LostFile = "lost_genes.tsv"

// WriteLost writes a table of the ids that the mappers lost, and why.
func WriteLost(out io.Writer, mappers ...*Mapper) error {
	lost := map[string][]string{}
	for _, m := range mappers {
		maps.Copy(lost, m.lost)
	}
	w := table.NewWriter(out, "gene", "reason", "candidates")
	for _, id := range slices.Sorted(maps.Keys(lost)) {
		reason := "no match"
		if lost[id] != nil {
			reason = "ambiguous"
		} else if IsDate(id) {
			reason = "a spreadsheet's date"
		}
		w.Text(id, reason, strings.Join(lost[id], "|")).EndRow()
	}
	return w.Flush()
}
