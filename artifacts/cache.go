package artifacts

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/sys/unix"
)

// A Cache is one process's use of a local store, and perhaps of a remote one behind it.
type Cache struct {
	Store
	disk     Disk
	id       string
	log      hclog.Logger
	session  *session
	release  func(context.Context)
	remote   *remote
	unsynced sync.Map // of Digest

	mu sync.Mutex
	// writes counts how often this run's tasks have written each blob, less the drops. Different tasks can write the same bytes.
	writes map[Digest]int
}

// Open starts to use the cache in a folder, creating it if need be. Until Close, gc spares all that it uses.
func Open(ctx context.Context, folder string, log hclog.Logger) (*Cache, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	c := &Cache{Store: Store{Disk(folder)}, disk: Disk(folder), id: rand.Text(), log: log, writes: map[Digest]int{}}
	if c.session, err = startSession(c.disk, c.id); err == nil {
		if c.release, err = c.lease(ctx, c.id); err != nil {
			c.session.end()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the cache in %s: %w", folder, err)
	}
	return c, nil
}

// Folder is where the local store is.
func (c *Cache) Folder() string { return string(c.disk) }

// Close finishes the uploads, unless ctx is done, and removes the scratch folders.
func (c *Cache) Close(ctx context.Context) {
	if c.remote != nil {
		c.remote.close(ctx)
	}
	c.release(context.WithoutCancel(ctx))
	c.session.end()
}

// Lookup returns the record for a key if all its blobs are at hand, here or in the remote, and else nil.
func (c *Cache) Lookup(ctx context.Context, key Key) (*Record, error) {
	record, err := c.LookupLocal(ctx, key)
	if err != nil || c.remote == nil {
		return record, err
	}
	return c.remote.lookup(ctx, key, record), ctx.Err()
}

// LookupLocal is Lookup without a look into the remote.
func (c *Cache) LookupLocal(ctx context.Context, key Key) (*Record, error) {
	// Marking the record as used comes first: gc looks at that just before it deletes.
	now := time.Now()
	err := os.Chtimes(c.disk.path(recordName(key)), now, now)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	record := c.Peek(ctx, key)
	if record != nil && errors.Is(err, os.ErrPermission) { // it is another user's
		_ = c.putRecord(ctx, record)
	}
	return record, ctx.Err()
}

// Peek is LookupLocal that leaves no trace.
func (c *Cache) Peek(ctx context.Context, key Key) *Record {
	record, _ := c.record(ctx, key) // an unreadable record is as good as a damaged one
	if record == nil || len(c.lacking(ctx, record)) > 0 {
		return nil
	}
	return record
}

func (c *Cache) lacking(ctx context.Context, record *Record) []File {
	return slices.DeleteFunc(slices.Clone(record.AllFiles()), func(f File) bool { return c.Has(ctx, f.Blob) })
}

// Has reports whether the local store has a blob of the right size.
func (c *Cache) Has(ctx context.Context, blob Blob) bool {
	object, err := c.Stat(ctx, blobName(blob.Digest))
	return err == nil && object.Size == blob.Size
}

// Write stores what write writes as a blob.
func (c *Cache) Write(write func(io.Writer) error) (Blob, error) { return c.write(true, write) }

func (c *Cache) write(counted bool, write func(io.Writer) error) (blob Blob, err error) {
	err = c.disk.write(c.session.scratch, func(file *os.File) (string, error) {
		blob, err = Measure(file, func(w io.Writer) error {
			buffered := bufio.NewWriterSize(w, 64<<10)
			if err := write(buffered); err != nil {
				return err
			}
			return buffered.Flush()
		})
		c.unsynced.Store(blob.Digest, true)
		if counted {
			c.count(blob.Digest, 1)
		}
		return blobName(blob.Digest), err
	})
	return blob, err
}

func (c *Cache) count(digest Digest, change int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.writes[digest] += change
}

// Adopt stores a file from a scratch folder, by moving it unless it is a link of either kind, or on another disk.
func (c *Cache) Adopt(ctx context.Context, path string) (Blob, error) {
	f, err := os.Open(path)
	if err != nil {
		return Blob{}, err
	}
	defer f.Close()
	content := func(w io.Writer) error { return CopyTo(w)(Cancellable(ctx, f)) }
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG || stat.Nlink != 1 {
		return c.Write(content)
	}
	blob, err := Measure(io.Discard, content)
	if err == nil { // to gc, its age starts now
		err = errors.Join(f.Chmod(0o444), os.Chtimes(path, time.Now(), time.Now()), c.disk.move(path, blobName(blob.Digest)))
		c.unsynced.Store(blob.Digest, true)
	}
	if errors.Is(err, unix.EXDEV) {
		return c.Write(func(w io.Writer) error { return CopyTo(w)(Cancellable(ctx, io.NewSectionReader(f, 0, blob.Size))) })
	}
	return blob, err
}

// Read is Blob.Read on a stored file, which it first downloads if it must. It
// fails with a LostError if the file is not to be had.
func (c *Cache) Read(ctx context.Context, file File, read func(io.Reader) error) error {
	if err := c.Fetch(ctx, file); err != nil {
		return err
	}
	var readErr error
	err := c.read(ctx, file.Blob, func(r io.Reader) error { readErr = read(r); return nil })
	if isLost(err) {
		c.log.Warn("a cached file is missing or damaged", "file", file.Name, "digest", file.Digest)
		return errors.Join(&LostError{file}, c.Delete(ctx, blobName(file.Digest)))
	}
	if err != nil {
		return err
	}
	return readErr
}

// Fetch downloads those of the files that only the remote has, several at once.
func (c *Cache) Fetch(ctx context.Context, files ...File) error {
	if c.remote == nil {
		return nil
	}
	return each(ctx, c.lacking(ctx, &Record{Files: files}), func(_ int, file File) error { return c.remote.download(ctx, file) })
}

// Commit stores a record whose blobs are stored. If it is to be shared, it uploads in the background.
func (c *Cache) Commit(ctx context.Context, record *Record, share bool) error {
	// What is finished is kept even when the run is being stopped.
	if err := c.store(context.WithoutCancel(ctx), record); err != nil {
		return err
	}
	if c.remote != nil && share {
		c.remote.offer(record)
	}
	return nil
}

// worthSyncing is the computing time from which a result is synced to the disk. A quicker
// one is cheaper to compute again after a power cut, whose damage its digests would show.
const worthSyncing = 20 * time.Millisecond

func (c *Cache) store(ctx context.Context, record *Record) error {
	if record.Seconds < worthSyncing.Seconds() {
		data, err := seal(record)
		if err != nil {
			return err
		}
		return c.disk.write(c.session.scratch, func(f *os.File) (string, error) {
			_, err := f.Write(data)
			return recordName(record.Key), err
		})
	}
	err := each(ctx, record.AllFiles(), func(_ int, file File) error {
		if _, unsynced := c.unsynced.LoadAndDelete(file.Digest); unsynced {
			return c.disk.sync(blobName(file.Digest))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return c.putRecord(ctx, record)
}

// Drop deletes, here and in an Exchange, a record that has served its purpose, and its
// blobs but for those of keep, and those that were written for another too.
func (c *Cache) Drop(ctx context.Context, record, keep *Record) error {
	names := []string{recordName(record.Key)}
	err := c.Delete(ctx, names[0])
	c.mu.Lock()
	for _, file := range record.Files {
		c.writes[file.Digest] = max(0, c.writes[file.Digest]-1)
		if err == nil && c.writes[file.Digest] == 0 && !slices.ContainsFunc(keep.Files, func(f File) bool { return f.Blob == file.Blob }) {
			err, names = c.Delete(ctx, blobName(file.Digest)), append(names, blobName(file.Digest))
		}
	}
	c.mu.Unlock()
	if r := c.remote; r != nil && r.essential {
		for _, name := range names {
			err = errors.Join(err, r.request(func(ctx context.Context) error { return r.Delete(ctx, name) }))
		}
		for _, file := range record.Files {
			r.blobs.Delete(file.Digest)
		}
	}
	return err
}

// Scratch returns a new, empty folder on the cache's disk. It goes at Close, or soon after a kill.
func (c *Cache) Scratch() (string, error) { return os.MkdirTemp(c.session.scratch, "") }

// Partial returns a folder that keeps what unfinished attempts at a key left in it, for whoever holds the claim.
func (c *Cache) Partial(key Key) (string, error) {
	return c.disk.makeFolder(partialFolder + "/" + key.String())
}
