package download

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/stages/internal/fetch"
	"github.com/pollux/pollux/workflow"
)

// A target is an address, and the name of its file in the result.
type target struct{ address, name string }

// A session gets a stage's files. They stay in the job's folder until all are there
// and sound, so nothing bad is stored, and another attempt goes on where this one stopped.
type session struct {
	*workflow.Job
	mirror  *string
	digests []string
	got     []gotten
}

type gotten struct {
	artifacts.Source
	path string // empty if the cached file is current
}

func (g gotten) has(digest string) bool { return strings.EqualFold(digest, g.File.Digest.String()) }

// atOnce hides the round trips to a provider with hundreds of files, and is fewer connections than a browser opens.
const atOnce = 4

// getAll gets the targets, and stores them with any got before.
func (s *session) getAll(targets ...target) error {
	got, shares := make([]gotten, len(targets)), make([]float64, len(targets))
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(s.Context)
	group.SetLimit(atOnce)
	for i, t := range targets {
		group.Go(func() (err error) {
			got[i], err = s.get(ctx, t, func(done, total int64) {
				mu.Lock()
				defer mu.Unlock()
				if total > 0 {
					shares[i] = float64(done) / float64(total)
					s.Progress(stat.Mean(shares, nil))
				}
			})
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return s.fallBack(err)
	}
	s.got = append(s.got, got...)
	return s.store()
}

// fallBack serves the cached files if the error is that a server cannot be reached: all of them, never a mixture of old and new.
func (s *session) fallBack(err error) error {
	if _, unreachable := errors.AsType[fetch.UnreachableError](err); !unreachable || s.Previous == nil {
		return err
	}
	s.Note("could not ask whether the files are current (%v); using the copy that was current on %s", err, s.Previous[0].Checked.Format(time.DateOnly))
	s.got = nil
	for _, source := range s.Previous {
		s.got = append(s.got, gotten{Source: source})
	}
	return s.store()
}

// get downloads a target, unless the cached copy is current.
func (s *session) get(ctx context.Context, t target, progress func(done, total int64)) (gotten, error) {
	if s.mirror != nil {
		original, _ := url.Parse(t.address)
		t.address = strings.TrimSuffix(*s.mirror, "/") + original.EscapedPath()
	}
	folder, err := s.Folder()
	if err != nil {
		return gotten{}, err
	}
	var previous artifacts.Source
	if at := slices.IndexFunc(s.Previous, func(p artifacts.Source) bool { return p.Address == t.address }); at >= 0 {
		previous = s.Previous[at]
	}
	g := gotten{artifacts.Source{Address: t.address, Checked: time.Now().UTC(), File: workflow.File{Name: t.name}}, filepath.Join(folder, t.name+".part")}
	g.Version, err = transfer(ctx, s.client(t.address, progress), t.address, g.path, previous.Version)
	if errors.Is(err, fetch.ErrUnchanged) {
		g.Version, g.File, g.path, err = previous.Version, previous.File, "", nil
	} else if err == nil {
		err = s.check(ctx, &g)
	}
	if err != nil {
		return g, fmt.Errorf("%s: %w", t.address, err)
	}
	return g, nil
}

func (s *session) client(address string, progress func(done, total int64)) fetch.Client {
	client := fetch.Client{Stall: 30 * time.Second, Retries: 5, Backoff: 500 * time.Millisecond, Progress: progress}
	client.Retrying = func(err error, wait time.Duration) {
		s.Log.Warn("trying again", "address", address, "in", wait, "error", err)
	}
	if stall, err := time.ParseDuration(os.Getenv("POLLUX_STALL")); err == nil && stall > 0 {
		client.Stall = stall
	}
	if s.Previous != nil {
		client.Retries = 2 // there is a copy to fall back on
	}
	return client
}

// check looks into a new file, unless it has one of the digests. Without any, the file is hashed only as it is stored.
func (s *session) check(ctx context.Context, g *gotten) (err error) {
	if s.digests != nil {
		g.File.Blob, err = artifacts.Identify(ctx, g.path)
		if err != nil || slices.ContainsFunc(s.digests, g.has) {
			return err
		}
	}
	err = fetch.Check(ctx, g.path, g.File.Name)
	if err != nil && ctx.Err() == nil {
		_ = os.Remove(g.path) // else the next attempt would find it whole, and reject it again
	}
	return err
}

func (s *session) store() error {
	for _, want := range s.digests {
		if slices.ContainsFunc(s.got, func(g gotten) bool { return g.has(want) }) {
			continue
		}
		var found []string
		for _, g := range s.got {
			found = append(found, fmt.Sprintf("%s has %s", g.Address, g.File.Digest))
			_ = os.Remove(g.path) // so that the next attempt starts afresh
		}
		return fmt.Errorf("no file has the sha256 %s: %s", want, strings.Join(found[:min(len(found), 4)], "; "))
	}
	for _, g := range s.got {
		var err error
		if g.path == "" {
			err = s.Keep(g.File.Name, g.File)
		} else {
			g.File, err = s.Move(g.File.Name, g.path)
		}
		if err != nil {
			return err
		}
		s.Cite(g.Source)
	}
	return nil
}

// read parses a file that get has got.
func read[T any](s *session, g gotten, parse func(string, io.Reader) (T, error)) (result T, err error) {
	if g.path == "" {
		return workflow.Parse(s.Job, g.File, parse)
	}
	f, err := os.Open(g.path)
	if err != nil {
		return result, err
	}
	defer f.Close()
	return parse(g.Address, f)
}
