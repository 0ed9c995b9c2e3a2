package artifacts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
)

// A remote is a shared store behind a Cache. Unless it is an Exchange, nothing depends
// on it: after its first failure it is left alone, and the run goes on with the local store.
type remote struct {
	Store
	local     *Cache
	readOnly  bool
	essential bool // as an Exchange
	release   func(context.Context)

	// ctx ends when the remote fails or the run is stopped.
	ctx      context.Context
	stop     context.CancelFunc
	failOnce sync.Once
	broken   atomic.Pointer[error] // why an essential one failed
	requests *semaphore.Weighted
	uploads  sync.WaitGroup

	downloading singleflight.Group
	blobs       onces[Digest] // uploaded, or found there
	records     onces[Key]
	damaged     sync.Map // of Digest
	borrowed    sync.Map // from Key to *Record: hits whose blobs may not all be local
	uploaded    sync.Map // of Key: results that it did not have before
}

// onces runs a function once for each key. Other callers wait for it.
type onces[K comparable] struct{ sync.Map }

func (o *onces[K]) do(key K, work func() error) error {
	once, _ := o.LoadOrStore(key, sync.OnceValue(work))
	return once.(func() error)()
}

// Attach puts a remote store behind the cache, after checking that it can be used.
func (c *Cache) Attach(ctx context.Context, backend Backend, readOnly bool) error {
	r := c.newRemote(ctx, backend, readOnly)
	if _, err := r.List(ctx, leaseFolder); err != nil {
		return fmt.Errorf("cannot read the remote %s: %w", backend, err)
	}
	if !readOnly {
		var err error
		if r.release, err = r.lease(ctx, c.id); err != nil {
			return fmt.Errorf("cannot write to the remote %s: %w", backend, err)
		}
	}
	c.remote = r
	return nil
}

// Borrowed reports whether a key's result came from the attached remote.
func (c *Cache) Borrowed(key Key) bool {
	_, borrowed := c.remote.borrowed.Load(key)
	return borrowed
}

// Uploaded reports whether this run has added a key's result to the attached remote. It is final after Close.
func (c *Cache) Uploaded(key Key) bool {
	_, uploaded := c.remote.uploaded.Load(key)
	return uploaded
}

func (c *Cache) newRemote(ctx context.Context, backend Backend, readOnly bool) *remote {
	r := &remote{Store: Store{backend}, local: c, readOnly: readOnly, release: func(context.Context) {}, requests: semaphore.NewWeighted(transfers)}
	r.ctx, r.stop = context.WithCancel(ctx)
	return r
}

// request runs one transfer when its turn comes. Any error but a lost object ends a remote that is not essential.
func (r *remote) request(transfer func(ctx context.Context) error) error {
	err := r.requests.Acquire(r.ctx, 1)
	if err != nil {
		return err
	}
	defer r.requests.Release(1)
	if r.essential {
		return r.insist(transfer)
	}
	if err = transfer(r.ctx); err != nil && !isLost(err) && r.ctx.Err() == nil {
		r.failOnce.Do(func() {
			r.local.log.Warn("the remote failed; going on without it, and the next run uploads what it lacks", "remote", r.String(), "error", err)
			r.stop()
		})
	}
	return err
}

func (r *remote) getRecord(key Key) (record *Record, err error) {
	err = r.request(func(ctx context.Context) (err error) {
		record, err = r.record(ctx, key)
		return err
	})
	return record, err
}

func (r *remote) hasBlob(blob Blob) (has bool) {
	if _, damaged := r.damaged.Load(blob.Digest); !damaged {
		_ = r.request(func(ctx context.Context) (err error) {
			has, err = r.has(ctx, blob)
			return err
		})
	}
	return has
}

func (r *remote) hasAll(files []File) bool {
	var lacks atomic.Bool
	err := each(r.ctx, files, func(_ int, file File) error {
		if !lacks.Load() && !r.hasBlob(file.Blob) {
			lacks.Store(true)
		}
		return nil
	})
	return err == nil && !lacks.Load()
}

// prevails reports whether the remote's record is to be used, and kept, in place of ours.
func prevails(theirs, ours *Record) bool {
	return theirs != nil && (ours == nil || !ours.Replaces.After(theirs.Replaces) && !slices.Equal(theirs.AllFiles(), ours.AllFiles()))
}

// lookup settles between the remote's record and a local hit, which may be nil.
func (r *remote) lookup(ctx context.Context, key Key, hit *Record) *Record {
	// A local record may list blobs that were passed on without being downloaded.
	if hit == nil {
		if record, _ := r.local.record(ctx, key); record != nil && r.hasAll(r.local.lacking(ctx, record)) {
			hit = record
		}
	}
	theirs, _ := r.getRecord(key)
	if !prevails(theirs, hit) || !r.hasAll(r.local.lacking(ctx, theirs)) {
		if hit != nil {
			r.offer(hit)
		}
		return hit
	}
	if hit != nil {
		_ = r.local.Delete(ctx, recordName(key)) // else it would come back without the remote
	}
	r.borrowed.Store(key, theirs)
	if !r.readOnly { // writing it again marks it as used
		r.uploads.Go(func() { _ = r.request(func(ctx context.Context) error { return r.putRecord(ctx, theirs) }) })
	}
	return theirs
}

func (r *remote) download(ctx context.Context, file File) error {
	_, err, _ := r.downloading.Do(file.Digest.String(), func() (any, error) {
		var diskErr error // the local disk's faults are not the remote's
		err := r.request(func(ctx context.Context) (err error) {
			_, diskErr = r.local.write(false, func(w io.Writer) error {
				disk := &watchedWriter{Writer: w}
				if err = r.read(ctx, file.Blob, CopyTo(disk)); disk.err != nil {
					err = nil
					return disk.err
				}
				return err
			})
			return err
		})
		if err == nil {
			return nil, diskErr
		} else if r.essential && !isLost(err) {
			return nil, err
		}
		r.damaged.Store(file.Digest, true)
		r.blobs.Delete(file.Digest)
		if errors.Is(err, ErrMismatch) {
			r.local.log.Warn("a file in the remote is damaged", "file", file.Name, "digest", file.Digest)
			if !r.readOnly {
				_ = r.request(func(ctx context.Context) error { return r.Delete(ctx, blobName(file.Digest)) })
			}
		}
		return nil, &LostError{file}
	})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

type watchedWriter struct {
	io.Writer
	err error
}

func (w *watchedWriter) Write(p []byte) (n int, err error) {
	n, w.err = w.Writer.Write(p)
	return n, w.err
}

// offer uploads a local record in the background, if the remote lacks any of it.
func (r *remote) offer(record *Record) {
	if r.readOnly {
		return
	}
	r.records.Delete(record.Key) // it may have been computed anew
	r.uploads.Go(func() { _ = r.upload(record) })
}

// upload writes parts before the whole, so a record in the remote says that its parts went there too.
func (r *remote) upload(record *Record) error {
	return r.records.do(record.Key, func() error {
		theirs, err := r.getRecord(record.Key)
		if err != nil {
			return err
		}
		if prevails(theirs, record) && r.hasAll(theirs.AllFiles()) {
			return nil
		}
		if theirs == nil {
			_ = each(r.ctx, record.Parts, func(_ int, key Key) error {
				if part := r.local.Peek(r.ctx, key); part != nil {
					_ = r.upload(part) // the whole is of use without it
				}
				return nil
			})
		}
		if err := each(r.ctx, record.AllFiles(), func(_ int, file File) error {
			return r.uploadFrom(r.local.disk.path(blobName(file.Digest)), file.Blob)
		}); err != nil {
			return err
		}
		err = r.request(func(ctx context.Context) error { return r.putRecord(ctx, record) })
		if err == nil && (theirs == nil || !slices.Equal(theirs.AllFiles(), record.AllFiles())) {
			r.uploaded.Store(record.Key, true)
		}
		return err
	})
}

func (r *remote) uploadFrom(path string, blob Blob) error {
	err := r.blobs.do(blob.Digest, func() error {
		if r.hasBlob(blob) {
			return nil
		}
		return r.request(func(ctx context.Context) error {
			f, err := os.Open(path)
			if err != nil {
				return err
			}
			defer f.Close()
			// Local damage must not spread.
			if err := blob.Read(Cancellable(ctx, f), CopyTo(io.Discard)); err != nil {
				return err
			}
			return r.Put(ctx, blobName(blob.Digest), f, blob.Size)
		})
	})
	if err != nil {
		r.blobs.Delete(blob.Digest)
	}
	return err
}

func (r *remote) close(ctx context.Context) {
	defer context.AfterFunc(ctx, r.stop)()
	slow := time.AfterFunc(2*time.Second, func() { r.local.log.Info("finishing the uploads", "remote", r.String()) })
	r.uploads.Wait()
	slow.Stop()
	r.stop()
	// A borrowed record that was downloaded whole now hits without the remote.
	for _, item := range r.borrowed.Range {
		if record := item.(*Record); ctx.Err() == nil && len(r.local.lacking(ctx, record)) == 0 && r.local.Peek(ctx, record.Key) == nil {
			_ = r.local.putRecord(ctx, record)
		}
	}
	briefly, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	r.release(briefly)
}
