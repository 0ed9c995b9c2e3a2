package artifacts_test

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/pollux/pollux/artifacts"
)

// A moody backend fails its first writes, and hides its objects from the first looks.
type moody struct {
	artifacts.Backend
	failures, hidden atomic.Int64
}

func (m *moody) Put(ctx context.Context, name string, body io.ReaderAt, size int64) error {
	if m.failures.Add(-1) >= 0 {
		return errors.New("connection reset")
	}
	return m.Backend.Put(ctx, name, body, size)
}

func (m *moody) Stat(ctx context.Context, name string) (artifacts.Object, error) {
	if m.hidden.Add(-1) >= 0 {
		return artifacts.Object{}, fs.ErrNotExist
	}
	return m.Backend.Stat(ctx, name)
}

func TestAnExchangeOutlastsFaultsAndDelays(t *testing.T) {
	shared := &moody{Backend: artifacts.Disk(t.TempDir())}
	publish := func(text string) (*artifacts.Exchange, *artifacts.Record) {
		cache, err := artifacts.Open(t.Context(), t.TempDir(), hclog.NewNullLogger())
		must(t, err)
		t.Cleanup(func() { cache.Close(t.Context()) })
		exchange := cache.Join(t.Context(), shared)
		blob, err := cache.Write(func(w io.Writer) error { _, err := io.WriteString(w, text); return err })
		must(t, err)
		record, err := exchange.Publish(&artifacts.Record{Key: artifacts.Key{1}, Files: []artifacts.File{{Name: "x", Blob: blob}}})
		must(t, err)
		return exchange, record
	}
	shared.failures.Store(2)
	_, first := publish("first")
	exchange, second := publish("other")
	if second.Files[0] != first.Files[0] {
		t.Fatal("a second result for a key did not give way to the first")
	}
	shared.hidden.Store(2)
	must(t, exchange.Await(t.Context(), first.Files, time.Minute))
	shared.hidden.Store(1 << 30)
	if _, lost := errors.AsType[*artifacts.LostError](exchange.Await(t.Context(), first.Files, 0)); !lost {
		t.Fatal("a file that never showed is not lost")
	}
}
