package artifacts

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync/atomic"
	"time"
)

// How long the digest of a user's file is remembered, an unfinished download kept, and a job may wait in a cluster's queue.
const stampLife, partialLife, jobLife = 90 * 24 * time.Hour, 7 * 24 * time.Hour, 30 * 24 * time.Hour

// A Policy says what Collect keeps.
type Policy struct {
	// MaxAge is how long a record may go unused, and MaxBytes what the store may hold.
	MaxAge   time.Duration
	MaxBytes int64
	// RunAge, if not 0, is how long run records are kept. They do not count toward MaxBytes.
	RunAge time.Duration
	// Grace spares everything that was used or written so recently, as is all that a live run has used.
	Grace  time.Duration
	DryRun bool
}

// Collected is the outcome of Collect.
type Collected struct {
	Records int   `json:"records_removed"`
	Freed   int64 `json:"bytes_freed"`
	Kept    int64 `json:"bytes_kept"`
	// Spared is the part of Kept that only the grace period or a live run keeps.
	Spared int64 `json:"bytes_spared"`
}

// Collect deletes the least recently used records until the policy holds, and then
// the blobs that no record lists. A failed listing stops it, as that could hide a use.
func (s Store) Collect(ctx context.Context, policy Policy, now time.Time) (c Collected, err error) {
	horizon, expired, err := s.leases(ctx, now)
	if err != nil {
		return c, err
	}
	if grace := now.Add(-policy.Grace); grace.Before(horizon) {
		horizon = grace
	}
	entries, err := s.entries(ctx, nil)
	if err != nil {
		return c, err
	}
	var doomed []Object
	kept, full := blobSet{}, false
	for _, e := range entries {
		cost := kept.cost(e)
		full = full || c.Kept+cost > policy.MaxBytes
		if unwanted := full || e.record == nil || now.Sub(e.Modified) > policy.MaxAge; unwanted && e.Modified.Before(horizon) {
			doomed = append(doomed, e.Object)
			continue
		} else if unwanted {
			c.Spared += cost
		}
		c.Kept += cost
		kept.add(e)
	}
	if c.Records, c.Freed, err = s.sweep(ctx, doomed, horizon, policy.DryRun); err != nil {
		return c, err
	}

	garbage, err := s.litter(ctx, now, cmp.Or(policy.RunAge, math.MaxInt64))
	if err != nil {
		return c, err
	}
	blobs, err := s.listHashed(ctx, blobFolder)
	if err == nil && !policy.DryRun { // records may have been used or written meanwhile
		entries, err = s.entries(ctx, entries)
		for _, e := range entries {
			kept.add(e)
		}
	}
	if err = cmp.Or(err, s.keepAwaited(ctx, kept)); err != nil {
		return c, err
	}
	for _, blob := range blobs {
		if !kept[blob.hash] {
			garbage = append(garbage, blob.Object)
		}
	}
	_, freed, err := s.sweep(ctx, append(garbage, expired...), horizon, policy.DryRun)
	c.Freed += freed
	return c, err
}

// litter returns the temporary files of killed writers, and old stamps, downloads, jobs' files and run records.
func (s Store) litter(ctx context.Context, now time.Time, runLife time.Duration) (litter []Object, err error) {
	for folder, life := range map[string]time.Duration{tmpFolder: leaseLife, stampFolder: stampLife, partialFolder: partialLife, jobFolder: jobLife, runFolder: runLife} {
		objects, err := s.List(ctx, folder)
		if err != nil {
			return nil, err
		}
		litter = append(litter, slices.DeleteFunc(objects, func(o Object) bool { return now.Sub(o.Modified) < life })...)
	}
	return litter, nil
}

// sweep deletes those of the objects that are, on a fresh look, older than the horizon.
func (s Store) sweep(ctx context.Context, objects []Object, horizon time.Time, dryRun bool) (count int, bytes int64, err error) {
	var deleted, freed atomic.Int64
	err = each(ctx, objects, func(_ int, object Object) error {
		object, err := s.Stat(ctx, object.Name)
		if err != nil || !object.Modified.Before(horizon) {
			return unlessMissing(err)
		}
		deleted.Add(1)
		freed.Add(object.Size)
		if dryRun {
			return nil
		}
		return s.Delete(ctx, object.Name)
	})
	return int(deleted.Load()), freed.Load(), err
}
