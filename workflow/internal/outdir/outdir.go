// Package outdir keeps a folder of results up to date, and never destroys a
// file there that it did not write, or that has been edited since.
package outdir

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/hashicorp/go-hclog"
	"golang.org/x/sys/unix"

	"github.com/pollux/pollux/artifacts"
)

// Private is the subfolder that holds the manifest, and marks a folder as one of results.
const Private = ".pollux"

// An Item is a file to have in the folder.
type Item struct {
	artifacts.File
	Write func(io.Writer) error
}

// Bytes is an Item with the given content.
func Bytes(name string, data []byte) Item {
	write := func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
	blob, _ := artifacts.Measure(io.Discard, write)
	return Item{artifacts.File{Name: name, Blob: blob}, write}
}

// An entry is what is known of a file in the folder.
type entry struct {
	// Ours are the contents that Pollux has put there, or is about to.
	Ours []artifacts.Blob `json:"ours,omitempty"`
	// Stamp, if not zero, is the file's while it holds the last of them.
	Stamp artifacts.Stamp `json:"stamp,omitzero"`
}

// A Folder is open for one writer at a time.
type Folder struct {
	root     string
	log      hclog.Logger
	lock     *flock.Flock
	manifest map[string]entry
	folders  map[string]bool // known to exist
}

// Open creates the folder if need be, and waits for any other writer.
func Open(ctx context.Context, root string, log hclog.Logger) (*Folder, error) {
	f := &Folder{root: root, log: log, folders: map[string]bool{".": true}}
	if err := os.MkdirAll(f.path(Private), 0o777); err != nil {
		return nil, err
	}
	f.lock = flock.New(f.path(Private+"/lock"), flock.SetPermissions(0o666))
	if _, err := f.lock.TryLockContext(ctx, 20*time.Millisecond); ctx.Err() != nil {
		return nil, err // any other failure is a file system without locks
	}
	f.manifest = readManifest(root)
	leftovers, _ := fs.Glob(os.DirFS(root), Private+"/*.tmp")
	for _, name := range leftovers {
		_ = os.Remove(f.path(name))
	}
	return f, nil
}

// readManifest returns nothing if there is no sound one. Then nothing counts as ours, which is safe.
func readManifest(root string) (manifest map[string]entry) {
	if data, err := os.ReadFile(filepath.Join(root, Private, "manifest.json")); err != nil || json.Unmarshal(data, &manifest) != nil || manifest == nil {
		return map[string]entry{}
	}
	maps.DeleteFunc(manifest, func(name string, _ entry) bool { return artifacts.CheckName(name) != nil })
	return manifest
}

// Written returns the names of the results in a folder.
func Written(root string) map[string]bool {
	names := map[string]bool{}
	for name := range readManifest(root) {
		names[name] = true
	}
	return names
}

// Close saves the manifest, and lets the next writer in.
func (f *Folder) Close() error {
	now := time.Now()
	for name, e := range f.manifest {
		if !e.Stamp.Settled(now) {
			f.manifest[name] = entry{Ours: e.Ours}
		}
	}
	return errors.Join(f.save(), f.lock.Unlock())
}

func (f *Folder) path(name string) string { return filepath.Join(f.root, filepath.FromSlash(name)) }

func (f *Folder) save() error {
	return f.write(Private+"/manifest.json", func(w io.Writer) error { return json.NewEncoder(w).Encode(f.manifest) }, func() error { return nil })
}

// write replaces a file in one step. It calls makeWay once the new content is ready.
func (f *Folder) write(name string, content func(io.Writer) error, makeWay func() error) error {
	tmp, err := os.Create(f.path(Private + "/" + rand.Text() + ".tmp"))
	if err != nil {
		return err
	}
	if err = errors.Join(content(tmp), tmp.Close()); err == nil {
		err = makeWay()
	}
	if err == nil {
		err = os.Rename(tmp.Name(), f.path(name))
	}
	if err != nil {
		_ = os.Remove(tmp.Name())
	}
	return err
}

// content returns what the named file holds. Anything but a plain file gives the zero Blob.
func (f *Folder) content(name string) (blob artifacts.Blob, exists bool) {
	info, err := os.Lstat(f.path(name))
	if err != nil || !info.Mode().IsRegular() {
		return blob, err == nil
	}
	if stamp, err := artifacts.StampOf(f.path(name)); err == nil && stamp == f.manifest[name].Stamp && len(f.manifest[name].Ours) > 0 {
		return f.manifest[name].Ours[len(f.manifest[name].Ours)-1], true
	}
	blob, _ = artifacts.Identify(context.Background(), f.path(name))
	return blob, true
}

// Stale returns those of the items that the folder does not hold already.
func (f *Folder) Stale(items []Item) (stale []Item) {
	for _, item := range items {
		if blob, _ := f.content(item.Name); blob != item.Blob {
			stale = append(stale, item)
		} else if slices.Contains(f.manifest[item.Name].Ours, blob) {
			f.remember(item)
		} else {
			f.manifest[item.Name] = entry{} // someone else's copy, to be set aside when it is out of date
		}
	}
	return stale
}

func (f *Folder) remember(item Item) {
	stamp, _ := artifacts.StampOf(f.path(item.Name))
	f.manifest[item.Name] = entry{[]artifacts.Blob{item.Blob}, stamp}
}

// Put writes the items, and returns the errors of those that it could not.
func (f *Folder) Put(items []Item) (failed map[string]error) {
	if len(items) == 0 {
		return nil
	}
	// The intent is saved first, so that after a kill both old and new files are known as ours.
	for _, item := range items {
		f.manifest[item.Name] = entry{Ours: append(f.manifest[item.Name].Ours, item.Blob)}
	}
	failed = map[string]error{}
	saveErr := f.save()
	for _, item := range items {
		err := saveErr
		if err == nil {
			err = f.write(item.Name, item.Write, func() error {
				if err := f.makeFolder(path.Dir(item.Name)); err != nil {
					return err
				}
				return f.clear(item.Name)
			})
		}
		if err != nil {
			failed[item.Name] = err
		} else {
			f.remember(item)
		}
	}
	return failed
}

func (f *Folder) makeFolder(name string) error {
	if f.folders[name] {
		return nil
	}
	if err := f.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	if info, err := os.Stat(f.path(name)); err != nil || !info.IsDir() {
		if err := f.clear(name); err != nil {
			return err
		}
		if err := os.Mkdir(f.path(name), 0o777); err != nil {
			return err
		}
	}
	f.folders[name] = true
	return nil
}

// clear frees a name: it removes our own file, and renames anything else.
func (f *Folder) clear(name string) error {
	blob, exists := f.content(name)
	if !exists {
		return nil
	}
	if slices.Contains(f.manifest[name].Ours, blob) {
		return os.Remove(f.path(name))
	}
	extension := path.Ext(name)
	for n := 1; ; n++ {
		aside := f.path(fmt.Sprintf("%s.kept-%d%s", strings.TrimSuffix(name, extension), n, extension))
		if _, err := os.Lstat(aside); err != nil {
			f.log.Warn("renamed a file that was edited, or that Pollux did not write", "file", f.path(name), "now", aside)
			return os.Rename(f.path(name), aside)
		}
	}
}

// Prune takes away earlier results, but for those to keep, and the folders that this empties.
func (f *Folder) Prune(keep func(name string) bool) error {
	for _, name := range slices.Sorted(maps.Keys(f.manifest)) {
		if keep(name) {
			continue
		}
		if err := f.clear(name); err != nil {
			return err
		}
		delete(f.manifest, name)
		for folder := path.Dir(name); folder != "." && unix.Rmdir(f.path(folder)) == nil; folder = path.Dir(folder) {
			delete(f.folders, folder)
		}
	}
	return nil
}
