package artifacts

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Disk is the Backend in a folder, local or on a network file system.
type Disk string

func (d Disk) String() string { return string(d) }

func (d Disk) path(name string) string { return filepath.Join(string(d), filepath.FromSlash(name)) }

func (d Disk) makeFolder(name string) (path string, err error) {
	return d.path(name), os.MkdirAll(d.path(name), 0o777)
}

// inFolder does what creates path, making the folder first if that was lacking.
func inFolder(path string, create func() error) error {
	err := create()
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
			err = create()
		}
	}
	return err
}

// write fills a new read-only file in the folder tmp, and moves it to the name that fill returns.
func (d Disk) write(tmp string, fill func(*os.File) (name string, err error)) error {
	var f *os.File
	tmp = filepath.Join(tmp, rand.Text())
	err := inFolder(tmp, func() (err error) {
		f, err = os.OpenFile(tmp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o444)
		return err
	})
	if err != nil {
		return err
	}
	name, err := fill(f)
	if err = errors.Join(err, f.Close()); err == nil {
		err = d.move(tmp, name)
	}
	if err != nil {
		_ = os.Remove(tmp) // else gc will
	}
	return err
}

func (d Disk) move(from, name string) error {
	return inFolder(d.path(name), func() error { return os.Rename(from, d.path(name)) })
}

// sync makes an object, and its name, outlast a power cut.
func (d Disk) sync(name string) error {
	flush := func(path string) error {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		return errors.Join(f.Sync(), f.Close())
	}
	err := flush(d.path(name))
	_ = flush(filepath.Dir(d.path(name))) // some network file systems cannot
	return unlessMissing(err)
}

// Put implements Backend.
func (d Disk) Put(ctx context.Context, name string, body io.ReaderAt, size int64) error {
	if _, err := os.Stat(string(d)); err != nil { // making it anew would hide that a share has gone
		return fmt.Errorf("the folder %s has gone", d)
	}
	err := d.write(d.path(tmpFolder), func(f *os.File) (string, error) {
		_, err := io.CopyN(f, Cancellable(ctx, io.NewSectionReader(body, 0, size)), size)
		return name, errors.Join(err, ctx.Err(), f.Sync())
	})
	if err != nil {
		return err
	}
	return d.sync(name)
}

// Get implements Backend.
func (d Disk) Get(_ context.Context, name string) (io.ReadCloser, error) {
	return os.Open(d.path(name))
}

// Stat implements Backend.
func (d Disk) Stat(_ context.Context, name string) (Object, error) {
	info, err := os.Stat(d.path(name))
	if err != nil {
		return Object{}, err
	}
	return Object{Name: name, Size: info.Size(), Modified: info.ModTime()}, nil
}

// Delete implements Backend.
func (d Disk) Delete(_ context.Context, name string) error {
	return unlessMissing(os.Remove(d.path(name)))
}

// List implements Backend.
func (d Disk) List(ctx context.Context, folder string) (objects []Object, err error) {
	err = fs.WalkDir(os.DirFS(string(d)), folder, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var object Object
			if object, err = d.Stat(ctx, name); err == nil {
				objects = append(objects, object)
			}
		}
		return errors.Join(unlessMissing(err), ctx.Err())
	})
	return objects, err
}

// IsFullDisk reports whether an error is for want of space, or of quota.
func IsFullDisk(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

func unlessMissing(err error) error {
	if isMissing(err) {
		return nil
	}
	return err
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// Cancellable returns a reader that fails once ctx is done.
func Cancellable(ctx context.Context, r io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		return r.Read(p)
	})
}

func isMissing(err error) bool { return errors.Is(err, fs.ErrNotExist) }
