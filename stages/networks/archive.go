package networks

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/stages/internal/table"
)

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
	members, err := p.chooseMembers(copied)
	if err != nil {
		return p.blame("", fmt.Errorf(": %w", err))
	}
	for _, member := range members {
		if err := p.readMember(member); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) readMember(member *zip.File) error {
	content, err := member.Open()
	if err != nil {
		return p.blame(member.Name, fmt.Errorf(": %w", err))
	}
	defer content.Close()
	return p.read(member.Name, artifacts.Cancellable(p.job.Context, content))
}

func (p *parser) chooseMembers(file io.ReaderAt) (members []*zip.File, err error) {
	archive, err := zip.NewReader(file, p.File.Size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, err
	}
	const prefix = "BIOGRID-ORGANISM-"
	var text uint64
	organisms := 0
	for _, member := range archive.File {
		base := path.Base(member.Name)
		if member.FileInfo().IsDir() || strings.HasPrefix(base, ".") || prose.MatchString(base) {
			continue
		}
		if strings.HasPrefix(base, prefix) {
			organisms++
			if p.Organism != "" && !strings.HasPrefix(base, prefix+p.Organism+"-") {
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
