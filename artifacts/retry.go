package artifacts

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/cenkalti/backoff/v4"
)

// retry repeats what fails with an error that passes, at growing intervals, until the patience is over.
func retry(ctx context.Context, patience time.Duration, passes func(error) bool, try func() error) error {
	intervals := backoff.NewExponentialBackOff(backoff.WithInitialInterval(50*time.Millisecond), backoff.WithMaxInterval(5*time.Second), backoff.WithMaxElapsedTime(max(patience, 1)))
	return backoff.Retry(func() error {
		err := try()
		if err != nil && !passes(err) {
			return backoff.Permanent(err)
		}
		return err
	}, backoff.WithContext(intervals, ctx))
}

// persist sits out a store's restart, or a network's short outage.
func persist(ctx context.Context, try func() error) error {
	return retry(ctx, 2*time.Minute, func(err error) bool {
		return !isLost(err) && !errors.Is(err, fs.ErrPermission) && !IsFullDisk(err)
	}, try)
}

// insist is request for an Exchange. After one failure, thousands of other requests must not each wait as long.
func (r *remote) insist(transfer func(ctx context.Context) error) error {
	if cause := r.broken.Load(); cause != nil {
		return *cause
	}
	err := persist(r.ctx, func() error { return transfer(r.ctx) })
	if err != nil && !isLost(err) && r.ctx.Err() == nil {
		err = fmt.Errorf("the shared cache %s failed: %w", r, err)
		r.broken.Store(&err)
	}
	return err
}
