package artifacts

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v4"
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

// retry repeats what fails with an error that passes, at growing intervals, until the patience is over.
func retry(ctx context.Context, patience time.Duration, passes func(error) bool, try func() error) error {
	intervals := backoff.NewExponentialBackOff(backoff.WithInitialInterval(50*time.Millisecond), backoff.WithMaxInterval(5*time.Second), backoff.WithMaxElapsedTime(max(patience, 1)))
	return backoff.Retry(func() error {
		err := try()
		if err != nil && !passes(err) {
			return backoff.Permanent(err)
		}
		return err
	}, backoff.WithContext(intervals, ctx))
}

// persist sits out a store's restart, or a network's short outage.
func persist(ctx context.Context, try func() error) error {
	return retry(ctx, 2*time.Minute, func(err error) bool {
		return !isLost(err) && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.ENOSPC) && !errors.Is(err, syscall.EDQUOT)
	}, try)
}

// insist is request for an Exchange. After one failure, thousands of other requests must not each wait as long.
func (r *remote) insist(transfer func(ctx context.Context) error) error {
	if cause := r.broken.Load(); cause != nil {
		return *cause
	}
	err := persist(r.ctx, func() error { return transfer(r.ctx) })
	if err != nil && !isLost(err) && r.ctx.Err() == nil {
		err = fmt.Errorf("the shared cache %s failed: %w", r, err)
		r.broken.Store(&err)
	}
	return err
}

func isMissing(err error) bool { return errors.Is(err, fs.ErrNotExist) }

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

// A Mailbox is a folder of messages in an Exchange. gc deletes those that nobody has taken in a month.
type Mailbox struct {
	store  Store
	folder string
}

// Mailbox returns the one with that name, which may have slashes.
func (x *Exchange) Mailbox(name string) Mailbox {
	return Mailbox{x.remote.Store, jobFolder + "/" + name}
}

// JobFolder returns a local folder for the files of jobs, which gc clears like a Mailbox.
func (c *Cache) JobFolder(name string) string { return c.disk.path(jobFolder + "/" + name) }

// Identity tells this cache from all others, even from one at the same path on another machine.
func (c *Cache) Identity() (string, error) {
	link := c.disk.path(identityName)
	if err := os.Symlink(rand.Text(), link); err != nil && !errors.Is(err, fs.ErrExist) { // a link appears whole, or not at all
		return "", err
	}
	id, err := os.Readlink(link)
	return c.Folder() + " " + id, err
}

var hexDigest = regexp.MustCompile(`\b[0-9a-f]{64}\b`)

// keepAwaited adds the blobs that waiting messages name. A job may read those long after its run has died.
func (s Store) keepAwaited(ctx context.Context, kept blobSet) error {
	messages, err := s.List(ctx, jobFolder)
	for _, message := range messages {
		if path.Ext(message.Name) == ".log" {
			continue
		}
		data, err := s.getBytes(ctx, message.Name)
		if unlessMissing(err) != nil {
			return err
		}
		for _, text := range hexDigest.FindAll(data, -1) {
			var digest Digest
			if digest.UnmarshalText(text) == nil {
				kept[digest] = true
			}
		}
	}
	return err
}

// Send stores a message as JSON.
func Send[T any](ctx context.Context, box Mailbox, name string, message T) error {
	data, err := seal(message)
	if err != nil {
		return err
	}
	return persist(ctx, func() error { return box.store.putBytes(ctx, box.folder+"/"+name, data) })
}

// Receive reads a message, waiting so long for it to show.
func Receive[T any](ctx context.Context, box Mailbox, name string, patience time.Duration) (message T, err error) {
	err = retry(ctx, patience, func(error) bool { return true }, func() error {
		data, err := box.store.getBytes(ctx, box.folder+"/"+name)
		if err == nil {
			message, err = unseal[T](data)
		}
		return err
	})
	return message, err
}

// Names lists the messages.
func (m Mailbox) Names(ctx context.Context) (names []string, err error) {
	objects, err := m.store.List(ctx, m.folder)
	for _, object := range objects {
		names = append(names, path.Base(object.Name))
	}
	return names, err
}

// Discard deletes messages, as far as it can.
func (m Mailbox) Discard(ctx context.Context, names ...string) {
	_ = each(ctx, names, func(_ int, name string) error { return m.store.Delete(ctx, m.folder+"/"+name) })
}
