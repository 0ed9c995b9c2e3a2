package artifacts

import (
	"context"
	"time"
)

const (
	leaseRefresh = 5 * time.Minute
	// leaseLife outlasts several missed refreshes before it takes the holder for dead.
	leaseLife = 30 * time.Minute
	// clockSlack covers file systems and buckets that keep whole seconds.
	clockSlack = 2 * time.Second
)

// A lease tells gc that a run is live. Runs renew the time of each record that
// they use, so whatever is newer than the oldest lease may be in use.
type lease struct {
	Started time.Time `json:"started"`
}

// lease holds a lease until release is called.
func (s Store) lease(ctx context.Context, id string) (release func(context.Context), err error) {
	name := leaseFolder + "/" + id
	data, err := seal(lease{time.Now()})
	if err == nil {
		err = s.putBytes(ctx, name, data)
	}
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for ticks := time.Tick(leaseRefresh); ctx.Err() == nil; {
			select {
			case <-ticks:
				_ = s.putBytes(ctx, name, data) // a lapsed lease costs recomputing at worst
			case <-ctx.Done():
			}
		}
	}()
	return func(ctx context.Context) {
		stop()
		<-stopped
		_ = s.Delete(ctx, name) // else it expires
	}, nil
}

// leases returns when the oldest live run started, or now, and the expired leases.
func (s Store) leases(ctx context.Context, now time.Time) (oldest time.Time, expired []Object, err error) {
	objects, err := s.List(ctx, leaseFolder)
	if err != nil {
		return now, nil, err
	}
	oldest = now
	for _, object := range objects {
		if now.Sub(object.Modified) > leaseLife {
			expired = append(expired, object)
			continue
		}
		data, err := s.getBytes(ctx, object.Name)
		if unlessMissing(err) != nil {
			return now, nil, err
		}
		if held, err := unseal[lease](data); err == nil && held.Started.Add(-clockSlack).Before(oldest) {
			oldest = held.Started.Add(-clockSlack)
		}
	}
	return oldest, expired, nil
}
