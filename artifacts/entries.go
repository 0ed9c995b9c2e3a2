package artifacts

import (
	"cmp"
	"context"
	"slices"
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
		entries[i] = (entry{object, read[object]})
		if entries[i].record == nil {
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
