package artifacts

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"
	"time"
)

// An entry is a stored record, which is nil if it is damaged.
type entry struct {
	listed
	record *Record
}

// entries returns the records, the most recently used first. It reads only those not in known.
func (s Store) entries(ctx context.Context, known []entry) ([]entry, error) {
	objects, err := s.listHashed(ctx, recordFolder)
	if err != nil {
		return nil, err
	}
	read := map[listed]*Record{}
	for _, e := range known {
		read[e.listed] = e.record
	}
	entries := make([]entry, len(objects))
	err = each(ctx, objects, func(i int, object listed) (err error) {
		if entries[i] = (entry{object, read[object]}); entries[i].record == nil {
			entries[i].record, err = s.record(ctx, Key(object.hash))
		}
		return err
	})
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(b.Modified.Compare(a.Modified), cmp.Compare(a.Name, b.Name)) })
	return entries, err
}

// A blobSet adds up sizes, counting a shared blob once.
type blobSet map[Digest]bool

// cost returns the bytes that the entry holds beyond the set's.
func (set blobSet) cost(e entry) int64 {
	size, own := e.Size, blobSet{}
	for _, file := range e.files() {
		if !set[file.Digest] && !own[file.Digest] {
			size, own[file.Digest] = size+file.Size, true
		}
	}
	return size
}

func (set blobSet) add(e entry) {
	for _, file := range e.files() {
		set[file.Digest] = true
	}
}

func (e entry) files() []File {
	if e.record == nil {
		return nil
	}
	return e.record.AllFiles()
}

// Usage is the space that the records of one maker take.
type Usage struct {
	Maker    string    `json:"maker"`
	Records  int       `json:"records"`
	Bytes    int64     `json:"bytes"`
	LastUsed time.Time `json:"last_used,omitzero"`
}

// Usage returns all the space taken, largest first. A blob that several records
// share counts for the one that was used first.
func (s Store) Usage(ctx context.Context) ([]Usage, error) {
	entries, err := s.entries(ctx, nil)
	if err != nil {
		return nil, err
	}
	blobs, err := s.listHashed(ctx, blobFolder)
	if err != nil {
		return nil, err
	}
	runs, err := s.List(ctx, runFolder)
	if err != nil {
		return nil, err
	}
	byMaker, owners := map[string]Usage{}, map[Digest]string{}
	add := func(maker string, records int, object Object) {
		u := byMaker[maker]
		if records > 0 && object.Modified.After(u.LastUsed) {
			u.LastUsed = object.Modified
		}
		byMaker[maker] = Usage{maker, u.Records + records, u.Bytes + object.Size, u.LastUsed}
	}
	for _, e := range entries {
		maker := cmp.Or(e.record, &Record{Maker: "(damaged)"}).Maker
		add(maker, 1, e.Object)
		for _, file := range e.files() {
			owners[file.Digest] = maker
		}
	}
	for _, blob := range blobs {
		add(cmp.Or(owners[blob.hash], "(in no record)"), 0, blob.Object)
	}
	for _, run := range runs {
		add("(run records)", 1, run)
	}
	return slices.SortedFunc(maps.Values(byMaker), func(a, b Usage) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Maker, b.Maker)) }), nil
}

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
		if sound[blob.hash] = err == nil; errors.Is(err, ErrMismatch) {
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
