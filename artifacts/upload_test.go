package artifacts_test

import (
	"context"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pollux/pollux/artifacts"
)

type downloadCounter struct {
	artifacts.Backend
	blobs atomic.Int64
}

func (d *downloadCounter) Get(ctx context.Context, name string) (io.ReadCloser, error) {
	if strings.HasPrefix(name, "v1/blobs") {
		d.blobs.Add(1)
	}
	return d.Backend.Get(ctx, name)
}

func TestASoundLocalCopyHealsTheRemote(t *testing.T) {
	onEveryBackend(t, func(t *testing.T, backend artifacts.Backend) {
		local, remote := t.TempDir(), &downloadCounter{Backend: backend}
		hit := func(folder string) {
			t.Helper()
			session(t, folder, remote, func(c *artifacts.Cache) { want(t, load(t, c, "a"), "content") })
		}
		session(t, local, remote, func(c *artifacts.Cache) { store(t, c, "a", "content") })
		hit(local)
		want(t, remote.blobs.Load(), 0)

		other := t.TempDir()
		hit(other)
		hit(other)
		want(t, remote.blobs.Load(), 1)

		time.Sleep(20 * time.Millisecond) // a tick of the file system's clock
		damageAll(t, backend, "v1/blobs", "flipped")
		backdate(t, local, -time.Hour) // as after --force, the local copy is the newer
		hit(local)
		hit(t.TempDir())
	})
}
