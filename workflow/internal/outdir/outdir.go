// Package outdir keeps a folder of results up to date, and never destroys a
// file there that it did not write, or that has been edited since.
package outdir

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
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

// Close saves the manifest, and lets the next writer in.
func (f *Folder) Close() error {
	now := time.Now()
	for name, e := range f.manifest {
		if !e.Stamp.Settled(now) {
			e.Stamp = artifacts.Stamp{}
			f.manifest[name] = e
		}
	}
	return errors.Join(f.save(), f.lock.Unlock())
}

func (f *Folder) path(name string) string { return filepath.Join(f.root, filepath.FromSlash(name)) }

// draft writes a file that is yet to be renamed to its place.
func (f *Folder) draft(mode artifacts.Mode, content func(io.Writer) error) (string, error) {
	name, permissions := f.path(Private+"/"+rand.Text()+".tmp"), fs.FileMode(0o666)
	if mode == artifacts.Executable {
		permissions = 0o777
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	if err != nil {
		return "", err
	}
	if err := errors.Join(content(file), file.Close()); err != nil {
		_ = os.Remove(name) // else the next Open will
		return "", err
	}
	return name, nil
}

// sideBySide calls do(0) to do(n-1) on all cores, which the hashing of large results needs.
func sideBySide(n int, do func(i int)) {
	var next atomic.Int64
	var all sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		all.Go(func() {
			for i := next.Add(1); i <= int64(n); i = next.Add(1) {
				do(int(i) - 1)
			}
		})
	}
	all.Wait()
}

// Stale returns those of the items that the folder does not hold already.
func (f *Folder) Stale(items []Item) (stale []Item) {
	held := make([]bool, len(items))
	sideBySide(len(items), func(i int) { held[i] = f.holds(items[i]) })
	for i, item := range items {
		switch {
		case !held[i]:
			stale = append(stale, item)
		case item.Mode == artifacts.EmptyFolder || slices.Contains(f.manifest[item.Name].Ours, item.Blob):
			f.remember(item)
		default:
			f.manifest[item.Name] = entry{} // someone else's copy, to be set aside when it is out of date
		}
	}
	return stale
}

// holds does not mind a file that is executable without our doing, as on some file systems all are.
func (f *Folder) holds(item Item) bool {
	if item.Mode != "" {
		info, err := os.Stat(f.path(item.Name))
		if item.Mode == artifacts.EmptyFolder {
			return err == nil && info.IsDir()
		}
		if err != nil || info.Mode()&0o100 == 0 {
			return false
		}
	} else if f.manifest[item.Name].Executable {
		return false
	}
	blob, _ := f.content(item.Name)
	return blob == item.Blob
}

// Put writes the items, and returns the errors of those that it could not.
func (f *Folder) Put(items []Item) (failed map[string]error) {
	if len(items) == 0 {
		return nil
	}
	// The intent is saved first, so that after a kill both old and new files are known as ours.
	for _, item := range items {
		before := f.manifest[item.Name]
		f.manifest[item.Name] = entry{Ours: append(before.Ours, item.Blob), Folder: before.Folder, Executable: before.Executable}
	}
	failed = map[string]error{}
	saveErr := f.save()
	var placing sync.Mutex
	sideBySide(len(items), func(i int) {
		item, draft, err := items[i], "", saveErr
		if err == nil && item.Mode != artifacts.EmptyFolder {
			draft, err = f.draft(item.Mode, item.Write)
		}
		placing.Lock()
		defer placing.Unlock()
		if err == nil {
			err = f.place(item, draft)
		}
		if err != nil {
			failed[item.Name] = err
			_ = os.Remove(draft) // if there is one
		} else {
			f.remember(item)
		}
	})
	return failed
}

// place makes way for an item only now that its content is ready.
func (f *Folder) place(item Item, draft string) error {
	if item.Mode == artifacts.EmptyFolder {
		return f.makeFolder(item.Name)
	}
	if err := f.makeFolder(path.Dir(item.Name)); err != nil {
		return err
	}
	if err := f.clear(item.Name); err != nil {
		return err
	}
	return os.Rename(draft, f.path(item.Name))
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
	if !exists || f.manifest[name].Folder && f.removeFolder(name) {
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
		if f.manifest[name].Folder {
			f.removeFolder(name) // what others have put into it stays
		} else if err := f.clear(name); err != nil {
			return err
		}
		delete(f.manifest, name)
		for folder := path.Dir(name); folder != "." && f.removeFolder(folder); {
			folder = path.Dir(folder)
		}
	}
	return nil
}

// removeFolder reports whether it was empty, and is gone.
func (f *Folder) removeFolder(name string) bool {
	delete(f.folders, name)
	return unix.Rmdir(f.path(name)) == nil
}
