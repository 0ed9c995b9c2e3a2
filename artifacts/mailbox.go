package artifacts

import (
	"context"
	"path"
	"regexp"
	"time"
)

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
