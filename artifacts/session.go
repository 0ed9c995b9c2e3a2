package artifacts

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"
)

// A session is what a process holds in a local cache. It rests on the kernel's
// locks, which end with the process, however that ends.
type session struct {
	scratch string
	alive   *flock.Flock
	claims  *os.File
}

const cacheTag = "Signature: 8a477f597d28d172789f06886806bc55\n# Backup programs may pass over this Pollux cache.\n"

// TagFile marks a cache's folder, by the Cache Directory Tagging Specification.
const TagFile = "CACHEDIR.TAG"

func startSession(disk Disk, id string) (*session, error) {
	s := &session{scratch: disk.path(scratchFolder + "/" + id)}
	if err := os.MkdirAll(filepath.Dir(s.scratch), 0o777); err != nil {
		return nil, err
	}
	// The tag goes inside the format's folder: the one above may hold the user's files too.
	if tag := disk.path("v1/" + TagFile); !exists(tag) {
		if err := os.WriteFile(tag, []byte(cacheTag), 0o666); err != nil {
			return nil, err
		}
	}
	clearDeadSessions(disk)
	// The folder appears under its name only once it is locked.
	starting := s.scratch + ".new"
	if err := os.Mkdir(starting, 0o777); err != nil {
		return nil, err
	}
	s.alive = flock.New(filepath.Join(starting, "alive"), flock.SetPermissions(0o666))
	_ = s.alive.Lock() // where locks do not work, nobody can take this one either
	err := os.Rename(starting, s.scratch)
	if err == nil {
		s.claims, err = os.OpenFile(disk.path(claimFile), os.O_RDWR|os.O_CREATE, 0o666)
	}
	return s, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func clearDeadSessions(disk Disk) {
	entries, _ := os.ReadDir(disk.path(scratchFolder))
	for _, entry := range entries {
		folder := disk.path(scratchFolder + "/" + entry.Name())
		if info, err := entry.Info(); err != nil || filepath.Ext(folder) == ".new" && time.Since(info.ModTime()) < time.Minute {
			continue
		}
		alive := flock.New(filepath.Join(folder, "alive"))
		if dead, _ := alive.TryLock(); dead {
			_ = os.Remove(disk.path(leaseFolder + "/" + entry.Name()))
			RemoveScratch(folder)
			_ = alive.Unlock()
		}
	}
}

func (s *session) end() {
	RemoveScratch(s.scratch)
	_ = s.alive.Unlock()
	_ = s.claims.Close()
}

// RemoveScratch removes a scratch folder, even if a command has made parts of it read-only.
func RemoveScratch(folder string) {
	if os.RemoveAll(folder) != nil {
		_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = os.Chmod(path, 0o700)
			}
			return nil
		})
		_ = os.RemoveAll(folder)
	}
}

// claimLock is one byte of the claims file, at a place given by the key.
func claimLock(key Key, kind int16) *unix.Flock_t {
	return &unix.Flock_t{Type: kind, Start: int64(binary.BigEndian.Uint64(key[:]) >> 2), Len: 1}
}

// Claim tells other processes that this one is computing key, until release. It
// returns nil if another has claimed the key. Claims only save work, so where
// the file system has no locks, every claim succeeds.
func (c *Cache) Claim(key Key) (release func()) {
	err := unix.FcntlFlock(c.session.claims.Fd(), unix.F_SETLK, claimLock(key, unix.F_WRLCK))
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		return nil
	}
	return func() { _ = unix.FcntlFlock(c.session.claims.Fd(), unix.F_SETLK, claimLock(key, unix.F_UNLCK)) }
}

// AwaitClaim waits until no other process claims key.
func (c *Cache) AwaitClaim(ctx context.Context, key Key) error {
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		holder := claimLock(key, unix.F_WRLCK)
		if err := unix.FcntlFlock(c.session.claims.Fd(), unix.F_GETLK, holder); err != nil || holder.Type == unix.F_UNLCK {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// FreeSpace returns how many more bytes the cache's disk will take.
func (c *Cache) FreeSpace() (int64, error) {
	var stats unix.Statfs_t
	err := unix.Statfs(string(c.disk), &stats)
	return int64(stats.Bavail * uint64(stats.Bsize)), err
}

// Identity tells this cache from all others, even from one at the same path on another machine.
func (c *Cache) Identity() (string, error) {
	link := c.disk.path(identityName)
	if err := os.Symlink(rand.Text(), link); err != nil && !errors.Is(err, fs.ErrExist) { // a link appears whole, or not at all
		return "", err
	}
	id, err := os.Readlink(link)
	return c.Folder() + " " + id, err
}
