package workflow

import (
	"context"
	"errors"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/workflow/internal/gate"
)

// A stage is a node's state in one pass.
type stage struct {
	*node
	done   chan struct{}
	entry  *Entry
	record *artifacts.Record
	err    error
	meter  meter
	crowd  float64 // the estimated seconds of its tiny tasks
	// foreseen says that lookAhead has seen the stage, and doom is the error for which that stopped the run.
	foreseen bool
	doom     error
}

func (s *stage) finished() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

// keepLog shows what a task printed before it failed or was stopped.
func (s *stage) keepLog(job *Job) {
	job.mu.Lock()
	defer job.mu.Unlock()
	if job.log != nil {
		s.entry.Log = job.log
	}
}

func (r *runner) resolve(ctx context.Context, s *stage) {
	for _, n := range s.upstream() {
		<-r.stages[n.index].done
		if r.stages[n.index].record == nil {
			return
		}
	}
	defer r.alone(s)()
	s.record, s.err = r.obtainStage(ctx, s)
	if s.err != nil {
		s.record = nil
	}
	s.entry.Seconds = s.meter.elapsed().Seconds()
	switch {
	case s.err == nil:
		s.entry.describe(s.node, s.record)
		if r.measured[s.node] && s.entry.Jobs != nil {
			s.entry.Seconds = s.record.Seconds // a check is not of the wait in a queue
		}
	case errors.Is(s.err, gate.ErrClosed) || ctx.Err() != nil:
		s.err = nil
	case !isLost(s.err): // which another pass may mend
		s.entry.fail(s.err)
		r.stopAfter(s.err)
	}
}

func (r *runner) obtainStage(ctx context.Context, s *stage) (*artifacts.Record, error) {
	if err := r.lookups.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	task, err := r.bind(ctx, s.node, s.entry, func(n *node) *artifacts.Record { return r.stages[n.index].record })
	r.lookups.Release(1)
	if err != nil {
		return nil, err
	}
	root := &piece{stage: s, task: task, key: task.Key()}
	s.entry.Key = root.key
	return r.once(root, func() (*artifacts.Record, error) {
		err := r.lookup(ctx, root)
		if _, fresh := r.fresh.Load(root.key); s.volatile() && !fresh {
			root.previous, root.record = root.record, nil
		}
		if err != nil || root.record != nil {
			return root.record, err
		}
		if err := r.split(ctx, root); err != nil {
			return nil, err
		}
		if err := r.survey(ctx, root); err != nil {
			return nil, err
		}
		if err := r.admit(root); err != nil {
			return nil, err
		}
		if err := r.admitToGPU(root); err != nil {
			return nil, err
		}
		r.lookAhead(ctx, s)
		r.hintAtGPU(s)
		return r.compute(ctx, root)
	})
}
