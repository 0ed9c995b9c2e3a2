package workflow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/pollux/pollux/artifacts"
)

// files reads by digest, from the cache or from the user's own files, which are
// never copied into the cache unless a stage passes them on.
type files struct {
	cache *artifacts.Cache
	// sketches is set while planning, and takes all that is written.
	sketches *sketchpad
	// partial gives a task its Folder.
	partial func(artifacts.Key) (string, error)
	*fileNames
}

// fileNames tell, by digest, where the user's files lie, and what any file is called in messages.
type fileNames struct {
	mu      sync.Mutex
	users   map[artifacts.Digest]string
	origins map[artifacts.Digest]string
}

func newFiles(cache *artifacts.Cache) *files {
	return &files{cache: cache, partial: cache.Partial, fileNames: &fileNames{users: map[artifacts.Digest]string{}, origins: map[artifacts.Digest]string{}}}
}

// remember notes where one of the user's files lies.
func (f *files) remember(content artifacts.Digest, path string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.users[content], f.origins[content] = path, path
}

// name gives a file a name for messages, unless it has one.
func (f *files) name(file File, origin string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.origins[file.Digest] == "" {
		f.origins[file.Digest] = origin
	}
}

func (f *files) origin(file File) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if origin := f.origins[file.Digest]; origin != "" {
		return origin
	}
	return file.Name
}

// source returns one of the user's files with that content, or "".
func (f *files) source(file File) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.users[file.Digest]
}

func (f *files) isUsers(file File) bool { return f.source(file) != "" }

func changedError(path string) error {
	return fmt.Errorf("%s changed during the run, so nothing was stored; run again", path)
}

func (f *files) read(ctx context.Context, file File, read func(io.Reader) error) error {
	if !Given(file) {
		return errors.New("an input lacks a file that its kind should have")
	}
	if r, ok := f.sketches.open(file.Blob); ok {
		return read(r)
	}
	source := f.source(file)
	if source == "" || f.cache.Has(ctx, file.Blob) { // a stage's result may equal a file that the user goes on to edit
		return f.cache.Read(ctx, File{Name: f.origin(file), Blob: file.Blob}, read)
	}
	r, err := os.Open(source)
	if err != nil {
		return err
	}
	defer r.Close()
	err = file.Read(artifacts.Cancellable(ctx, r), read)
	if errors.Is(err, artifacts.ErrMismatch) {
		return changedError(source)
	}
	return err
}

func (f *files) write(write func(io.Writer) error) (artifacts.Blob, error) {
	if f.sketches != nil {
		return f.sketches.write(write)
	}
	return f.cache.Write(write)
}

// fetch downloads, side by side, those of the files that only the remote has.
func (f *files) fetch(ctx context.Context, wanted []File) error {
	return f.cache.Fetch(ctx, slices.DeleteFunc(wanted, f.isUsers)...)
}
