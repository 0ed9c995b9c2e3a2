package artifacts

import (
	"context"
	"fmt"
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
	err = transfer(r.ctx)
	if err != nil && !isLost(err) && r.ctx.Err() == nil {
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

// statBlob reports whether the remote has a blob of the right size that is not known to be damaged.
func (r *remote) statBlob(blob Blob) (object Object, has bool) {
	if _, damaged := r.damaged.Load(blob.Digest); damaged {
		return object, false
	}
	err := r.request(func(ctx context.Context) (err error) {
		object, err = r.Stat(ctx, blobName(blob.Digest))
		return err
	})
	return object, err == nil && object.Size == blob.Size
}

func (r *remote) hasAll(files []File) bool {
	var lacks atomic.Bool
	err := each(r.ctx, files, func(_ int, file File) error {
		if lacks.Load() {
			return nil
		}
		if _, has := r.statBlob(file.Blob); !has {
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
