package slurm

import (
	"context"
	"fmt"
	"slices"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/workflow"
)

// inherit picks up the jobs that an earlier run of this name left in the queue.
func (e *Executor) inherit(ctx context.Context) error {
	names, err := e.orders.Names(ctx)
	if err != nil || len(names) == 0 {
		return err
	}
	output, err := e.insist(ctx, "squeue", squeueArgs()...)
	if err != nil {
		return fmt.Errorf("cannot ask Slurm about an earlier run's jobs: %w", err)
	}
	q := readQueue(output)
	var useless []*job
	for _, name := range names {
		j := &job{}
		j.array, j.index = splitName(name)
		status, listed := q.find(j.array, j.index)
		j.status = status
		if !listed || j.ended() {
			e.forget(ctx, j, false)
			continue
		}
		m, err := artifacts.Receive[manifest](ctx, e.orders, name, e.Latency)
		if err != nil || j.state == pending && (m.Program != e.digest || !slices.Equal(m.Place, e.place())) {
			useless = append(useless, j)
			e.forget(ctx, j, false)
			continue
		}
		e.jobs[name], j.asked = j, m.Request
		for _, order := range m.Orders {
			e.inherited[order.ID] = legacy{&slot{}, j, order.Asked}
			j.slots = append(j.slots, e.inherited[order.ID].slot)
		}
	}
	e.cancel(ctx, useless)
	e.collect(ctx)
	if len(e.jobs) > 0 { // what failed before is tried anew
		e.Log.Info("picked up an earlier run's jobs", "jobs", len(e.jobs))
	}
	return nil
}

// A legacy is a slot in an earlier run's job, and what that run's workflow asked for it.
type legacy struct {
	*slot
	job   *job
	asked workflow.Resources
}

func (e *Executor) accept(ctx context.Context, t *task) {
	t.request = e.limits.requestFor(t.Order)
	old := e.inherited[t.ID]
	delete(e.inherited, t.ID)
	if old.slot == nil || old.settled {
		e.enqueue(t)
		return
	}
	old.task = t
	if old.job.state == pending && old.asked != t.Asked {
		e.withdraw(ctx, old.job)
	}
}

// withdraw cancels a job that has not started, and has its tasks wait for another.
func (e *Executor) withdraw(ctx context.Context, j *job) {
	for _, s := range j.slots {
		if s.task != nil && !s.settled {
			e.enqueue(s.task)
		}
		s.settled = true
	}
	e.cancel(ctx, []*job{j})
	e.forget(ctx, j, false)
}
