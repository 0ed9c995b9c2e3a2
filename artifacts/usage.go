package artifacts

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"
)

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
