package artifacts

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"time"
)

// onces runs a function once for each key. Other callers wait for it.
type onces[K comparable] struct{ sync.Map }

func (o *onces[K]) do(key K, work func() error) error {
	once, _ := o.LoadOrStore(key, sync.OnceValue(work))
	return once.(func() error)()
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

// hasSoundBlob reads the remote's copy only if that has changed since it was last known
// to equal the local one, which is what the local one's modification time says.
func (r *remote) hasSoundBlob(blob Blob) bool {
	theirs, has := r.statBlob(blob)
	ours, err := r.local.Stat(r.ctx, blobName(blob.Digest))
	if !has || err != nil || !theirs.Modified.After(ours.Modified) {
		return has
	}
	err = r.request(func(ctx context.Context) error { return r.read(ctx, blob, CopyTo(io.Discard)) })
	if err == nil {
		r.agreed(blob, theirs.Modified)
	} else if errors.Is(err, ErrMismatch) {
		r.local.log.Warn("a file in the remote is damaged; replacing it", "digest", blob.Digest)
	}
	return err == nil
}

func (r *remote) agreed(blob Blob, at time.Time) {
	_ = os.Chtimes(r.local.disk.path(blobName(blob.Digest)), at, at) // only saves a download
}

func (r *remote) uploadFrom(path string, blob Blob) error {
	err := r.blobs.do(blob.Digest, func() error {
		if r.hasSoundBlob(blob) {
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
			if err := r.Put(ctx, blobName(blob.Digest), f, blob.Size); err != nil {
				return err
			}
			r.agreed(blob, time.Now())
			return nil
		})
	})
	if err != nil {
		r.blobs.Delete(blob.Digest)
	}
	return err
}

// Uploaded reports whether this run has added a key's result to the attached remote. It is final after Close.
func (c *Cache) Uploaded(key Key) bool {
	_, uploaded := c.remote.uploaded.Load(key)
	return uploaded
}
