package artifacts

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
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

// hasSoundBlob reads the remote's copy only if that has changed since it was last known to be sound.
func (r *remote) hasSoundBlob(blob Blob) bool {
	theirs, has := r.statBlob(blob)
	if _, err := r.local.Stat(r.ctx, blobName(blob.Digest)); !has || err != nil {
		return has
	}
	if _, err := r.local.Stat(r.ctx, soundMark(blob, theirs)); err == nil {
		return true
	}
	err := r.request(func(ctx context.Context) error { return r.read(ctx, blob, CopyTo(io.Discard)) })
	if err == nil {
		r.markSound(blob, theirs)
	} else if errors.Is(err, ErrMismatch) {
		r.local.log.Warn("a file in the remote is damaged; replacing it", "digest", blob.Digest)
	}
	return err == nil
}

// soundMark names the local file which says that a remote's copy was sound in this state.
// The local blob's own time cannot say so, as gc goes by it, and computing the blob again renews it.
func soundMark(blob Blob, theirs Object) string {
	return hashedName(stampFolder, sha256.Sum256(fmt.Appendf(nil, "%s %d %s", blob.Digest, theirs.Modified.UnixNano(), theirs.Version)))
}

func (r *remote) markSound(blob Blob, theirs Object) {
	_ = r.local.putBytes(r.ctx, soundMark(blob, theirs), nil) // only saves a download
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
			if theirs, err := r.Stat(ctx, blobName(blob.Digest)); err == nil {
				r.markSound(blob, theirs)
			}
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
