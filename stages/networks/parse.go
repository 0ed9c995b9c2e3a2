package networks

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/pollux/pollux/artifacts"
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
		err = job.Read(p.File, func(name string, r io.Reader) error { return at.read("", name, r) })
	}
	if err != nil {
		return err
	}
	return workflow.WriteJSON(job, parsedFile, at.files)
}

func (p *parser) read(member, name string, r io.Reader) (err error) {
	file, options := parsed{Name: member}, p.Options
	options.SIF = options.SIF || isSIF(member)
	file.Tally, err = network.Read(name, r, options, func(part network.Part) error {
		if p.index.Names != nil {
			if err := p.index.Resolve(part.Genes); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			part.Network = part.Rename(p.index.Name)
		}
		if len(part.Edges) < p.MinEdges && part.Name != "" {
			file.Small = append(file.Small, part.Name)
			return nil
		}
		entry, err := Store(p.job, p.stored, part.Name, part.Evidence, part.Network)
		file.Entries, p.stored = append(file.Entries, entry), p.stored+1
		return cmp.Or(err, p.job.Context.Err())
	})
	// In an archive of all organisms, most members have none of the wanted one.
	if member == "" || file.Small != nil || len(file.Entries) > 1 || err == nil && (file.Entries[0].Edges > 0 || file.Tally.OtherSpecies == 0) {
		p.files = append(p.files, file)
	}
	return err
}

// readArchive streams the members. None is ever written to disk, so their names can do no harm.
func (p *parser) readArchive() error {
	folder, err := p.job.Folder()
	if err != nil {
		return err
	}
	copied, err := os.Create(filepath.Join(folder, "archive")) // a zip is read from its end
	if err != nil {
		return err
	}
	defer func() { _, _ = copied.Close(), os.Remove(copied.Name()) }()
	if err := p.job.Read(p.File, func(_ string, r io.Reader) error { return artifacts.CopyTo(copied)(r) }); err != nil {
		return err
	}
	name := p.job.Origin(p.File)
	archive, err := zip.NewReader(copied, p.File.Size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return fmt.Errorf("%s: %w", name, err)
	}
	members, err := p.choose(archive.File)
	for _, member := range members {
		var content io.ReadCloser
		if err == nil {
			content, err = member.Open()
		}
		if err == nil {
			readErr := p.read(path.Base(member.Name), name+"/"+member.Name, artifacts.Cancellable(p.job.Context, content))
			if readErr = errors.Join(readErr, content.Close()); readErr != nil {
				return readErr
			}
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (p *parser) choose(all []*zip.File) (members []*zip.File, err error) {
	const prefix = "BIOGRID-ORGANISM-"
	var text uint64
	organisms := 0
	for _, member := range all {
		base := path.Base(member.Name)
		if member.FileInfo().IsDir() || strings.HasPrefix(base, ".") || prose.MatchString(base) {
			continue
		}
		if strings.HasPrefix(base, prefix) {
			if organisms++; p.Organism != "" && !strings.HasPrefix(base, prefix+p.Organism+"-") {
				continue
			}
		}
		members, text = append(members, member), text+min(member.UncompressedSize64, 1<<40)
	}
	if organisms > 1 && p.Options.Taxon == 0 {
		return nil, fmt.Errorf("the archive has %d organisms; choose one with the parameter species", organisms)
	} else if organisms > 0 && members == nil {
		return nil, fmt.Errorf("the archive has no file for %s", p.Organism)
	}
	return members, table.CheckSize(text, uint64(p.File.Size))
}
