package slurm

import (
	"math"
	"slices"
	"time"
)

// taskOverhead is the seconds that a worker may need to store and report a task.
const taskOverhead = 0.2

type mean struct{ sum, count float64 }

func (t *task) kind() string { return t.Stage + "/" + t.Task.Step }

func (e *Executor) observe(t *task, seconds float64) {
	e.times[t.kind()] = mean{e.times[t.kind()].sum + seconds, e.times[t.kind()].count + 1}
}

// seconds is how much of a batch a task would fill. Without an estimate, the first tasks of a kind go alone, and tell.
func (e *Executor) seconds(t *task) float64 {
	seen := e.times[t.kind()]
	switch {
	case t.Transient || t.setbacks > 0: // one transient result for each job is what bounds their number
		return math.Inf(1)
	case t.Needs.Seconds > 0:
		return t.Needs.Seconds + taskOverhead
	case seen.count > 0:
		return seen.sum/seen.count + taskOverhead
	case t.Asked.Time > 0:
		return t.Asked.Time.Seconds() + taskOverhead
	}
	return math.Inf(1)
}

// window is how long a worker goes on starting the tasks of its batch.
func (e *Executor) window() time.Duration { return 2 * e.Batch }

// A shape is what the jobs of an array have in common.
type shape struct {
	stage string
	request
}

type batch struct {
	shape
	tasks   []*task
	seconds float64
}

// pack takes the first of the waiting tasks into as many jobs as there is room for.
func (e *Executor) pack() (batches []*batch) {
	slices.SortFunc(e.waiting, func(a, b *task) int { return slices.Compare(a.Rank[:], b.Rank[:]) })
	open := map[shape]*batch{}
	e.waiting = slices.DeleteFunc(e.waiting, func(t *task) bool {
		seconds, own := e.seconds(t), shape{t.Stage, t.request}
		b := open[own]
		if b == nil || b.seconds+seconds > e.Batch.Seconds() {
			if len(e.jobs)+len(batches) >= e.Jobs {
				return false
			}
			b = &batch{shape: own}
			batches = append(batches, b)
			if seconds < e.Batch.Seconds() {
				open[own] = b
			}
		}
		b.tasks, b.seconds = append(b.tasks, t), b.seconds+seconds
		return true
	})
	for _, b := range batches {
		if len(b.tasks) > 1 && b.minutes > 0 { // the last may start as the window closes
			b.minutes = max(b.minutes, within(b.minutes+wholeMinutes(e.window()), e.limits.minutes))
		}
	}
	return batches
}
