package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/workflow"
)

// A report answers one order of a job. Without a receipt, it hands the order back unstarted.
type report struct {
	Receipt *workflow.Receipt `json:"receipt,omitempty"`
}

// splitName reverses jobName, by which a job's reports are named too.
func splitName(name string) (owner string, index int) {
	index, err := strconv.Atoi(strings.TrimPrefix(path.Ext(name), "."))
	if err != nil {
		return "", 0
	}
	return strings.TrimSuffix(name, path.Ext(name)), index
}

// collect takes the new reports, and says whether it could read all.
func (e *Executor) collect(ctx context.Context) bool {
	names, err := e.reports.Names(ctx)
	reports := make([]*report, len(names))
	var reads errgroup.Group
	reads.SetLimit(transfers)
	for i, name := range names {
		reads.Go(func() (err error) {
			reports[i], err = artifacts.Receive[*report](ctx, e.reports, name, 0)
			return err
		})
	}
	if err = cmp.Or(err, reads.Wait()); err != nil {
		e.warn("cannot read the workers' reports; trying again", "error", err)
	}
	var taken []string
	for i, name := range names {
		if reports[i] == nil {
			continue
		}
		owner, index := splitName(name)
		if j := e.jobs[owner]; j != nil && index < len(j.slots) && !j.slots[index].settled {
			e.take(j, j.slots[index], reports[i].Receipt)
		}
		taken = append(taken, name)
	}
	e.reports.Discard(ctx, taken...)
	return err == nil
}

// take settles a slot, unless its task failed. That may be for want of memory or time, which only the job's end will tell.
func (e *Executor) take(j *job, s *slot, receipt *workflow.Receipt) {
	e.proven = true
	switch {
	case s.task == nil:
		s.settled = true
	case receipt == nil:
		s.settled = true
		e.observe(s.task, e.window().Seconds())
		e.enqueue(s.task)
	case receipt.Record != nil:
		s.settled = true
		e.observe(s.task, receipt.Seconds)
		s.task.note(j, completed, receipt)
		s.task.end(receipt, nil)
		e.pace.stir()
	case s.failure == nil:
		s.failure, e.pace.pollPause = receipt, e.shortestPause()
	}
}

func (t *task) note(j *job, state string, receipt *workflow.Receipt) {
	usage := cmp.Or(receipt, &workflow.Receipt{Usage: workflow.Usage{Node: j.node}}).Usage
	t.attempts = append(t.attempts, workflow.Attempt{Job: cmp.Or(j.id, j.name()), Step: t.Task.Step, State: state, Request: j.asked, Usage: usage})
}

// workerEnded reports whether the worker came to its own end, having reported on every order.
func (j *job) workerEnded() bool {
	return j.state == completed || j.state == failed && j.exit.ExitStatus() == exitTaskFailed
}

// judge closes the jobs of which no more is to be learnt.
func (e *Executor) judge(ctx context.Context) {
	var doomed []*job
	for _, j := range e.jobs {
		open := slices.DeleteFunc(slices.Clone(j.slots), func(s *slot) bool { return s.settled })
		silent := slices.ContainsFunc(open, func(s *slot) bool { return s.task != nil && s.failure == nil })
		// With a choice of partitions, the reason may hold for only one.
		stuck := j.state == pending && hopeless.MatchString(j.reason) && !strings.Contains(e.Partition, ",")
		if len(open) > 0 && !stuck && (!j.ended() || j.workerEnded() && silent && time.Since(j.endedAt) < e.Latency) {
			continue
		}
		if len(open) > 0 && (stuck || j.state == gone) {
			doomed = append(doomed, j)
		}
		_, final := e.diagnose(j)
		for i, s := range open { // those after the first had not started
			s.settled = true
			if s.task != nil {
				e.settle(j, s, i == 0 || final)
			}
		}
		e.forget(ctx, j, len(open) > 0 && !j.workerEnded())
	}
	e.cancel(ctx, doomed)
}

// settle decides on a task that its job left without a result. One that is not affected goes again at no cost.
func (e *Executor) settle(j *job, s *slot, affected bool) {
	t := s.task
	if s.failure == nil && (!affected || j.id == "" || e.draining && j.state == cancelled) {
		e.enqueue(t)
		return
	}
	t.note(j, j.state, s.failure)
	if s.failure != nil && j.workerEnded() {
		t.end(s.failure, nil)
		return
	}
	cause, final := e.diagnose(j)
	if !final && !e.limits.raise(&t.request, j.status) {
		cause, final = cause+", and the partition has no more; choose another with --slurm-partition", true
	}
	t.setbacks++
	if !final && t.setbacks <= e.Retries {
		e.Log.Warn("trying again", "stage", t.Point, "job", j.id, "which", cause, "retry", t.setbacks, "of", e.Retries)
		e.enqueue(t)
		return
	}
	message := fmt.Sprintf("job %s (%s) %s", j.id, j.asked, cause)
	if t.setbacks > 1 {
		message += fmt.Sprintf("; that was try %d", t.setbacks)
	}
	if !final && (j.state == outOfMemory || j.state == timeout) {
		message += "; give the stage more under resources"
	}
	if s.failure != nil {
		message += "\n  the worker's last word: " + s.failure.Error
	} else if tail := tailOf(e.logOf(j)); tail != "" {
		message += "\n  the end of " + e.logOf(j) + ":\n    " + strings.ReplaceAll(tail, "\n", "\n    ")
	}
	t.end(s.failure, errors.New(message))
}

// diagnose says what became of a job, and whether another try would go the same way.
func (e *Executor) diagnose(j *job) (cause string, final bool) {
	node := cmp.Or(j.node, "its node")
	switch exit := j.exit.ExitStatus(); {
	case j.state == pending:
		return fmt.Sprintf("can never start, for the reason %s%s; change the stage's resources, or the --slurm settings", j.reason, e.limits), true
	case j.state == outOfMemory:
		return "ran out of memory", false
	case j.state == timeout:
		return "ran out of time", false
	case j.state == cancelled:
		return "was cancelled from outside", false
	case j.state == gone:
		return "left the queue without a result", false
	case j.workerEnded():
		return fmt.Sprintf("ended, but its result did not show in %s within %v; raise --slurm-latency", e.Exchange.Address(), e.Latency), false
	case j.state != failed:
		return "ended as " + j.state, false
	case exit == exitOtherProgram:
		return fmt.Sprintf("found another build of %s on %s; all machines need the same file at that path, and it must not change during a run", e.program, node), true
	// Once another worker has got further, these are the faults of one node.
	case exit == exitNoProgram || exit == exitNotExecutable:
		return fmt.Sprintf("could not run %s on %s; put the program in a folder that the nodes share", e.program, node), !e.proven
	case exit == exitNoExchange:
		return fmt.Sprintf("could not use %s from %s; give --cache a folder that the nodes share, or --remote a folder or bucket that they reach", e.Exchange.Address(), node), !e.proven
	case exit == exitNoScratch:
		return fmt.Sprintf("could not make its scratch folder on %s; name another with --slurm-scratch", node), !e.proven
	case j.exit.Signaled():
		return fmt.Sprintf("was killed on %s by signal %d", node, j.exit.Signal()), false
	default:
		return fmt.Sprintf("failed on %s with exit status %d", node, exit), false
	}
}

func (e *Executor) logOf(j *job) string { return filepath.Join(e.logs, j.name()+".log") }

// tailOf returns a log's last lines; or its first ones after a crash, where the cause is followed by every goroutine's stack.
func tailOf(path string) string {
	const mostBytes, mostLines = 1 << 20, 20
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	_, _ = f.Seek(-mostBytes, io.SeekEnd) // a shorter file is read whole
	text, _ := io.ReadAll(f)
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	from := slices.IndexFunc(lines, func(line string) bool {
		return strings.HasPrefix(line, "fatal error: ") || strings.HasPrefix(line, "panic: ")
	})
	if from < 0 {
		from = max(0, len(lines)-mostLines)
	}
	return strings.Join(lines[from:min(len(lines), from+mostLines)], "\n")
}

// forget removes a job's orders, without which it can do nothing more.
func (e *Executor) forget(ctx context.Context, j *job, keepLog bool) {
	delete(e.jobs, j.name())
	e.cleaning.Go(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second) // else gc will
		defer cancel()
		e.orders.Discard(ctx, j.name())
		if !keepLog {
			_ = os.Remove(e.logOf(j))
		}
	})
}
