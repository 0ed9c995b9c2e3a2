package fetch

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pollux/pollux/stages/internal/golden"
)

var (
	content = strings.Repeat("0123456789", 1000)
	client  = Client{Stall: 300 * time.Millisecond, Retries: 2, Backoff: time.Millisecond}
)

func serve(text, version string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if version != "" {
			w.Header().Set("ETag", version)
		}
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(text))
	}
}

// A cutter breaks the connection, or just falls silent, after so many bytes.
type cutter struct {
	http.ResponseWriter
	left  int
	stall <-chan struct{}
}

func (c *cutter) Write(p []byte) (int, error) {
	n, err := c.ResponseWriter.Write(p[:min(len(p), c.left)])
	if c.left -= n; n < len(p) {
		_ = http.NewResponseController(c.ResponseWriter).Flush()
		if c.stall != nil {
			<-c.stall
		}
		panic(http.ErrAbortHandler)
	}
	return n, err
}

func dropAfter(n int, h http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { h(&cutter{w, n, nil}, r) }
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(code)
	}
}

// inTurn answers each request with the next handler, and then always with the last.
func inTurn(t *testing.T, handlers ...http.HandlerFunc) (address string, requests *atomic.Int64) {
	requests = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.UserAgent(), "pollux") {
			t.Errorf("the User-Agent is %q", r.UserAgent())
		}
		handlers[min(int(requests.Add(1)), len(handlers))-1](w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func TestBadServers(t *testing.T) {
	good := serve(content, `"1"`)
	ranged := func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Range") != "bytes=2999-" {
			t.Errorf("asked for %q", r.Header.Get("Range"))
		}
		good(w, r)
	}
	ignoringRange := func(w http.ResponseWriter, r *http.Request) { r.Header.Del("Range"); good(w, r) }
	ignoringIfRange := func(w http.ResponseWriter, r *http.Request) { r.Header.Del("If-Range"); good(w, r) }
	stalling := func(w http.ResponseWriter, r *http.Request) { good(&cutter{w, 3000, r.Context().Done()}, r) }
	silent := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	older := dropAfter(3000, serve(strings.Repeat("x", 9000), `"0"`))
	for name, c := range map[string]struct {
		handlers []http.HandlerFunc
		requests int64
		err      string
	}{
		"drops":                    {[]http.HandlerFunc{dropAfter(3000, good), ranged}, 2, ""},
		"keeps dropping":           {[]http.HandlerFunc{dropAfter(1001, good)}, 10, ""},
		"stalls":                   {[]http.HandlerFunc{stalling, ranged}, 2, ""},
		"never answers at first":   {[]http.HandlerFunc{silent, good}, 2, ""},
		"ignores Range":            {[]http.HandlerFunc{dropAfter(3000, good), ignoringRange}, 2, ""},
		"has no versions":          {[]http.HandlerFunc{dropAfter(3000, serve(content, "")), serve(content, "")}, 2, ""},
		"changes midway":           {[]http.HandlerFunc{older, good}, 2, ""},
		"and ignores If-Range too": {[]http.HandlerFunc{older, ignoringIfRange}, 3, ""},
		"throttles":                {[]http.HandlerFunc{status(429), status(500), good}, 3, ""},
		"redirects":                {[]http.HandlerFunc{http.RedirectHandler("/there", http.StatusFound).ServeHTTP, good}, 2, ""},
		"stays broken":             {[]http.HandlerFunc{status(500)}, 3, "500 Internal Server Error"},
		"never gets further":       {[]http.HandlerFunc{dropAfter(3000, ignoringRange)}, 3, "broke off after 3000 bytes"},
		"forbids":                  {[]http.HandlerFunc{status(403)}, 1, "403 Forbidden; check the address"},
		"lacks it":                 {[]http.HandlerFunc{status(404)}, 1, "404 Not Found; check the address"},
	} {
		t.Run(name, func(t *testing.T) {
			address, requests := inTurn(t, c.handlers...)
			path := filepath.Join(t.TempDir(), "f")
			_, err := client.Get(t.Context(), address, path, "")
			got, _ := os.ReadFile(path)
			if requests.Load() != c.requests || c.err == "" && (err != nil || string(got) != content) || !strings.Contains(fmt.Sprint(err), c.err) {
				t.Fatalf("%d requests gave %d bytes, %v", requests.Load(), len(got), err)
			}
		})
	}
}

func TestALaterGetResumesOrRevalidates(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	address, _ := inTurn(t, dropAfter(9000, serve(content, `"1"`)), status(404), dropAfter(1001, serve(content, `"1"`)), serve(content, `"1"`), serve(content, `"1"`), serve("new", `"2"`))
	if _, err := client.Get(t.Context(), address, path, ""); err == nil {
		t.Fatal("no error")
	}
	for range 2 { // the rest, and then nothing
		version, err := client.Get(t.Context(), address, path, "")
		if got, _ := os.ReadFile(path); err != nil || string(got) != content || version != `"1"` {
			t.Fatal(len(got), version, err)
		}
	}
	golden.Must(t, os.Remove(path))
	if _, err := client.Get(t.Context(), address, path, `"1"`); !errors.Is(err, ErrUnchanged) {
		t.Fatal(err)
	}
	if version, err := client.Get(t.Context(), address, path, `"1"`); err != nil || version != `"2"` {
		t.Fatal(version, err)
	}
}
