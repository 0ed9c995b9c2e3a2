package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pollux/pollux/workflow"
)

// A task is an order, and what has come of it so far.
type task struct {
	*workflow.Order
	request  request
	setbacks int

	done     chan struct{} // closed once the rest is final
	receipt  *workflow.Receipt
	attempts []workflow.Attempt
	err      error
}

func (t *task) end(receipt *workflow.Receipt, err error) {
	t.receipt, t.err = receipt, err
	close(t.done)
}

// A job is a lone one, or one of an array.
type job struct {
	array string
	index int
	asked string // its flags for resources
	slots []*slot
	// Its id is unknown until sbatch or squeue gives it.
	status
	endedAt time.Time
	misses  int // the calls of squeue in a row that did not list it
}

func jobName(array string, index int) string { return fmt.Sprint(array, ".", index) }

func (j *job) name() string { return jobName(j.array, j.index) }

// A slot is an order's place in a job.
type slot struct {
	task    *task // nil while it is inherited
	failure *workflow.Receipt
	settled bool
}

// A pace says when next to ask the store and Slurm.
type pace struct {
	// stirred is when a task last came or ended, and gathering when the first of those did that submit has not seen.
	stirred, gathering time.Time
	collected          time.Time
	polled             time.Time
	pollPause          time.Duration
	refused            time.Time
	refusalPause       time.Duration
	told               time.Time
}

const (
	tick = 25 * time.Millisecond
	// Tasks come in bursts, and a sum just after its last term. So a submission waits for calm, but not for long.
	calm, mostGathering = 100 * time.Millisecond, 2 * time.Second
	tellEvery           = time.Minute
)

func (p *pace) stir() {
	p.stirred = time.Now()
	if p.gathering.IsZero() {
		p.gathering = p.stirred
	}
}

// shortestPause is where the pauses between calls to Slurm start. They double up to Poll.
func (e *Executor) shortestPause() time.Duration { return e.Poll / 16 }

func (e *Executor) loop(ctx context.Context) {
	defer close(e.closed)
	defer e.cleaning.Wait()
	e.pace.pollPause, e.pace.told = e.shortestPause(), time.Now()
	ticks := time.Tick(tick)
	for ctx.Err() == nil {
		select {
		case t := <-e.arrivals:
			e.accept(ctx, t)
		case <-ticks:
			e.step(ctx)
		case <-ctx.Done():
		case <-e.closing:
			if ctx.Err() == nil {
				if len(e.jobs) > 0 && e.poll(ctx) && e.collect(ctx) {
					e.judge(ctx)
				}
				e.leave()
				return
			}
		}
	}
	if errors.Is(context.Cause(ctx), workflow.ErrDetached) {
		e.leave()
	} else if len(e.jobs) > 0 {
		e.Log.Info("cancelling", "jobs", len(e.jobs))
		e.cancel(context.WithoutCancel(ctx), slices.Collect(maps.Values(e.jobs)))
		for _, j := range e.jobs {
			e.forget(ctx, j, false)
		}
	}
}

func (e *Executor) enqueue(t *task) {
	e.waiting = append(e.waiting, t)
	e.pace.stir()
}

func (e *Executor) step(ctx context.Context) {
	p := &e.pace
	if e.drain.Load() && ctx.Err() == nil {
		e.stopStarting(ctx)
	}
	if len(e.jobs) >= e.Jobs {
		p.gathering = time.Time{} // so that the next free place waits for the sum that it makes possible
	}
	if len(e.jobs) == 0 {
		p.polled, p.pollPause, p.told = time.Now(), e.shortestPause(), time.Now()
	} else {
		// Reports are read after squeue, so a job that has ended has written all of its own.
		polled := time.Since(p.polled) > p.pollPause && e.poll(ctx)
		if polled || time.Since(p.collected) > min(max(time.Since(p.stirred)/8, calm), e.Poll/6) {
			if e.collect(ctx) {
				e.judge(ctx)
			}
			p.collected = time.Now()
		}
		e.tell()
	}
	gathered := time.Since(p.stirred) > calm && len(e.arrivals) == 0 || !p.gathering.IsZero() && time.Since(p.gathering) > mostGathering
	if len(e.waiting) > 0 && len(e.jobs) < e.Jobs && gathered && time.Since(p.refused) > p.refusalPause && !e.drain.Load() {
		p.gathering = time.Time{}
		e.submit(ctx)
	}
}

// poll updates the jobs' states, and reports whether it could.
func (e *Executor) poll(ctx context.Context) bool {
	output, err := call(ctx, "", "squeue", squeueArgs()...)
	e.pace.polled, e.pace.pollPause = time.Now(), min(2*e.pace.pollPause, e.Poll)
	if err != nil {
		e.warn("squeue failed; the jobs go on, and so do we", "error", err)
		return false
	}
	q := readQueue(output)
	for _, j := range e.jobs {
		if s, listed := q.find(j.array, j.index); listed {
			s.id = cmp.Or(j.id, s.id)
			j.status, j.misses = s, 0
		} else {
			j.misses++
		}
		if j.misses > 1 && !j.ended() { // one answer may be a restarting controller's
			j.state = gone
		}
		if !j.ended() {
			j.endedAt = time.Time{}
		} else if j.endedAt.IsZero() {
			j.endedAt = time.Now()
		}
	}
	return true
}

// tell says now and then what the jobs are doing, or waiting for.
func (e *Executor) tell() {
	if time.Since(e.pace.told) < tellEvery {
		return
	}
	e.pace.told = time.Now()
	counts, args := map[string]int{}, []any{}
	for _, j := range e.jobs {
		if j.state == pending && j.reason != "" {
			counts["pending_for_"+strings.Fields(j.reason)[0]]++
		} else {
			counts[strings.ToLower(j.state)]++
		}
	}
	for _, state := range slices.Sorted(maps.Keys(counts)) {
		args = append(args, state, counts[state])
	}
	e.Log.Info("jobs", append(args, "tasks_to_submit", len(e.waiting))...)
}

func (e *Executor) stopStarting(ctx context.Context) {
	for _, t := range e.waiting {
		t.end(nil, workflow.ErrStopping)
	}
	e.waiting = nil
	if ids := idsOf(slices.Collect(maps.Values(e.jobs))); !e.draining && len(ids) > 0 {
		_, _ = e.insist(ctx, "scancel", append([]string{"--state=" + pending}, ids...)...) // it complains of each job that has ended
		e.pace.pollPause = e.shortestPause()
	}
	e.draining = true
}

func idsOf(jobs []*job) (ids []string) {
	for _, j := range jobs {
		if j.id != "" {
			ids = append(ids, j.id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// cancel ends jobs by their ids, or by their name where sbatch never gave one.
func (e *Executor) cancel(ctx context.Context, jobs []*job) {
	var calls [][]string
	if ids := idsOf(jobs); len(ids) > 0 {
		calls = append(calls, ids)
	}
	named := map[string]bool{}
	for _, j := range jobs {
		if j.id == "" && !named[j.array] {
			named[j.array], calls = true, append(calls, []string{"--name=" + j.array})
		}
	}
	for _, args := range calls {
		args = append([]string{fmt.Sprint("--user=", os.Getuid())}, args...)
		if _, err := e.insist(ctx, "scancel", args...); err != nil && !strings.Contains(err.Error(), "Invalid job id") {
			e.Log.Warn("some jobs may still be there", "cancel_them_with", "scancel "+strings.Join(args, " "), "error", err)
		}
	}
}

// leave lets the jobs go on. At the end of a run, those are an earlier run's that this one did not need.
func (e *Executor) leave() {
	if ids := idsOf(slices.Collect(maps.Values(e.jobs))); len(ids) > 0 {
		e.Log.Info("these jobs go on, and their results will be cached", "jobs", strings.Join(ids, " "))
	}
}
