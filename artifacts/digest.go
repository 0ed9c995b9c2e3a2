// Package artifacts stores results by content, on local disk and behind it in
// a shared folder or bucket. docs/cache.md describes the format.
//
// A blob is a file stored under the digest of its bytes. A record, stored under
// the key of a computation, lists the blobs that it made. Blobs are written before
// their record and deleted after it, and both are checked whenever they are read.
// So no crash, race or damage can do worse than cause a miss.
package artifacts

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"sync"
)

// A Digest is the SHA-256 of a file's bytes.
type Digest [sha256.Size]byte

// A Key is the SHA-256 of the description of a computation.
type Key [sha256.Size]byte

func (d Digest) String() string { return hex.EncodeToString(d[:]) }
func (k Key) String() string    { return Digest(k).String() }

// MarshalText returns the digest in hexadecimal.
func (d Digest) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// MarshalText returns the key in hexadecimal.
func (k Key) MarshalText() ([]byte, error) { return Digest(k).MarshalText() }

// UnmarshalText reverses MarshalText.
func (d *Digest) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(d)) {
		return fmt.Errorf("%q is not a SHA-256", text)
	}
	_, err := hex.Decode(d[:], text)
	return err
}

// UnmarshalText reverses MarshalText.
func (k *Key) UnmarshalText(text []byte) error { return (*Digest)(k).UnmarshalText(text) }

// A Blob identifies some bytes.
type Blob struct {
	Digest Digest `json:"digest"`
	Size   int64  `json:"size"`
}

// A File is a blob under a name: a relative path with forward slashes.
type File struct {
	Name string `json:"name"`
	Blob
	Mode Mode `json:"mode,omitempty"`
}

// A Mode says what a File is, if not a plain one.
type Mode string

// An EmptyFolder has the empty blob.
const (
	Executable  Mode = "executable"
	EmptyFolder Mode = "folder"
)

type counter int64

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

// Measure passes what write writes on to out, and identifies it.
func Measure(out io.Writer, write func(io.Writer) error) (Blob, error) {
	var size counter
	hash := sha256.New()
	err := write(io.MultiWriter(out, hash, &size))
	return Blob{Digest(hash.Sum(nil)), int64(size)}, err
}

// ErrMismatch reports bytes that are not the ones expected.
var ErrMismatch = errors.New("the content does not match its digest")

// Read lets read consume any part of r, then checks all of r against the blob. A
// mismatch overrides read's error, which it may have caused. What read saw must
// not be trusted before Read returns nil.
func (b Blob) Read(r io.Reader, read func(io.Reader) error) error {
	var readErr error
	got, err := Measure(io.Discard, func(w io.Writer) error {
		r = io.LimitReader(r, b.Size+1)
		readErr = read(io.TeeReader(r, w))
		return CopyTo(w)(r)
	})
	if err != nil {
		return err
	}
	if got != b {
		return ErrMismatch
	}
	return readErr
}

// CopyTo returns a function for Read that copies everything to w.
func CopyTo(w io.Writer) func(io.Reader) error {
	return func(r io.Reader) error {
		buffer := buffers.Get().(*[128 << 10]byte)
		defer buffers.Put(buffer)
		// Hiding their other methods keeps files from bringing a new buffer each.
		_, err := io.CopyBuffer(struct{ io.Writer }{w}, struct{ io.Reader }{r}, buffer[:])
		return err
	}
}

var buffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}

// A LostError reports a blob that was missing or damaged when it was needed. The
// damaged copy is gone, so looking its record up again gives a sound one or a miss.
type LostError struct{ File File }

func (e *LostError) Error() string {
	return fmt.Sprintf("the cached file %s (%.12s) is missing or damaged", e.File.Name, e.File.Digest)
}
