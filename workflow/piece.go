package workflow

import (
	"cmp"
	"context"
	"iter"

	"golang.org/x/sync/errgroup"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/workflow/internal/gate"
)

// A piece is a task in a stage's tree. The root's key is the stage's.
type piece struct {
	stage     *stage
	task      *Task
	key       artifacts.Key
	needs     Needs
	transient bool
	parent    *piece
	parts     []*piece
	// rank is its place in a depth-first walk, so that sums are taken as soon as they can be.
	rank int

	record   *artifacts.Record // if it was found in the cache
	previous *artifacts.Record // a volatile stage's cached result
	notes    []string          // from splitting
	progress float64
}

func (p *piece) weight() float64 { return max(p.needs.Seconds, 1e-3) }

// split gives a stage's root its parts.
func (r *runner) split(ctx context.Context, root *piece) error {
	root.needs = root.stage.override(Needs{})
	spec, err := root.task.decode(root.stage.typ)
	splitter, splits := spec.(Splitter)
	if err != nil || !splits {
		return err
	}
	request := gate.Request{Cores: 1, Rank: [2]int{root.stage.index, -1}}
	if err := r.gate.Enter(request); err != nil {
		return err
	}
	defer r.gate.Leave(request)
	var work *Work
	err = guarded(ctx, func() (err error) {
		job := r.newJob(ctx, root, 1)
		work, err = splitter.Split(job)
		root.notes = job.notes
		return err
	})
	if err != nil {
		return err
	}
	key, ranks := root.key, 0
	err = root.grow(work, &ranks)
	root.key = key
	return err
}

func (p *piece) grow(work *Work, ranks *int) (err error) {
	if p.task, err = newTask(p.stage.typ, work.Step); err != nil {
		return err
	}
	p.needs = p.stage.override(work.Needs)
	if p.stage.entry.Device == CPU {
		p.needs.GPUMemory = 0
	} else if p.needs.GPUMemory > 0 {
		p.task.Device = p.stage.entry.Device
	}
	for _, w := range work.Parts {
		part := &piece{stage: p.stage, parent: p, transient: w.Transient}
		if err := part.grow(w, ranks); err != nil {
			return err
		}
		p.parts, p.task.Parts = append(p.parts, part), append(p.task.Parts, part.key)
	}
	*ranks++
	p.key, p.rank = p.task.Key(), *ranks
	return nil
}

// override puts the workflow's resources in place of a task's estimates.
func (n *node) override(needs Needs) Needs {
	needs.CPUs, needs.Memory = cmp.Or(n.needs.CPUs, needs.CPUs, 1), cmp.Or(n.needs.Memory, needs.Memory)
	return needs
}

// wanted reports whether a cached result will do for the piece.
func (r *runner) wanted(p *piece) bool {
	_, fresh := r.fresh.Load(p.key)
	return fresh && !r.measured[p.stage.node] || !r.forced[p.stage.node] && p.previous == nil
}

func (r *runner) lookup(ctx context.Context, p *piece) (err error) {
	if !r.wanted(p) {
		return nil
	}
	if err := r.lookups.Acquire(ctx, 1); err != nil {
		return err
	}
	defer r.lookups.Release(1)
	if p.transient && r.away == nil {
		p.record, err = r.Cache.LookupLocal(ctx, p.key)
	} else {
		p.record, err = r.Cache.Lookup(ctx, p.key)
	}
	return err
}

// survey looks for the parts from the top down, so a cached sum needs none of its terms.
func (r *runner) survey(ctx context.Context, p *piece) error {
	var group errgroup.Group
	for _, part := range p.parts {
		group.Go(func() error {
			if err := r.lookup(ctx, part); err != nil {
				return err
			} else if part.record != nil {
				return r.dropLeftovers(ctx, part, part.record)
			}
			return r.survey(ctx, part)
		})
	}
	return group.Wait()
}

// reached yields p and the pieces below it, but not those below a cached one.
func (p *piece) reached() iter.Seq[*piece] {
	return func(yield func(*piece) bool) {
		for stack := []*piece{p}; len(stack) > 0; {
			top := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if !yield(top) {
				return
			}
			if top.record == nil {
				stack = append(stack, top.parts...)
			}
		}
	}
}
