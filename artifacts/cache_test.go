package artifacts_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/pollux/pollux/artifacts"
)

// session opens a cache for the length of use.
func session(t *testing.T, folder string, remote artifacts.Backend, use func(c *artifacts.Cache)) {
	t.Helper()
	c, err := artifacts.Open(t.Context(), folder, hclog.NewNullLogger())
	must(t, err)
	defer c.Close(t.Context())
	if remote != nil {
		must(t, c.Attach(t.Context(), remote, false))
	}
	use(c)
}

func key(name string) artifacts.Key { return sha256.Sum256([]byte(name)) }

// store commits a record with a file for each of the contents.
func store(t *testing.T, c *artifacts.Cache, name string, contents ...string) {
	t.Helper()
	record := &artifacts.Record{Key: key(name), Maker: "test"}
	for i, content := range contents {
		blob, err := c.Write(func(w io.Writer) error { return artifacts.CopyTo(w)(strings.NewReader(content)) })
		must(t, err)
		record.Files = append(record.Files, artifacts.File{Name: fmt.Sprint("file", i), Blob: blob})
	}
	must(t, c.Commit(t.Context(), record, true))
}

// load returns a record's first file, or "miss", or "lost".
func load(t *testing.T, c *artifacts.Cache, name string) string {
	t.Helper()
	record, err := c.Lookup(t.Context(), key(name))
	must(t, err)
	if record == nil {
		return "miss"
	}
	var content strings.Builder
	err = c.Read(t.Context(), record.Files[0], artifacts.CopyTo(&content))
	if _, lost := errors.AsType[*artifacts.LostError](err); lost {
		return "lost"
	}
	must(t, err)
	return content.String()
}

func want[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

var damages = map[string]func(t *testing.T, b artifacts.Backend, name, content string){
	"truncated": func(t *testing.T, b artifacts.Backend, name, content string) {
		put(t, b, name, content[:len(content)-1])
	},
	"flipped": func(t *testing.T, b artifacts.Backend, name, content string) {
		flipped := []byte(content)
		flipped[len(flipped)-3] ^= 1
		put(t, b, name, string(flipped))
	},
	"deleted": func(t *testing.T, b artifacts.Backend, name, _ string) { must(t, b.Delete(t.Context(), name)) },
}

func damageAll(t *testing.T, b artifacts.Backend, folder, how string) {
	for _, name := range names(t, b, folder) {
		content, err := get(t.Context(), b, name)
		must(t, err)
		damages[how](t, b, name, content)
	}
}

// wantNoticed accepts damage found on reading, as long as the next look-up misses.
func wantNoticed(t *testing.T, c *artifacts.Cache, name string) {
	t.Helper()
	got := load(t, c, name)
	if got == "lost" {
		got = load(t, c, name)
	}
	want(t, got, "miss")
}

func TestDamageIsNeverServedAndHeals(t *testing.T) {
	for how := range damages {
		for _, folder := range []string{"v1/blobs", "v1/records"} {
			t.Run(how+"/"+folder, func(t *testing.T) {
				session(t, t.TempDir(), nil, func(c *artifacts.Cache) {
					store(t, c, "a", "content")
					damageAll(t, c.Backend, folder, how)
					verdict, err := c.Verify(t.Context(), false)
					want(t, err == nil && len(verdict.Damaged)+len(verdict.Incomplete) > 0, how != "deleted" || folder != "v1/records")
					wantNoticed(t, c, "a")
				})
				onEveryBackend(t, func(t *testing.T, remote artifacts.Backend) {
					session(t, t.TempDir(), remote, func(c *artifacts.Cache) { store(t, c, "a", "content") })
					damageAll(t, remote, folder, how)
					session(t, t.TempDir(), remote, func(c *artifacts.Cache) {
						wantNoticed(t, c, "a")
						store(t, c, "a", "content")
					})
					session(t, t.TempDir(), remote, func(c *artifacts.Cache) { want(t, load(t, c, "a"), "content") })
				})
			})
		}
	}
}

func TestRecordsThatLieAreMisses(t *testing.T) {
	session(t, t.TempDir(), nil, func(c *artifacts.Cache) {
		store(t, c, "a", "content")
		record := c.Peek(t.Context(), key("a"))
		for _, name := range []string{"../outside", "/etc/x", "a/../../b", "", "."} {
			record.Files[0].Name = name
			must(t, c.Commit(t.Context(), record, true))
			want(t, load(t, c, "a"), "miss")
		}
		store(t, c, "a", "content")
		sound, err := get(t.Context(), c.Backend, names(t, c.Backend, "v1/records")[0])
		must(t, err)
		put(t, c.Backend, "v1/records/"+key("b").String()[:2]+"/"+key("b").String(), sound)
		want(t, load(t, c, "b"), "miss")
	})
}

func TestAHitDownloadsOnlyWhatIsRead(t *testing.T) {
	onEveryBackend(t, func(t *testing.T, remote artifacts.Backend) {
		session(t, t.TempDir(), remote, func(c *artifacts.Cache) {
			store(t, c, "a", "wanted", "unwanted")
			store(t, c, "b", "wanted")
		})
		second := t.TempDir()
		session(t, second, remote, func(c *artifacts.Cache) { want(t, load(t, c, "a")+load(t, c, "b"), "wantedwanted") })
		want(t, len(names(t, artifacts.Disk(second), "v1/blobs")), 1)
		session(t, second, nil, func(c *artifacts.Cache) { want(t, load(t, c, "a")+load(t, c, "b"), "misswanted") })
	})
}

func TestTheFirstResultInTheRemoteWins(t *testing.T) {
	remote := artifacts.Disk(t.TempDir())
	for _, content := range []string{"first", "second"} {
		session(t, t.TempDir(), remote, func(c *artifacts.Cache) { store(t, c, "a", content) })
	}
	session(t, t.TempDir(), remote, func(c *artifacts.Cache) { want(t, load(t, c, "a"), "first") })
}

func TestAReplacedResultReachesEveryone(t *testing.T) {
	remote, forcing, other := artifacts.Disk(t.TempDir()), t.TempDir(), t.TempDir()
	session(t, other, remote, func(c *artifacts.Cache) { store(t, c, "a", "bad") })
	session(t, forcing, nil, func(c *artifacts.Cache) {
		store(t, c, "a", "good")
		record := c.Peek(t.Context(), key("a"))
		record.Replaces = time.Now()
		must(t, c.Commit(t.Context(), record, true))
	})
	session(t, forcing, remote, func(c *artifacts.Cache) { want(t, load(t, c, "a"), "good") })
	session(t, other, remote, func(c *artifacts.Cache) { want(t, load(t, c, "a"), "good") })
	session(t, other, nil, func(c *artifacts.Cache) { want(t, load(t, c, "a"), "good") })
}

func TestAVanishedFolderIsNotMadeAnew(t *testing.T) {
	remote := t.TempDir()
	session(t, t.TempDir(), artifacts.Disk(remote), func(c *artifacts.Cache) {
		must(t, os.RemoveAll(remote))
		store(t, c, "a", "content")
	})
	_, err := os.Stat(remote)
	want(t, errors.Is(err, os.ErrNotExist), true)
}

func TestLocalDamageIsNotUploaded(t *testing.T) {
	local, remote := t.TempDir(), artifacts.Disk(t.TempDir())
	session(t, local, nil, func(c *artifacts.Cache) { store(t, c, "a", "content") })
	damageAll(t, artifacts.Disk(local), "v1/blobs", "flipped")
	session(t, local, remote, func(c *artifacts.Cache) { _, _ = c.Lookup(t.Context(), key("a")) })
	want(t, len(names(t, remote, "v1")), 0)
}

func TestReadOnlyWritesNothing(t *testing.T) {
	var readOnly atomic.Bool
	remote := fakeS3(t, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if readOnly.Load() && r.Method != http.MethodGet && r.Method != http.MethodHead {
				t.Errorf("%s %s", r.Method, r.URL)
			}
			next.ServeHTTP(w, r)
		})
	})
	session(t, t.TempDir(), remote, func(c *artifacts.Cache) { store(t, c, "a", "content") })
	readOnly.Store(true)
	session(t, t.TempDir(), nil, func(c *artifacts.Cache) {
		must(t, c.Attach(t.Context(), remote, true))
		want(t, load(t, c, "a"), "content")
		store(t, c, "b", "new")
	})
}

func TestARemoteThatDiesCostsNothing(t *testing.T) {
	var dead atomic.Bool
	remote := fakeS3(t, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if dead.Load() {
				panic(http.ErrAbortHandler)
			}
			next.ServeHTTP(w, r)
		})
	})
	local := t.TempDir()
	session(t, local, remote, func(c *artifacts.Cache) {
		dead.Store(true)
		want(t, load(t, c, "whole"), "miss")
		store(t, c, "part", "piece")
		must(t, c.Commit(t.Context(), &artifacts.Record{Key: key("whole"), Files: c.Peek(t.Context(), key("part")).Files, Parts: []artifacts.Key{key("part")}}, true))
	})
	dead.Store(false)
	session(t, local, remote, func(c *artifacts.Cache) { want(t, load(t, c, "whole"), "piece") })
	session(t, t.TempDir(), remote, func(c *artifacts.Cache) { want(t, load(t, c, "whole")+load(t, c, "part"), "piecepiece") })
}

func TestIdentifyTrustsOnlyAnUnchangedStamp(t *testing.T) {
	path := filepath.Join(t.TempDir(), "input")
	session(t, t.TempDir(), nil, func(c *artifacts.Cache) {
		for _, letter := range []string{"a", "b"} { // the same size and the same time
			content := strings.Repeat(letter, 1<<17)
			must(t, errors.Join(os.WriteFile(path, []byte(content), 0o666), os.Chtimes(path, time.Unix(1e9, 0), time.Unix(1e9, 0))))
			for stamp, _ := artifacts.StampOf(path); !stamp.Settled(time.Now()); {
				time.Sleep(20 * time.Millisecond)
			}
			blob, err := c.Identify(t.Context(), path)
			must(t, err)
			want(t, blob.Digest, sha256.Sum256([]byte(content)))
			// Reading fails under a cancelled context, so this answer is from memory.
			cancelled, cancel := context.WithCancel(t.Context())
			cancel()
			again, err := c.Identify(cancelled, path)
			must(t, err)
			want(t, again, blob)
		}
	})
}

func backdate(t *testing.T, folder string, by time.Duration) {
	objects, err := artifacts.Disk(folder).List(t.Context(), "v1")
	must(t, err)
	for _, object := range objects {
		must(t, os.Chtimes(filepath.Join(folder, object.Name), time.Time{}, object.Modified.Add(-by)))
	}
}

func collect(t *testing.T, b artifacts.Backend, policy artifacts.Policy, now time.Time) artifacts.Collected {
	t.Helper()
	collected, err := artifacts.Store{Backend: b}.Collect(t.Context(), policy, now)
	must(t, err)
	return collected
}

func TestCollectKeepsTheRecentlyUsedWhole(t *testing.T) {
	for seed := range uint64(10) {
		rng, folder, contents := rand.New(rand.NewPCG(seed, 0)), t.TempDir(), map[int]string{}
		for i := range 12 { // record i is 12 − i days old, and shares a blob with others
			contents[i] = fmt.Sprint(i, strings.Repeat("x", 1000))
			session(t, folder, nil, func(c *artifacts.Cache) { store(t, c, fmt.Sprint(i), contents[i], fmt.Sprint("shared", rng.IntN(4))) })
			backdate(t, folder, 24*time.Hour)
		}
		disk, days, limit := artifacts.Disk(folder), rng.IntN(13), rng.Int64N(20_000)
		policy := artifacts.Policy{MaxAge: time.Duration(24*days+12) * time.Hour, MaxBytes: limit, DryRun: true}
		before, planned := names(t, disk, "v1"), collect(t, disk, policy, time.Now())
		want(t, slices.Equal(before, names(t, disk, "v1")), true)
		policy.DryRun = false
		want(t, collect(t, disk, policy, time.Now()), planned)
		session(t, folder, nil, func(c *artifacts.Cache) {
			usage, err := c.Usage(t.Context())
			must(t, err)
			kept := 12 - planned.Records
			want(t, len(usage) == 0 && kept == 0 || len(usage) == 1 && usage[0].Bytes == planned.Kept && planned.Kept <= limit, true)
			want(t, kept == min(days, 12) || kept < days && planned.Kept+1600 > limit, true)
			for i := range 12 {
				want(t, load(t, c, fmt.Sprint(i)) == contents[i], i >= planned.Records)
			}
		})
	}
}

func TestCollectSparesWhatALiveRunUses(t *testing.T) {
	folder := t.TempDir()
	session(t, folder, nil, func(c *artifacts.Cache) {
		store(t, c, "used", "old but in use")
		store(t, c, "unused", "old")
	})
	backdate(t, folder, time.Hour)
	session(t, folder, nil, func(c *artifacts.Cache) {
		want(t, load(t, c, "used"), "old but in use")
		blob, err := c.Write(func(w io.Writer) error { return artifacts.CopyTo(w)(strings.NewReader("not yet in a record")) })
		must(t, err)
		want(t, collect(t, c.Backend, artifacts.Policy{}, time.Now().Add(20*time.Minute)).Records, 1)
		must(t, c.Read(t.Context(), artifacts.File{Blob: blob}, artifacts.CopyTo(io.Discard)))
		want(t, load(t, c, "used")+", "+load(t, c, "unused"), "old but in use, miss")
		// A lease that is not renewed ends.
		collect(t, c.Backend, artifacts.Policy{}, time.Now().Add(time.Hour))
		want(t, load(t, c, "used"), "miss")
	})
}

func TestCollectOnEveryBackend(t *testing.T) {
	onEveryBackend(t, func(t *testing.T, remote artifacts.Backend) {
		put(t, remote, "v1/blobs/notes.txt", "not ours")
		later := time.Now().Add(time.Minute)
		session(t, t.TempDir(), remote, func(c *artifacts.Cache) { store(t, c, "a", "content") })
		want(t, collect(t, remote, artifacts.Policy{Grace: time.Hour}, later).Records, 0)
		session(t, t.TempDir(), remote, func(*artifacts.Cache) { want(t, collect(t, remote, artifacts.Policy{}, later).Records, 0) })
		if _, err := (artifacts.Store{Backend: unlistable{remote}}).Collect(t.Context(), artifacts.Policy{MaxAge: math.MaxInt64, MaxBytes: math.MaxInt64}, later); err == nil {
			t.Fatal("gc went on without the records")
		}
		want(t, len(names(t, remote, "v1")), 3)
		want(t, collect(t, remote, artifacts.Policy{}, later).Records, 1)
		want(t, fmt.Sprint(names(t, remote, "v1")), "[v1/blobs/notes.txt]")
	})
}

type unlistable struct{ artifacts.Backend }

func (u unlistable) List(ctx context.Context, folder string) ([]artifacts.Object, error) {
	if folder == "v1/records" {
		return nil, errors.New("the listing broke")
	}
	return u.Backend.List(ctx, folder)
}
