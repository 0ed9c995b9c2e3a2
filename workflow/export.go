package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/workflow/internal/outdir"
)

// exportGrace is how long results may still be written after the run is stopped.
const exportGrace = 400 * time.Millisecond

// checkOut finds an unusable folder of results before the work, not after it.
func (r *runner) checkOut() error {
	var written map[string]bool
	for name, read := range r.inputsInOut() {
		if !read || !filepath.IsLocal(name) {
			continue
		}
		if written == nil {
			written = outdir.Written(r.Out)
		}
		if written[name] && slices.ContainsFunc(r.graph.nodes, func(n *node) bool { return n.export && strings.HasPrefix(name, n.id+"/") }) {
			return fmt.Errorf("this run reads %s, and would replace it with a result; copy it elsewhere, or choose another --out", filepath.Join(r.Out, name))
		}
	}
	if err := os.MkdirAll(filepath.Join(r.Out, outdir.Private), 0o777); err != nil {
		return fmt.Errorf("cannot write results to %s; choose another folder with --out: %w", r.Out, err)
	}
	return nil
}

// inOut opens the folder of results for update.
func (r *runner) inOut(ctx context.Context, update func(context.Context, *outdir.Folder) error) error {
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(exportGrace, cancel) })()
	folder, err := outdir.Open(lingering, r.Out, r.Log)
	if err != nil {
		return err
	}
	return errors.Join(update(lingering, folder), folder.Close())
}

// export makes the folder of results show this run. A stage whose files are lost gets that error.
func (r *runner) export(ctx context.Context, folder *outdir.Folder) error {
	var items []outdir.Item
	owners := map[string]*stage{}
	for _, s := range r.stages {
		for _, item := range r.items(ctx, s) {
			items, owners[item.Name] = append(items, item), s
		}
	}
	// Earlier results stay if this run reads them, or if it is a lone stage and they are another's.
	inputs, lone := r.inputsInOut(), r.graph.Request.Type
	if err := folder.Prune(func(name string) bool {
		return owners[name] != nil || name == RecordFile || inputs[name] || lone != "" && !strings.HasPrefix(name, lone+"/") && !slices.Contains(ownFiles, name)
	}); err != nil {
		return err
	}
	stale := folder.Stale(items)
	var wanted []File
	for _, item := range stale {
		if !strings.HasSuffix(item.Name, exportedFile) {
			wanted = append(wanted, item.File)
		}
	}
	_ = r.files.fetch(ctx, wanted) // what fails here fails again below, where its stage is known
	var firstErr error
	failed := folder.Put(stale)
	for name, err := range failed {
		if isLost(err) && owners[name].record != nil {
			owners[name].err = err
		} else if firstErr == nil && !isLost(err) {
			firstErr = fmt.Errorf("cannot write %s: %w", filepath.Join(r.Out, name), err)
		}
	}
	return errors.Join(firstErr, folder.Prune(func(name string) bool { return failed[name] == nil }))
}

func (r *runner) items(ctx context.Context, s *stage) (items []outdir.Item) {
	files := s.entry.Results
	if !s.export {
		files = nil
	}
	if log := s.entry.Log; log != nil && (s.export || s.record == nil) {
		files = append([]File{*log}, files...)
	}
	for _, file := range files {
		placed := File{Name: s.id + "/" + file.Name, Blob: file.Blob, Mode: file.Mode}
		items = append(items, outdir.Item{File: placed, Write: func(w io.Writer) error { return r.files.read(ctx, placed, artifacts.CopyTo(w)) }})
	}
	if s.export && s.record != nil && len(s.record.Files) > len(s.entry.Results) {
		listing, _ := json.Marshal(exportedArtifact{s.typ.Makes, s.record.Files, s.entry.Results})
		items = append(items, outdir.Bytes(s.id+"/"+exportedFile, listing))
	}
	return items
}

// inputsInOut returns the files that this run reads, by their names from the folder of results.
func (r *runner) inputsInOut() map[string]bool {
	out, _ := filepath.Abs(r.Out)
	inputs, seen := map[string]bool{}, map[*pathInput]bool{}
	for _, n := range r.graph.nodes {
		for _, p := range n.paths() {
			if seen[p] {
				continue
			}
			root, _ := filepath.Abs(p.root)
			for _, name := range append([]string{exportedFile}, p.names...) {
				relative, _ := filepath.Rel(out, filepath.Join(root, name))
				inputs[relative] = name != exportedFile || p.exported != nil
			}
			seen[p] = true
		}
	}
	return inputs
}

func (r *runner) save(ctx context.Context, folder *outdir.Folder, record *RunRecord) error {
	data, cached := record.JSON(), make(chan error)
	go func() { cached <- r.Cache.SaveRun(ctx, record.ID+workflowSuffix(record.Workflow), data) }()
	items := []outdir.Item{outdir.Bytes(RecordFile, data)}
	if r.Documents != nil {
		for name, content := range r.Documents(record) {
			items = append(items, outdir.Bytes(name, content))
		}
	}
	return errors.Join(append(slices.Collect(maps.Values(folder.Put(items))), <-cached)...)
}
