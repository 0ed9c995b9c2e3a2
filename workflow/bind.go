package workflow

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/pollux/pollux/artifacts"
)

// A binder gives nodes their tasks, once what they read is known.
type binder struct {
	files  *files
	tools  *toolbox
	device Device
}

// An InputFile is one thing that a stage read, for the run record.
type InputFile struct {
	// From is a stage with its combination, or a path.
	From string `json:"from"`
	// Name is what the stage saw of it, if anything.
	Name string `json:"name,omitempty"`
	// Digest is the SHA-256 of a file, or of the list of a stage's files.
	Digest artifacts.Digest `json:"digest"`
}

// bind returns a node's task, and describes its inputs in the entry. It passes
// over inputs whose stage has no record, so the task is whole only if all have.
func (b *binder) bind(ctx context.Context, n *node, entry *Entry, recordOf func(*node) *artifacts.Record) (*Task, error) {
	spec := n.spec
	if c, ok := spec.(command); ok {
		var err error
		if spec, err = c.resolve(ctx, b.tools, b.files.cache); err != nil {
			return nil, err
		}
	}
	task, err := newTask(n.typ, spec)
	if err != nil {
		return nil, err
	}
	task.Device = n.device(b.device)
	entry.Device, entry.With, entry.Inputs = task.Device, task.Params, map[string][]InputFile{}
	for _, input := range n.inputs {
		entry.Inputs[input.Name] = []InputFile{}
		labels := map[string]int{}
		for _, s := range input.sources {
			if s.node != nil && recordOf(s.node) == nil {
				continue
			}
			member, err := b.member(ctx, input, s, recordOf)
			if err != nil {
				return nil, fmt.Errorf("input %s: %w", input.Name, err)
			}
			if member.Files == nil && input.implied {
				delete(entry.Inputs, input.Name)
				continue
			}
			if input.several {
				member.Label, member.Sweep = s.label(), s.sweep
				labels[member.Label]++
				if labels[member.Label] > 1 {
					member.Label += fmt.Sprint("~", labels[member.Label])
				}
			}
			if input.Traced {
				member.Trace = input.trace(s, recordOf)
			}
			if input.Located && s.node == nil {
				if above := input.foldersAbove(s); above != "" {
					member.Label = above + "/" + s.label()
				}
			}
			task.Inputs[input.Name] = append(task.Inputs[input.Name], member)
			entry.Inputs[input.Name] = append(entry.Inputs[input.Name], s.describe(member)...)
		}
	}
	return task, nil
}

// member returns as much of a source as the input can see.
func (b *binder) member(ctx context.Context, input binding, s source, recordOf func(*node) *artifacts.Record) (m Member, err error) {
	if s.path != nil {
		m, err = s.path.member(ctx, b.files, input.Kinds)
	} else if s.file == "" && slices.Contains(input.Kinds, s.node.typ.Makes) {
		m = Member{Kind: s.node.typ.Makes, Files: recordOf(s.node).Files}
	} else {
		m = Member{Kind: KindFiles, Files: s.node.results(recordOf(s.node).Files)}
	}
	if s.node != nil && s.node.typ == commandType {
		m.Files = withoutModes(m.Files, input.takesFolders && s.file == "")
	}
	wanted := cmp.Or(s.file, input.File)
	if !input.isOneFile() && s.file == "" && !Given(m.File(input.File)) {
		wanted = ""
	}
	if isGlob := strings.Contains(s.file, "*"); isGlob && !input.isOneFile() {
		m.Files = slices.DeleteFunc(m.Files, func(f File) bool { return !doublestar.MatchUnvalidated(s.file, f.Name) })
		if len(m.Files) > 0 {
			wanted = ""
		}
	}
	if wanted == "" || err != nil {
		for _, file := range m.Files {
			if m.Kind == KindFiles {
				b.files.name(file, path.Join(s.origin(), file.Name))
			}
		}
		return m, err
	}
	file := m.File(wanted)
	if input.implied {
		// A stage type's results belong together. The files of a folder or a command need not, so one that is picked stands alone.
		picked := s.file != "" && (s.node == nil || s.node.typ == commandType)
		file = m.File(input.File)
		if picked || m.Lone || !Given(file) {
			return Member{}, nil
		}
	}
	if !Given(file) && s.file == "" && len(m.Files) == 1 {
		file = m.Files[0]
	}
	if !Given(file) {
		var names []string
		for _, f := range m.Files[:min(len(m.Files), 10)] {
			names = append(names, f.Name)
		}
		return m, fmt.Errorf("%s has no file %s, only %q; name one after a slash", s.origin(), wanted, names)
	}
	b.files.name(file, path.Join(s.origin(), file.Name))
	if input.isOneFile() {
		return Member{Files: []File{{Blob: file.Blob}}}, nil
	}
	return Member{Kind: KindFiles, Lone: true, Files: []File{{Name: path.Base(file.Name), Blob: file.Blob}}}, nil
}

// withoutModes keeps out of keys what no stage can see: a command's copies of its inputs are all executable.
func withoutModes(files []File, keepFolders bool) []File {
	seen := slices.Clone(files)[:0] // nil and empty make different keys
	for _, file := range files {
		if isFile(file) {
			seen = append(seen, File{Name: file.Name, Blob: file.Blob})
		} else if keepFolders {
			seen = append(seen, file)
		}
	}
	return seen
}

func (n *node) results(files []File) []File {
	return slices.DeleteFunc(slices.Clone(files), func(f File) bool { return !n.typ.IsResult(f.Name) })
}

func (s source) origin() string {
	if s.path != nil {
		return s.path.written
	}
	return s.node.id
}

// label names a member of a list: by its stage, or its file or folder, and its gathered settings.
func (s source) label() string {
	var label string
	switch {
	case s.path == nil:
		label = s.node.name
	case s.path.lone:
		label = s.path.names[0]
	default:
		absolute, _ := filepath.Abs(s.path.root)
		label = filepath.Base(absolute)
	}
	if len(s.sweep) > 0 {
		label += "," + describe(s.sweep)
	}
	return label
}

func (s source) describe(m Member) (files []InputFile) {
	if s.path == nil || m.Kind != KindFiles && m.Kind != "" {
		listing, _ := json.Marshal(m.Files)
		return []InputFile{{s.origin(), m.Label, sha256.Sum256(listing)}}
	}
	for _, file := range m.Files {
		from := s.path.written
		if !s.path.lone {
			from = filepath.Join(s.path.root, file.Name)
		}
		files = append(files, InputFile{from, path.Join(m.Label, file.Name), file.Digest})
	}
	return files
}
