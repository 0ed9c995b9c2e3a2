package download

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/artifacts/s3"
	"github.com/pollux/pollux/stages/internal/fetch"
	"github.com/pollux/pollux/workflow"
)

// A target is an address, and the name of its file in the result.
type target struct{ address, name string }

// A session gets a stage's files. They stay in the job's folder until all are there
// and sound, so nothing bad is stored, and another attempt goes on where this one stopped.
type session struct {
	*workflow.Job
	client  fetch.Client
	mirror  *string
	digests []string
	got     []gotten
}

type gotten struct {
	artifacts.Source
	path string // empty if the cached file is current
}

func newSession(job *workflow.Job, mirror *string, digests []string) *session {
	client := fetch.Client{Stall: 30 * time.Second, Retries: 5, Backoff: 500 * time.Millisecond}
	if stall, err := time.ParseDuration(os.Getenv("POLLUX_STALL")); err == nil && stall > 0 {
		client.Stall = stall
	}
	return &session{Job: job, client: client, mirror: mirror, digests: digests}
}

// getAll gets the targets, and stores them with any got before.
func (s *session) getAll(targets ...target) error {
	for i, t := range targets {
		s.client.Progress = func(done, total int64) {
			if total > 0 {
				s.Progress((float64(i) + float64(done)/float64(total)) / float64(len(targets)))
			}
		}
		if _, err := s.get(t); errors.Is(err, errOffline) {
			return s.keepPrevious()
		} else if err != nil {
			return err
		}
	}
	return s.store()
}

var errOffline = errors.New("offline")

// get downloads a target, unless the cached copy is current.
func (s *session) get(t target) (gotten, error) {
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
	g.Version, err = s.transfer(t.address, g.path, previous.Version)
	if unreachable, ok := errors.AsType[fetch.UnreachableError](err); ok && s.Previous != nil {
		s.Note("could not ask whether %s is current (%v); using the copy that was current on %s", t.address, unreachable, s.Previous[0].Checked.Format(time.DateOnly))
		return g, errOffline
	}
	if errors.Is(err, fetch.ErrUnchanged) {
		g.Version, g.File, g.path, err = previous.Version, previous.File, "", nil
	} else if err == nil {
		if g.File.Blob, err = artifacts.Identify(s.Context, g.path); err == nil && !s.vouchedFor(g.File) {
			if err = fetch.Check(g.path, t.name); err != nil {
				_ = os.Remove(g.path) // else the next attempt would find it whole, and reject it again
			}
		}
	}
	if err != nil {
		return g, fmt.Errorf("%s: %w", t.address, err)
	}
	s.got = append(s.got, g)
	return g, nil
}

func (s *session) vouchedFor(file workflow.File) bool {
	return slices.ContainsFunc(s.digests, func(d string) bool { return strings.EqualFold(d, file.Digest.String()) })
}

// transfer is fetch.Client.Get for every scheme.
func (s *session) transfer(address, to, known string) (version string, err error) {
	u, _ := url.Parse(address)
	var backend artifacts.Backend = artifacts.Disk("/")
	switch u.Scheme {
	case "http", "https":
		client := s.client
		client.Retrying = func(err error, wait time.Duration) {
			s.Log.Warn("trying again", "address", address, "in", wait, "error", err)
		}
		if s.Previous != nil {
			client.Retries = 2 // there is a copy to fall back on
		}
		return client.Get(s.Context, address, to, known)
	case "s3":
		settings, err := s3.SettingsFromEnvironment()
		if err == nil {
			backend, err = s3.Open("s3://"+u.Host, settings)
		}
		if err != nil {
			return "", err
		}
	}
	return s.client.Copy(s.Context, to, known, func() (io.ReadCloser, string, error) {
		name := strings.TrimPrefix(path.Clean(u.Path), "/")
		object, err := backend.Stat(s.Context, name)
		if err != nil {
			return nil, "", err
		}
		body, err := backend.Get(s.Context, name)
		return body, object.Version, err
	})
}

func (s *session) store() error {
	for _, want := range s.digests {
		if slices.ContainsFunc(s.got, func(g gotten) bool { return strings.EqualFold(want, g.File.Digest.String()) }) {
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
			_, err = s.Move(g.File.Name, g.path)
		}
		if err != nil {
			return err
		}
		s.Cite(g.Source)
	}
	return nil
}

// keepPrevious serves the cached files together, never a mixture of old and new.
func (s *session) keepPrevious() error {
	s.got = nil
	for _, source := range s.Previous {
		s.got = append(s.got, gotten{Source: source})
	}
	return s.store()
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
