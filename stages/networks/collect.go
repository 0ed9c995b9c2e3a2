package networks

import (
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

// collect joins the parsed files, which are its parts, and the merged collections.
type collect struct {
	Merged   workflow.Input `in:"merged"`
	Sources  []source       `with:"sources"`
	Exclude  []string       `with:"exclude"`
	MinEdges int            `with:"min_edges"`
}

type source struct {
	Name  string `json:"name"`
	Label string `json:"label"`
	File  string `json:"file"`
}

// A candidate is a network, and the label of the input that it came with.
type candidate struct {
	Entry
	label string
}

func (c collect) Run(job *workflow.Job) error {
	var candidates []candidate
	files := make([]parsed, len(c.Sources))
	for i, s := range c.Sources {
		var err error
		if files[i], err = workflow.ReadJSON[parsed](job, job.Parts[i].File(parsedFile)); err != nil {
			return err
		}
		files[i].Entry.Name = s.Name
		candidates = append(candidates, candidate{files[i].Entry, s.Label})
	}
	for _, member := range c.Merged {
		other, err := Open(job, member)
		if err != nil {
			return err
		}
		for _, entry := range other.Networks {
			candidates = append(candidates, candidate{entry, member.Label})
		}
	}
	entries, err := c.choose(job, candidates)
	if err != nil {
		return err
	}
	collection, err := Save(job, entries)
	if err != nil {
		return err
	}
	c.note(job, files)
	return errors.Join(
		job.Write("files.tsv", func(w io.Writer) error { return c.writeTallies(w, files) }),
		workflow.WriteJSON(job, workflow.MetricsFile, collection.Totals()),
	)
}

// choose applies the filters, and tells networks of one name apart by their inputs' labels.
func (c collect) choose(job *workflow.Job, candidates []candidate) (entries []Entry, err error) {
	var small []string
	uses := map[string]int{}
	for _, n := range candidates {
		uses[n.Name]++
	}
	for _, n := range candidates {
		if uses[n.Name] > 1 {
			n.Name = path.Join(n.label, n.Name)
		}
		if excluded(c.Exclude, n.Name) {
			continue
		} else if n.Edges < c.MinEdges {
			small = append(small, n.Name)
		} else {
			entries = append(entries, n.Entry)
		}
	}
	reason := fmt.Sprintf("fewer than %d edges", c.MinEdges)
	if c.MinEdges == 1 {
		reason = "no edges"
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("no network is left: %d had %s (%s), and any others were excluded", len(small), reason, table.Few(small))
	}
	if len(small) > 0 {
		job.Note("left out %s with %s: %s", english.Plural(len(small), "network", ""), reason, table.Few(small))
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	for i := 1; i < len(entries); i++ {
		if entries[i].Name == entries[i-1].Name {
			return nil, fmt.Errorf("two files would both be the network %q; remove or rename one, or pick files with a glob such as *.tsv", entries[i].Name)
		}
	}
	return entries, nil
}

// oddRows are the counts in files.tsv. Those with a phrase get a note too.
var oddRows = []struct {
	column, phrase string
	count          func(parsed) int
}{
	{"repeated", "", func(p parsed) int { return p.Tally.Repeated }},
	{"self_loops", "self-loops dropped", func(p parsed) int { return p.Tally.SelfLoops }},
	{"zero_weights", "zero weights dropped", func(p parsed) int { return p.Tally.ZeroWeights }},
	{"missing_ids", "rows without an id dropped", func(p parsed) int { return p.Tally.MissingIDs }},
	{"negative_weights", "negative weights made positive", func(p parsed) int { return p.Tally.NegativeWeights }},
	{"missing_weights", "missing weights set to 1", func(p parsed) int { return p.Tally.MissingWeights }},
}

func (c collect) note(job *workflow.Job, files []parsed) {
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
	for i, file := range files {
		if file.Tally.Dates != nil {
			job.Note("%s: a spreadsheet has turned genes into dates, first on lines %s; they match no gene until you mend them", c.Sources[i].File, table.Few(file.Tally.Dates))
		}
	}
}

func (c collect) writeTallies(out io.Writer, files []parsed) error {
	w := table.NewWriter(out).Text("file", "edges")
	for _, odd := range oddRows {
		w.Text(odd.column)
	}
	w.Text("read").EndRow()
	for i, file := range files {
		w.Text(c.Sources[i].File).Int(file.Entry.Edges)
		for _, odd := range oddRows {
			w.Int(odd.count(file))
		}
		w.Text(file.Tally.Layout).EndRow()
	}
	return w.Flush()
}
