package artifacts

import (
	"context"
	"io"
	"time"
)

// A Backend keeps objects under names with forward slashes. It is safe for use by
// many goroutines and processes at once. A missing object is fs.ErrNotExist.
type Backend interface {
	// Put stores exactly size bytes of body, replacing any object of that name. A
	// reader sees the old object or the whole new one, even if Put fails or is killed.
	Put(ctx context.Context, name string, body io.ReaderAt, size int64) error
	Get(ctx context.Context, name string) (io.ReadCloser, error)
	Stat(ctx context.Context, name string) (Object, error)
	// Delete succeeds if the object is gone already.
	Delete(ctx context.Context, name string) error
	// List returns every object below a folder, in no order, or else an error: never a part of them.
	List(ctx context.Context, folder string) ([]Object, error)
	// String is the location, without credentials.
	String() string
}

// An Object is what a Backend knows of a name.
type Object struct {
	Name     string
	Size     int64
	Modified time.Time
	// Version, which only Stat gives, changes with the content. It is empty where nothing would.
	Version string
}
