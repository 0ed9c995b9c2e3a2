package networks

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

// oddRows are the counts in files.tsv. Those with a phrase get a note too.
var oddRows = []struct {
	column, phrase string
	count          func(parsed) int
}{
	{"repeated", "", func(p parsed) int { return p.Tally.Repeated }},
	{"self_loops", "self-loops dropped", func(p parsed) int { return p.Tally.SelfLoops }},
	{"zero_weights", "zero weights dropped", func(p parsed) int { return p.Tally.ZeroWeights }},
	{"weak_edges", "", func(p parsed) int { return p.Tally.WeakEdges }},
	{"other_species", "", func(p parsed) int { return p.Tally.OtherSpecies }},
	{"missing_ids", "rows without an id dropped", func(p parsed) int { return p.Tally.MissingIDs }},
	{"negative_weights", "negative weights made positive", func(p parsed) int { return p.Tally.NegativeWeights }},
	{"missing_weights", "missing weights set to 1", func(p parsed) int { return p.Tally.MissingWeights }},
}

func noteTallies(job *workflow.Job, files []parsed) {
	var counts []string
	for _, odd := range oddRows {
		total := 0
		for _, file := range files {
			total += odd.count(file)
		}
		if total > 0 && odd.phrase != "" {
			counts = append(counts, fmt.Sprint(odd.phrase, ": ", total))
		}
	}
	if counts != nil {
		job.Note("%s; see files.tsv", strings.Join(counts, ", "))
	}
	for _, file := range files {
		if file.Tally.Dates != nil {
			job.Note("%s: a spreadsheet has turned genes into dates, first on lines %s; they match no gene until you mend them", file.Name, table.Few(file.Tally.Dates))
		}
	}
}

// checkColumns names the files to which columns did not apply, and fails if it applied to none.
func checkColumns(job *workflow.Job, files []parsed) error {
	var others []string
	for _, file := range files {
		absent := file.Tally.Absent
		if absent == "" {
			continue
		}
		if others == nil && !slices.ContainsFunc(files, func(f parsed) bool { return f.Tally.Absent == "" && f.Tally.Used(absent) }) {
			return fmt.Errorf("no file has all the names in columns: %s has no column %q, and without columns has %s", file.Name, absent, file.Tally.Layout)
		}
		others = append(others, file.Name)
	}
	if others != nil {
		job.Note("read as usual, as they lack a name in columns: %s", table.Few(others))
	}
	return nil
}

func writeTallies(out io.Writer, files []parsed) error {
	w := table.NewWriter(out).Text("file", "networks")
	for _, odd := range oddRows {
		w.Text(odd.column)
	}
	w.Text("read").EndRow()
	for _, file := range files {
		w.Text(file.Name).Int(len(file.Entries) + len(file.Small))
		for _, odd := range oddRows {
			w.Int(odd.count(file))
		}
		w.Text(file.Tally.Layout).EndRow()
	}
	return w.Flush()
}
