package networks

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"

	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

// parse reads one file, or each member of one archive.
type parse struct {
	File workflow.File `in:"file"`
	// Genes is the list whose lines the file refers to, if it does.
	Genes     workflow.File   `in:"genes"`
	IndexBase *int            `with:"index_base"`
	Options   network.Options `with:"options"`
	MinEdges  int             `with:"min_edges"`
	Archive   bool            `with:"archive"`
	// Organism picks one member of BioGRID's archive.
	Organism string `with:"organism"`
}

const parsedFile = "parsed.json"

type parsed struct {
	// Name is the member's, in an archive.
	Name    string        `json:"name"`
	Entries []Entry       `json:"entries"`
	Small   []string      `json:"small"`
	Tally   network.Tally `json:"tally"`
	Fault   *fault        `json:"fault,omitempty"`
}

// A fault in a file is a result, not an error, so that one run finds all the bad files.
type fault struct {
	File workflow.File `json:"file"`
	// Text follows the file's name, which is not in the key: ":12: the row is cut short".
	Text string `json:"text"`
}

// A parser is a parse at work.
type parser struct {
	parse
	job    *workflow.Job
	index  network.Index
	stored int
	files  []parsed
}

func (p parse) Run(job *workflow.Job) (err error) {
	at := &parser{parse: p, job: job, index: network.Index{Base: *cmp.Or(p.IndexBase, new(-1))}}
	if workflow.Given(p.Genes) {
		if at.index.Names, err = workflow.Parse(job, p.Genes, table.ReadLines); err != nil {
			return err
		}
	}
	if p.Archive {
		err = at.readArchive()
	} else {
		err = job.Read(p.File, func(_ string, r io.Reader) error { return at.read("", r) })
	}
	if err != nil {
		return err
	}
	return workflow.WriteJSON(job, parsedFile, at.files)
}

func (p *parser) read(member string, r io.Reader) error {
	file, options := parsed{}, p.Options
	if member != "" {
		file.Name, options.SIF = path.Base(member), isSIF(member)
	}
	var storeErr error
	tally, err := network.Read("", r, options, func(part network.Part) error {
		if p.index.Names != nil {
			if err := p.index.Resolve(part.Genes); err != nil {
				return fmt.Errorf(": %w", err)
			}
			part.Network = part.Rename(p.index.Name)
		}
		storeErr = p.store(&file, part)
		return storeErr
	})
	if storeErr != nil {
		return storeErr
	} else if err != nil {
		return p.blame(member, err)
	}
	// In an archive of all organisms, most members have none of the wanted one.
	isForeign := member != "" && file.Small == nil && len(file.Entries) == 1 && file.Entries[0].Edges == 0 && tally.OtherSpecies > 0
	if !isForeign {
		file.Tally = tally
		p.files = append(p.files, file)
	}
	return nil
}

func (p *parser) store(file *parsed, part network.Part) error {
	if len(part.Edges) < p.MinEdges && part.Name != "" {
		file.Small = append(file.Small, part.Name)
		return nil
	}
	entry, err := Store(p.job, p.stored, part.Name, part.Evidence, part.Network)
	file.Entries, p.stored = append(file.Entries, entry), p.stored+1
	return cmp.Or(err, p.job.Context.Err())
}

// blame records an error as a fault, unless the disk or a stop caused it, and another attempt could succeed.
func (p *parser) blame(member string, err error) error {
	if _, ofDisk := errors.AsType[*fs.PathError](err); ofDisk || p.job.Context.Err() != nil {
		return cmp.Or(p.job.Context.Err(), fmt.Errorf("%s%w", p.job.Origin(p.File), err))
	}
	p.files = append(p.files, parsed{Name: member, Fault: &fault{p.File, err.Error()}})
	return nil
}
