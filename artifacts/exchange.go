package artifacts

import (
	"context"
	"errors"
	"path/filepath"
	"time"
)

// An Exchange is the store in which processes on several machines meet. Unlike a
// plain remote, it is depended on: a failed request is tried again, and then is an error.
type Exchange struct{ remote *remote }

// Exchange returns the remote, if it can be written, and otherwise the cache's own folder. Call it before any other use of the cache.
func (c *Cache) Exchange(ctx context.Context) *Exchange {
	r := c.remote
	if r == nil || r.readOnly {
		r = c.newRemote(ctx, c.disk, false)
	}
	r.essential = true
	return &Exchange{r}
}

// Join puts another process's Exchange behind the cache. That process's lease covers both.
func (c *Cache) Join(ctx context.Context, backend Backend) *Exchange {
	c.remote = c.newRemote(ctx, backend, false)
	return c.Exchange(ctx)
}

// Address is the bucket, or the folder's absolute path.
func (x *Exchange) Address() string {
	address := x.remote.String()
	if _, isFolder := x.remote.Backend.(Disk); isFolder {
		address, _ = filepath.Abs(address)
	}
	return address
}

// IsCache reports whether it is the cache's own folder.
func (x *Exchange) IsCache() bool { return x.remote != x.remote.local.remote }

// Partial is Cache.Partial in the exchange, if that is a folder. No claim holds between machines, so each run has its own.
func (x *Exchange) Partial(run string, key Key) (string, error) {
	if disk, isFolder := x.remote.Backend.(Disk); isFolder {
		return disk.makeFolder(partialFolder + "/" + key.String() + "." + run)
	}
	return x.remote.local.Partial(key)
}

// Supply stores the files that the exchange lacks: from the path that source gives, or if that is "" from the cache.
func (x *Exchange) Supply(ctx context.Context, files []File, source func(File) string) error {
	cache := x.remote.local
	return each(ctx, files, func(_ int, file File) error {
		from := source(file)
		if from == "" || cache.Has(ctx, file.Blob) {
			from = cache.disk.path(blobName(file.Digest))
			if x.IsCache() { // a read-only remote may have it
				if err := cache.Fetch(ctx, file); err != nil {
					return err
				}
			}
		}
		err := x.remote.uploadFrom(from, file.Blob)
		if isLost(err) {
			return errors.Join(&LostError{file}, cache.Delete(ctx, blobName(file.Digest)))
		}
		return err
	})
}

// Await waits for files that another machine has stored, as a network file system shows them late. One that stays away is a LostError.
func (x *Exchange) Await(ctx context.Context, files []File, patience time.Duration) error {
	return each(ctx, files, func(_ int, file File) error {
		x.remote.damaged.Delete(file.Digest)
		err := retry(ctx, patience, isMissing, func() error {
			return x.remote.request(func(ctx context.Context) error {
				_, err := x.remote.Stat(ctx, blobName(file.Digest))
				return err
			})
		})
		if isMissing(err) {
			return &LostError{file}
		}
		return err
	})
}

// Accept is Await for another process's result, which Drop then counts like one written here.
func (x *Exchange) Accept(ctx context.Context, record *Record, patience time.Duration) error {
	count := func(change int) {
		for _, file := range record.Files {
			x.remote.local.count(file.Digest, change)
		}
	}
	count(1)
	err := x.Await(ctx, record.AllFiles(), patience)
	if err != nil {
		count(-1)
	} else {
		x.remote.uploaded.Store(record.Key, true)
	}
	return err
}

// Lose takes note that another process found a file missing or damaged.
func (x *Exchange) Lose(file File) { x.remote.blobs.Delete(file.Digest) }

// Publish uploads a record with its blobs, and returns it, or else the one that was there first.
func (x *Exchange) Publish(record *Record) (*Record, error) {
	if err := x.remote.upload(record); err != nil {
		return nil, err
	}
	theirs, err := x.remote.getRecord(record.Key)
	if prevails(theirs, record) && x.remote.hasAll(theirs.AllFiles()) {
		return theirs, nil
	}
	return record, err
}
