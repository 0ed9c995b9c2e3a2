package networks

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/pollux/pollux/stages/ids"
	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

// collect joins the parsed files, which are its parts, and the merged collections.
type collect struct {
	Merged   workflow.Input `in:"merged"`
	IDs      workflow.Input `in:"ids"`
	Evidence workflow.File  `in:"evidence"`
	Sources  []source       `with:"sources"`
	IDType   string         `with:"id_type"`
	Exclude  exclusion      `with:"exclude"`
	MinEdges int            `with:"min_edges"`
}

type source struct {
	Label    string `json:"label"`
	File     string `json:"file"`
	Evidence string `json:"evidence"`
}

// origin names the source's file for an error. A job knows files by their content, which two may share.
func (s source) origin(job *workflow.Job, file workflow.File) string {
	if origin := job.Origin(file); strings.HasSuffix(origin, "/"+s.File) {
		return origin
	}
	return s.File
}

// A candidate is a network, the label of the input that it came with, and its file's name if it had one.
type candidate struct {
	Entry
	label, file string
}

func (c collect) Run(job *workflow.Job) error {
	candidates, files, small, err := c.gather(job)
	if err != nil {
		return err
	}
	if err := checkColumns(job, files); err != nil {
		return err
	}
	if candidates, err = c.name(candidates); err != nil {
		return err
	}
	if err := c.readEvidence(job, candidates); err != nil {
		return err
	}
	known, err := ids.Load(job, c.IDs)
	if err != nil {
		return err
	}
	mapper, err := known.ToType(c.IDType)
	if err != nil {
		return err
	}
	u := unifier{mapper: mapper, minEdges: c.MinEdges}
	networks, err := u.unify(job, candidates)
	if err != nil {
		return err
	}
	var entries []Entry
	for _, n := range networks {
		if n.Edges >= c.MinEdges {
			entries = append(entries, n.Entry)
		} else {
			small = append(small, n.Name)
		}
	}
	if err := cmp.Or(u.checkLosses(networks), u.checkShapes(networks), c.noteSmall(job, small, len(entries), files)); err != nil {
		return err
	}
	collection, err := Save(job, entries, u.union(networks, keptGenes))
	if err != nil {
		return err
	}
	noteTallies(job, files)
	if mapper.Kept < mapper.Found()+len(mapper.Lost()) {
		job.Note("%s", mapper.Summary())
	}
	return errors.Join(
		job.Write("files.tsv", func(w io.Writer) error { return writeTallies(w, files) }),
		job.Write(geneid.LostFile, func(w io.Writer) error { return geneid.WriteLost(w, mapper) }),
		workflow.WriteJSON(job, workflow.MetricsFile, collection.Totals()),
	)
}

// gather returns all networks but the small ones that parse has named, with the files that they came from.
func (c collect) gather(job *workflow.Job) (candidates []candidate, files []parsed, small []string, err error) {
	var faults []string
	for i, s := range c.Sources {
		members, err := workflow.ReadJSON[[]parsed](job, job.Parts[i].File(parsedFile))
		if err != nil {
			return nil, nil, nil, err
		}
		for _, file := range members {
			if file.Fault != nil {
				faults = append(faults, path.Join(s.origin(job, file.Fault.File), file.Name)+file.Fault.Text)
				continue
			}
			name := stem(cmp.Or(file.Name, s.File))
			file.Name = path.Join(s.File, file.Name)
			for _, entry := range file.Entries {
				entry.Name, entry.Evidence = strings.TrimSuffix(name+"/"+entry.Name, "/"), cmp.Or(s.Evidence, entry.Evidence)
				candidates = append(candidates, candidate{entry, s.Label, file.Name})
			}
			files, small = append(files, file), append(small, file.Small...)
		}
	}
	for _, member := range c.Merged {
		other, err := Open(job, member)
		if err != nil {
			return nil, nil, nil, err
		}
		for _, entry := range other.Networks {
			candidates = append(candidates, candidate{entry, member.Label, ""})
		}
	}
	return candidates, files, small, listFaults(faults, "cannot be read")
}

// name tells networks of one name apart by their inputs' labels, drops the excluded, and sorts the rest.
func (c collect) name(candidates []candidate) ([]candidate, error) {
	uses := map[string]int{}
	for _, n := range candidates {
		uses[n.Name]++
	}
	for i, n := range candidates {
		if uses[n.Name] > 1 {
			candidates[i].Name = path.Join(n.label, n.Name)
		}
	}
	all := slices.Clone(candidates)
	candidates = slices.DeleteFunc(candidates, func(n candidate) bool { return c.Exclude.matches(n.Name) })
	if len(c.Exclude.Unused) > 0 {
		var names []string
		for _, n := range all {
			names = append(names, n.Name)
		}
		return nil, fmt.Errorf("exclude has %q, which matches none of the networks: %s", c.Exclude.Unused[0], table.Few(names))
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return strings.Compare(a.Name, b.Name) })
	for i := 1; i < len(candidates); i++ {
		if candidates[i].Name == candidates[i-1].Name {
			return nil, fmt.Errorf("two files would both be the network %q; remove or rename one, or pick files with a glob such as *.tsv", candidates[i].Name)
		}
	}
	return candidates, nil
}

func (c collect) readEvidence(job *workflow.Job, candidates []candidate) error {
	if !workflow.Given(c.Evidence) {
		return nil
	}
	rows, err := workflow.Parse(job, c.Evidence, table.ReadPairs)
	if err != nil {
		return err
	}
	kinds, named := map[string]string{}, false
	for _, row := range slices.Backward(rows) { // so the first row for a network wins
		kinds[row[0]], kinds[stem(row[0])] = row[1], row[1]
	}
	for i, n := range candidates {
		if kind, listed := kinds[n.Name]; listed {
			candidates[i].Evidence, named = kind, true
		}
	}
	if !named {
		return fmt.Errorf("%s names none of the networks", job.Origin(c.Evidence))
	}
	return nil
}

func (c collect) noteSmall(job *workflow.Job, small []string, left int, files []parsed) error {
	text := fmt.Sprintf("%s with fewer than %d edges: %s", english.Plural(len(small), "network", ""), c.MinEdges, table.Few(small))
	text = strings.Replace(text, "fewer than 1 edges", "no edges", 1)
	switch {
	case left == 0 && small == nil:
		return errors.New("no network is left: the input has no file of edges, or all were excluded")
	case left == 0 && len(files) == 1:
		return fmt.Errorf("no network is left, after leaving out %s; the file was read as %s", text, files[0].Tally.Layout)
	case left == 0:
		return errors.New("no network is left, after leaving out " + text)
	case small != nil:
		job.Note("left out %s", text)
	}
	return nil
}
