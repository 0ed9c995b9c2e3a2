package artifacts

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"

	"golang.org/x/sync/errgroup"
)

// The folders of format 1.
const (
	blobFolder    = "v1/blobs"
	recordFolder  = "v1/records"
	leaseFolder   = "v1/leases"
	tmpFolder     = "v1/tmp"
	jobFolder     = "v1/jobs"
	partialFolder = "v1/partial"
	// Only a local cache has these.
	scratchFolder = "v1/scratch"
	stampFolder   = "v1/stamps"
	runFolder     = "v1/runs"
	claimFile     = "v1/claims"
	identityName  = "v1/identity"
)

const (
	// transfers is how many requests a store has in flight: enough to hide S3's latency.
	transfers = 16
	// maxRecord is far above a record of 100,000 files, and bounds what a bad one can cost.
	maxRecord = 256 << 20
)

func hashedName(folder string, hash Digest) string {
	text := hash.String()
	return folder + "/" + text[:2] + "/" + text
}

func blobName(d Digest) string { return hashedName(blobFolder, d) }
func recordName(k Key) string  { return hashedName(recordFolder, Digest(k)) }

// A Store is blobs and records in a Backend.
type Store struct{ Backend }

func (s Store) putBytes(ctx context.Context, name string, data []byte) error {
	return s.Put(ctx, name, bytes.NewReader(data), int64(len(data)))
}

func (s Store) getBytes(ctx context.Context, name string) ([]byte, error) {
	r, err := s.Get(ctx, name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(io.LimitReader(r, maxRecord))
}

func (s Store) putRecord(ctx context.Context, record *Record) error {
	data, err := seal(record)
	if err != nil {
		return err
	}
	return s.putBytes(ctx, recordName(record.Key), data)
}

// record returns nil for a record that is missing or damaged.
func (s Store) record(ctx context.Context, key Key) (*Record, error) {
	data, err := s.getBytes(ctx, recordName(key))
	if err != nil {
		return nil, unlessMissing(err)
	}
	record, _ := decodeRecord(key, data)
	return record, nil
}

// read is Blob.Read on the stored blob. It fails with ErrMismatch or fs.ErrNotExist if that is not there whole.
func (s Store) read(ctx context.Context, blob Blob, read func(io.Reader) error) error {
	r, err := s.Get(ctx, blobName(blob.Digest))
	if err != nil {
		return err
	}
	defer r.Close()
	return blob.Read(Cancellable(ctx, r), read)
}

func isLost(err error) bool { return errors.Is(err, ErrMismatch) || errors.Is(err, fs.ErrNotExist) }

// A listed object is a blob or a record, and the hash in its name.
type listed struct {
	Object
	hash Digest
}

// listHashed passes over files that Pollux did not name.
func (s Store) listHashed(ctx context.Context, folder string) (all []listed, err error) {
	objects, err := s.List(ctx, folder)
	for _, object := range objects {
		item := listed{Object: object}
		if item.hash.UnmarshalText([]byte(path.Base(object.Name))) == nil && object.Name == hashedName(folder, item.hash) {
			all = append(all, item)
		}
	}
	return all, err
}

// each visits the items, several at once, and stops at the first error.
func each[T any](ctx context.Context, items []T, visit func(i int, item T) error) error {
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(transfers)
	for i, item := range items {
		if failed.Err() == nil {
			group.Go(func() error { return visit(i, item) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
