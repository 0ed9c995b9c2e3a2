package artifacts

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// A Stamp changes whenever a file's content does, without reading it. Unlike the
// modification time, the change time cannot be set back.
type Stamp struct {
	Inode    uint64 `json:"inode"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
	Changed  int64  `json:"changed"`
}

// StampOf follows symbolic links.
func StampOf(path string) (Stamp, error) {
	var s unix.Stat_t
	if err := unix.Stat(path, &s); err != nil {
		return Stamp{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	return Stamp{s.Ino, s.Size, s.Mtim.Nano(), s.Ctim.Nano()}, nil
}

// Settled reports whether the stamp was old enough at the given time for any
// later edit to change it. A file system's clock may tick as slowly as two seconds;
// one that shows nanoseconds ticks within a few hundredths.
func (s Stamp) Settled(at time.Time) bool {
	tick := clockSlack
	if s.Changed%int64(10*time.Millisecond) != 0 {
		tick = 50 * time.Millisecond
	}
	return at.Sub(time.Unix(0, s.Changed)) > tick
}

// Identify reads a file to find its blob, and stores nothing.
func Identify(ctx context.Context, path string) (Blob, error) {
	f, err := os.Open(path)
	if err != nil {
		return Blob{}, err
	}
	defer f.Close()
	return Measure(io.Discard, func(w io.Writer) error { return CopyTo(w)(Cancellable(ctx, f)) })
}

// rememberFrom is the size from which reading a file costs more than remembering its digest.
const rememberFrom = 64 << 10

// Identify is the package's Identify, but reads a large file only if its stamp is new.
func (c *Cache) Identify(ctx context.Context, path string) (Blob, error) {
	now := time.Now()
	stamp, err := StampOf(path)
	if err != nil || stamp.Size < rememberFrom {
		return Identify(ctx, path)
	}
	name := hashedName(stampFolder, sha256.Sum256(fmt.Append(nil, path, stamp)))
	data, _ := c.getBytes(ctx, name)
	if blob, err := unseal[Blob](data); err == nil {
		return blob, nil
	}
	blob, err := Identify(ctx, path)
	if after, _ := StampOf(path); err == nil && after == stamp && stamp.Settled(now) {
		data, _ = seal(blob)
		_ = c.putBytes(ctx, name, data) // only saves time
	}
	return blob, err
}
