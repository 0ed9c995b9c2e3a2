package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/workflow/internal/outdir"
	"github.com/pollux/pollux/workflow/internal/syntax"
)

// A pathInput is the user's file, folder or glob.
type pathInput struct {
	written string   // as the user would recognise it
	root    string   // the folder that names start from
	names   []string // sorted
	lone    bool
	// exported is set for a folder of results, which can stand for its stage.
	exported *exportedArtifact

	once   sync.Once
	files  []File
	stamps []artifacts.Stamp // from before each was read
	err    error
}

// exportedFile, in a stage's folder of results, lists the whole artifact, internal files too.
const exportedFile = ".pollux-artifact.json"

type exportedArtifact struct {
	Kind    string `json:"kind"`
	Files   []File `json:"files"`
	Results []File `json:"results"`
}

func pathExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func findFiles(located string) *pathInput {
	p := &pathInput{written: located, root: located}
	info, err := os.Stat(located)
	switch {
	case err == nil && info.IsDir():
		p.err = p.walk(".", 0)
		if data, err := os.ReadFile(filepath.Join(located, exportedFile)); err == nil && json.Unmarshal(data, &p.exported) != nil {
			p.exported = nil
		}
	case err == nil:
		p.root, p.lone = filepath.Dir(located), true
		p.err = p.add(filepath.Base(located), 0)
	case errors.Is(err, fs.ErrNotExist) && strings.ContainsAny(located, "*?[{"):
		p.err = p.glob()
	case errors.Is(err, fs.ErrNotExist):
		p.err = fmt.Errorf("%s does not exist; %s", located, suggestFile(located))
	default:
		p.err = err
	}
	slices.Sort(p.names)
	p.names = slices.Compact(p.names)
	return p
}

func suggestFile(located string) string {
	entries, _ := os.ReadDir(filepath.Dir(located))
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if fix := syntax.Suggest(filepath.Base(located), names); strings.HasSuffix(fix, "?") {
		return fix
	}
	return "paths in a workflow start from its folder, and those in flags from the working folder"
}

func (p *pathInput) glob() error {
	// The folders that exist are literal, whatever characters their names have.
	for !pathExists(p.root) {
		p.root = filepath.Dir(p.root)
	}
	pattern, _ := filepath.Rel(p.root, p.written)
	matches, err := doublestar.Glob(os.DirFS(p.root), pattern)
	for _, name := range matches {
		if err == nil && !slices.ContainsFunc(strings.Split(name, "/"), isClutter) {
			err = p.add(name, 0)
		}
	}
	if err == nil && len(p.names) == 0 {
		return fmt.Errorf("no file matches %s", p.written)
	}
	return err
}

// isClutter is true of hidden files, and what editors, Python and desktops leave about.
func isClutter(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || strings.HasSuffix(name, "~") ||
		slices.Contains([]string{"__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini"}, name)
}

// add adds a file or a folder, following links.
func (p *pathInput) add(name string, depth int) error {
	full := filepath.Join(p.root, name)
	info, err := os.Stat(full)
	switch {
	case err != nil:
		return err
	case depth > 32:
		return fmt.Errorf("%s: the folders nest too deeply; is there a loop of links?", p.written)
	case info.IsDir():
		// Results and caches below an input would change it with every run.
		if pathExists(filepath.Join(full, outdir.Private)) || pathExists(filepath.Join(full, artifacts.TagFile)) {
			return nil
		}
		return p.walk(name, depth+1)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is a pipe or a device, which cannot be read twice; save it to a file", full)
	}
	p.names = append(p.names, name)
	return artifacts.CheckName(name)
}

func (p *pathInput) walk(folder string, depth int) error {
	entries, err := os.ReadDir(filepath.Join(p.root, folder))
	for _, entry := range entries {
		if err == nil && !isClutter(entry.Name()) {
			err = p.add(path.Join(folder, entry.Name()), depth)
		}
	}
	return err
}

// identify hashes the files on all cores, as no stage that reads them can start before.
func (p *pathInput) identify(ctx context.Context, files *files) error {
	p.files, p.stamps = make([]File, len(p.names)), make([]artifacts.Stamp, len(p.names))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range p.names {
		group.Go(func() (err error) {
			path := filepath.Join(p.root, name)
			p.files[i].Name = name
			p.stamps[i], _ = artifacts.StampOf(path)
			p.files[i].Blob, err = files.cache.Identify(groupCtx, path)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, file := range p.files { // in order, so that files with one content are always known by the same name
		files.remember(file.Digest, filepath.Join(p.root, file.Name))
	}
	return nil
}

// member returns the files with their digests, or the artifact that the folder stands for if that is of a wanted kind.
func (p *pathInput) member(ctx context.Context, files *files, kinds []string) (Member, error) {
	p.once.Do(func() { p.err = p.identify(ctx, files) })
	plain := Member{Kind: KindFiles, Lone: p.lone, Files: p.files}
	if p.err != nil || p.exported == nil || !slices.Contains(kinds, p.exported.Kind) {
		return plain, p.err
	}
	for _, result := range p.exported.Results {
		if plain.File(result.Name) != result {
			return Member{}, fmt.Errorf("%s was edited or removed, so its folder no longer stands for the stage that wrote it; run that stage again", filepath.Join(p.root, result.Name))
		}
	}
	return Member{Kind: p.exported.Kind, Files: p.exported.Files}, nil
}

// recheck fails if a file with one of the digests no longer holds what it was keyed by.
func (p *pathInput) recheck(ctx context.Context, used map[artifacts.Digest]bool) error {
	for i, file := range p.files {
		if !used[file.Digest] {
			continue
		}
		path := filepath.Join(p.root, file.Name)
		if stamp, _ := artifacts.StampOf(path); stamp != p.stamps[i] {
			if blob, _ := artifacts.Identify(ctx, path); blob != file.Blob {
				return changedError(path)
			}
		}
	}
	return nil
}
