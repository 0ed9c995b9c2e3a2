package artifacts

import (
	"cmp"
	"context"
	"errors"
	"io"
)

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
			theirs, statErr := r.Stat(ctx, blobName(file.Digest))
			_, diskErr = r.local.write(false, func(w io.Writer) error {
				disk := &watchedWriter{Writer: w}
				err = r.read(ctx, file.Blob, CopyTo(disk))
				if disk.err != nil {
					err = nil
					return disk.err
				}
				return err
			})
			if cmp.Or(err, diskErr, statErr) == nil {
				r.markSound(file.Blob, theirs)
			}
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

// Borrowed reports whether a key's result came from the attached remote.
func (c *Cache) Borrowed(key Key) bool {
	_, borrowed := c.remote.borrowed.Load(key)
	return borrowed
}
