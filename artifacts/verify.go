package artifacts

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
)

// A Verdict is the outcome of Verify.
type Verdict struct {
	Blobs   int `json:"blobs"`
	Records int `json:"records"`
	// Damaged names the objects that fail their checks, and Incomplete the records that lack a sound blob.
	Damaged    []string `json:"damaged"`
	Incomplete []string `json:"incomplete"`
}

// Verify reads everything. With repair, it deletes what it finds fault with, which is then computed anew when needed.
func (s Store) Verify(ctx context.Context, repair bool) (Verdict, error) {
	entries, err := s.entries(ctx, nil) // before the blobs, which a live run writes first
	if err != nil {
		return Verdict{}, err
	}
	blobs, err := s.listHashed(ctx, blobFolder)
	if err != nil {
		return Verdict{}, err
	}
	verdict, sound := Verdict{Blobs: len(blobs), Records: len(entries)}, blobSet{}
	var mu sync.Mutex
	err = each(ctx, blobs, func(_ int, blob listed) error {
		err := s.read(ctx, Blob{blob.hash, blob.Size}, CopyTo(io.Discard))
		mu.Lock()
		defer mu.Unlock()
		sound[blob.hash] = err == nil
		if errors.Is(err, ErrMismatch) {
			verdict.Damaged, err = append(verdict.Damaged, blob.Name), nil
		}
		return unlessMissing(err)
	})
	if err != nil {
		return Verdict{}, err
	}
	for _, e := range entries {
		if e.record == nil {
			verdict.Damaged = append(verdict.Damaged, e.Name)
		} else if slices.ContainsFunc(e.files(), func(f File) bool { return !sound[f.Digest] }) {
			verdict.Incomplete = append(verdict.Incomplete, e.Name)
		}
	}
	slices.Sort(verdict.Damaged)
	if repair {
		err = each(ctx, slices.Concat(verdict.Incomplete, verdict.Damaged), func(_ int, name string) error { return s.Delete(ctx, name) })
	}
	return verdict, err
}
