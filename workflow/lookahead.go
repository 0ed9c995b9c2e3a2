package workflow

import (
	"context"
	"time"
)

// A stage that is estimated to take worthLookingAhead or longer first has a second, or a
// fiftieth of its time, but at most mostLookingAhead, to find later stages that must fail.
const worthLookingAhead, mostLookingAhead = 5 * time.Second, 30 * time.Second

// lookAhead keeps a long stage from starting if a mistake further on would waste its work.
func (r *runner) lookAhead(ctx context.Context, long *stage) {
	estimate := long.meter.estimate(r.Jobs)
	if estimate < worthLookingAhead || r.measured[long.node] { // whose peak memory must be its own
		return
	}
	r.lookingAhead.Lock()
	defer r.lookingAhead.Unlock()
	p, deadline := r.newPlanner(true), time.Now().Add(min(max(time.Second, estimate/50), mostLookingAhead))
	for _, s := range r.stages {
		if s.finished() {
			p.records[s.node] = s.record
		} else {
			p.vouch(s.node)
		}
	}
	unseen := func(n *node) bool { return p.certain[n] && !r.stages[n.index].foreseen && len(p.awaited(n)) > 0 }
	for _, n := range r.graph.withUpstream(unseen) {
		if !p.certain[n] || time.Now().After(deadline) {
			continue
		}
		err := r.foreseeFailure(ctx, p, n)
		if ctx.Err() != nil {
			return
		}
		if s := r.stages[n.index]; unseen(n) {
			s.foreseen = true
			r.heed(s, err)
		}
	}
}

func (r *runner) foreseeFailure(ctx context.Context, p *planner, n *node) error {
	s := &stage{node: n, entry: newEntry(n)}
	if err := p.findCached(ctx, s); err != nil || p.records[n] != nil {
		return err
	}
	root, err := p.foresee(ctx, s)
	if root == nil {
		return err
	}
	return r.admitToGPU(root)
}

// heed stops the run for a stage's foreseen error, if it has one. With KeepGoing, the stage gets to meet it.
func (r *runner) heed(s *stage, err error) {
	switch {
	case err == nil || isLost(err):
	case r.KeepGoing:
		r.Log.Warn("a later stage will fail", "stage", s.id, "error", err)
	default:
		s.doom = err
		r.stop()
	}
}
