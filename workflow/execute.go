package workflow

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/workflow/internal/gate"
)

type flightKey struct {
	key artifacts.Key
	// A failure under one stage's limits says nothing of another's.
	forced   bool
	deadline time.Duration
	retries  int
	measured *node // which shares with no other
}

// once lets equal tasks share one computation.
func (r *runner) once(p *piece, obtain func() (*artifacts.Record, error)) (*artifacts.Record, error) {
	key := flightKey{p.key, r.forced[p.stage.node], p.stage.deadline, p.stage.retries, nil}
	if r.measured[p.stage.node] {
		key.measured = p.stage.node
	}
	flight, _ := r.flights.LoadOrStore(key, sync.OnceValues(obtain))
	return flight.(func() (*artifacts.Record, error))()
}

// errMoot says that another process has stored what a transient task was for.
var errMoot = errors.New("the task is no longer needed")

// compute obtains a piece's parts, then runs it, unless another process does so first.
func (r *runner) compute(ctx context.Context, p *piece) (*artifacts.Record, error) {
	parts, errs := make([]*artifacts.Record, len(p.parts)), make([]error, len(p.parts))
	var all sync.WaitGroup
	for i, part := range p.parts {
		parts[i] = part.record
		if part.record == nil {
			all.Go(func() {
				parts[i], errs[i] = r.once(part, func() (*artifacts.Record, error) { return r.compute(ctx, part) })
			})
		}
	}
	all.Wait()
	if err := firstCause(errs); errors.Is(err, errMoot) {
		if record, _ := r.Cache.LookupLocal(ctx, p.key); record != nil {
			return record, nil
		} else if !p.transient { // and gc has taken it since
			err = &artifacts.LostError{File: File{Name: p.task.maker(), Blob: artifacts.Blob{Digest: artifacts.Digest(p.key)}}}
		}
		return nil, err
	} else if err != nil {
		return nil, err
	}
	request := gate.Request{Cores: min(p.needs.CPUs, r.Jobs), Memory: p.needs.Memory, Rank: [2]int{p.stage.index, p.rank}}
	door, away := r.gate, r.goesAway(ctx, p, parts)
	attempt := func() (*artifacts.Record, error) { return r.attempt(ctx, p, parts, request.Cores) }
	if away {
		door, request.Cores, request.Memory = r.away.gate, 1, 0
		attempt = func() (*artifacts.Record, error) { return r.dispatch(ctx, p, parts) }
	} else if p.onGPU() {
		request.GPU = r.card.share(p.needs.GPUMemory)
	}
	for {
		if err := door.Enter(request); err != nil {
			return nil, err
		}
		if release := r.Cache.Claim(p.key); release != nil {
			defer release()
			record, computed, err := r.execute(ctx, p, attempt)
			r.stopAfter(err)
			door.Leave(request) // committing only waits for the disk
			if computed {
				err = r.commit(ctx, p, record, parts, !p.transient && !away)
			} else if err == nil {
				err = r.dropLeftovers(ctx, p, record)
			}
			return record, err
		}
		door.Leave(request)
		r.Log.Debug("waiting for another process", "stage", p.stage.id, "task", p.task.maker())
		if err := r.Cache.AwaitClaim(ctx, p.key); err != nil {
			return nil, err
		}
	}
}

// firstCause prefers a real failure to the errors that follow from one.
func firstCause(errs []error) error {
	if at := slices.IndexFunc(errs, func(err error) bool {
		return err != nil && !errors.Is(err, gate.ErrClosed) && !errors.Is(err, errMoot) && !isLost(err)
	}); at >= 0 {
		return errs[at]
	}
	return cmp.Or(errs...)
}

// execute runs a claimed piece, unless it has been stored meanwhile.
func (r *runner) execute(ctx context.Context, p *piece, attempt func() (*artifacts.Record, error)) (record *artifacts.Record, computed bool, err error) {
	if r.wanted(p) {
		if record, err := r.Cache.LookupLocal(ctx, p.key); record != nil || err != nil {
			return record, false, err
		}
		for sum := p; sum.transient; sum = sum.parent {
			if r.Cache.Peek(ctx, sum.parent.key) != nil {
				return nil, false, errMoot
			}
		}
	}
	r.advance(p, 0)
	record, err = attempt()
	for tries := 1; err != nil && tries <= p.stage.retries && ctx.Err() == nil && !isLost(err) && !errors.Is(err, ErrStopping); tries++ {
		r.Log.Warn("trying again", "stage", p.stage.id, "retry", tries, "of", p.stage.retries, "error", err)
		record, err = attempt()
	}
	return record, err == nil, err
}

func (r *runner) commit(ctx context.Context, p *piece, record *artifacts.Record, parts []*artifacts.Record, share bool) error {
	if err := r.Cache.Commit(ctx, record, share); err != nil {
		return err
	}
	r.fresh.Store(p.key, true)
	r.advance(p, 1)
	p.stage.meter.mu.Lock()
	if p.previous == nil || !slices.Equal(p.previous.Files, record.Files) {
		p.stage.entry.Tasks.Ran++
	}
	p.stage.meter.mu.Unlock()
	for i, part := range p.parts {
		if part.transient {
			if err := r.Cache.Drop(ctx, parts[i], record); err != nil {
				return err
			}
		}
	}
	return nil
}
