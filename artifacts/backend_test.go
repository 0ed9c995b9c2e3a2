package artifacts_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"golang.org/x/sync/errgroup"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/artifacts/s3"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fakeS3 serves a bucket in this process, through the given middleware.
func fakeS3(t *testing.T, wrap func(http.Handler) http.Handler) artifacts.Backend {
	memory := s3mem.New()
	must(t, memory.CreateBucket("bucket"))
	server := httptest.NewServer(wrap(gofakes3.New(memory).Server()))
	t.Cleanup(server.Close)
	bucket, err := s3.Open("s3://bucket/some/prefix", s3.Settings{Endpoint: server.URL, Region: "us-east-1", Credentials: credentials.NewStaticV4("id", "secret", ""), Stall: time.Second})
	must(t, err)
	return bucket
}

// onEveryBackend runs a test on an empty folder, an empty fake bucket, and an empty
// prefix of the real bucket that POLLUX_TEST_S3 names, if it is set.
func onEveryBackend(t *testing.T, test func(t *testing.T, b artifacts.Backend)) {
	t.Run("disk", func(t *testing.T) { test(t, artifacts.Disk(t.TempDir())) })
	t.Run("fake-s3", func(t *testing.T) { test(t, fakeS3(t, func(h http.Handler) http.Handler { return h })) })
	t.Run("real-s3", func(t *testing.T) {
		if os.Getenv("POLLUX_TEST_S3") == "" || os.Getenv("AWS_ENDPOINT_URL") == "" {
			t.Skip("POLLUX_TEST_S3 and AWS_ENDPOINT_URL are not set")
		}
		settings, err := s3.SettingsFromEnvironment()
		must(t, err)
		bucket, err := s3.Open(os.Getenv("POLLUX_TEST_S3")+"/"+rand.Text(), settings)
		must(t, err)
		test(t, bucket)
	})
}

func put(t *testing.T, b artifacts.Backend, name, content string) {
	t.Helper()
	must(t, b.Put(t.Context(), name, strings.NewReader(content), int64(len(content))))
}

func get(ctx context.Context, b artifacts.Backend, name string) (string, error) {
	r, err := b.Get(ctx, name)
	if err != nil {
		return "", err
	}
	defer r.Close()
	data, err := io.ReadAll(r)
	return string(data), err
}

func names(t *testing.T, b artifacts.Backend, folder string) (names []string) {
	t.Helper()
	objects, err := b.List(t.Context(), folder)
	must(t, err)
	for _, object := range objects {
		names = append(names, object.Name)
	}
	slices.Sort(names)
	return names
}

func TestBackendRoundTrip(t *testing.T) {
	large := make([]byte, 17<<20) // more than one part
	_, _ = rand.Read(large)
	onEveryBackend(t, func(t *testing.T, b artifacts.Backend) {
		for _, content := range []string{"first", "", string(large), "last"} {
			put(t, b, "a/b/c", content)
			got, err := get(t.Context(), b, "a/b/c")
			must(t, err)
			object, err := b.Stat(t.Context(), "a/b/c")
			if err != nil || got != content || object.Size != int64(len(content)) || time.Since(object.Modified).Abs() > time.Minute {
				t.Fatalf("put %d bytes, and got %d, %+v, %v", len(content), len(got), object, err)
			}
		}
		must(t, errors.Join(b.Delete(t.Context(), "a/b/c"), b.Delete(t.Context(), "a/b/c")))
		_, getErr := b.Get(t.Context(), "a/b/c")
		_, statErr := b.Stat(t.Context(), "a/b/c")
		if !errors.Is(getErr, fs.ErrNotExist) || !errors.Is(statErr, fs.ErrNotExist) {
			t.Fatal(getErr, statErr)
		}
	})
}

func TestBackendFailedPutLeavesTheOldObject(t *testing.T) {
	onEveryBackend(t, func(t *testing.T, b artifacts.Backend) {
		put(t, b, "a/x", "old")
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		if b.Put(t.Context(), "a/x", strings.NewReader("short"), 9) == nil || b.Put(cancelled, "a/x", strings.NewReader("new"), 3) == nil {
			t.Error("a short or cancelled Put succeeded")
		}
		if got, err := get(t.Context(), b, "a/x"); got != "old" || !slices.Equal(names(t, b, "a"), []string{"a/x"}) {
			t.Fatal(got, err, names(t, b, "a"))
		}
	})
}

func TestBackendListsAllOrFails(t *testing.T) {
	onEveryBackend(t, func(t *testing.T, b artifacts.Backend) {
		var want []string
		for i := range 1005 { // more than a page
			want = append(want, fmt.Sprintf("a/%d/%04d", i/200, i))
			put(t, b, want[i], "x")
		}
		put(t, b, "ab/other", "x")
		if got := names(t, b, "a"); !slices.Equal(got, want) || names(t, b, "none") != nil {
			t.Fatalf("listed %d of %d", len(got), len(want))
		}
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := b.List(cancelled, "a"); err == nil {
			t.Fatal("a cancelled listing passed for a whole one")
		}
	})
}

func TestBackendRacingWritersNeverMix(t *testing.T) {
	onEveryBackend(t, func(t *testing.T, b artifacts.Backend) {
		const size = 100_000
		var group errgroup.Group
		for writer := range byte(8) {
			group.Go(func() error {
				for range 5 {
					if err := b.Put(t.Context(), "a/x", bytes.NewReader(bytes.Repeat([]byte{writer}, size)), size); err != nil {
						return err
					}
					if got, err := get(t.Context(), b, "a/x"); err != nil || strings.Count(got, got[:1]) != size {
						return fmt.Errorf("read a mixture: %w", err)
					}
				}
				return nil
			})
		}
		must(t, group.Wait())
	})
}

func TestS3GivesUpOnAStalledBody(t *testing.T) {
	b := fakeS3(t, func(http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", "100")
			w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		})
	})
	if _, err := get(t.Context(), b, "x"); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatal(err)
	}
}
