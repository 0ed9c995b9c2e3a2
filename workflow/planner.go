package workflow

import (
	"context"
	"slices"
	"sync"

	"github.com/pollux/pollux/artifacts"
)

// A planner finds the trees of tasks that a run would have, without running any. It takes the stages in the graph's order.
type planner struct {
	*runner
	// remote has it look for stages in the remote too.
	remote bool
	// tasks are those of the stages whose inputs all exist, and records the results of those that are cached.
	tasks   map[*node]*Task
	records map[*node]*artifacts.Record
	// standIns are for the stages that will run. They are drawn when first wanted.
	standIns map[*node]func() *artifacts.Record
	// certain marks the stages whose errors no stand-in can have caused.
	certain map[*node]bool
}

// newPlanner shares with the run only what that knows of the user's files and tools.
func (r *runner) newPlanner(remote bool) *planner {
	own, _ := newRunner(r.graph, r.Options) // they have passed once
	own.files.sketches, own.files.fileNames, own.tools = new(sketchpad), r.files.fileNames, r.tools
	return &planner{
		runner: own, remote: remote, tasks: map[*node]*Task{}, records: map[*node]*artifacts.Record{},
		standIns: map[*node]func() *artifacts.Record{}, certain: map[*node]bool{},
	}
}

// awaited returns the nodes that n reads and that are not cached.
func (p *planner) awaited(n *node) []*node {
	return slices.DeleteFunc(n.upstream(), func(up *node) bool { return p.records[up] != nil })
}

// findCached describes a stage's inputs in its entry and, if they all exist, looks for its result.
func (p *planner) findCached(ctx context.Context, s *stage) (err error) {
	task, err := p.bind(ctx, s.node, s.entry, func(n *node) *artifacts.Record { return p.records[n] })
	if err != nil || len(p.awaited(s.node)) > 0 {
		return err
	}
	p.tasks[s.node], s.entry.Key = task, task.Key()
	switch {
	case p.forced[s.node]:
	case p.remote:
		p.records[s.node], err = p.Cache.Lookup(ctx, s.entry.Key)
	default:
		p.records[s.node] = p.Cache.Peek(ctx, s.entry.Key)
	}
	return err
}

// foresee splits a stage that is not cached, with stand-ins for the inputs that do not exist yet. It returns nil if one has none.
func (p *planner) foresee(ctx context.Context, s *stage) (*piece, error) {
	task := p.tasks[s.node]
	if task == nil {
		task = p.bindStandIns(ctx, s.node)
	}
	if task == nil {
		return nil, nil
	}
	root := &piece{stage: s, task: task, key: task.Key()}
	if err := p.split(ctx, root); err != nil {
		return nil, err
	}
	for part := range root.reached() {
		if p.wanted(part) {
			part.record = p.Cache.Peek(ctx, part.key)
		}
	}
	if found := root.record; found != nil {
		p.standIns[s.node] = func() *artifacts.Record { return found }
	} else {
		p.standIns[s.node] = sync.OnceValue(func() *artifacts.Record { return p.sketch(ctx, root, task) })
	}
	return root, nil
}

// bindStandIns returns the task that a stage would have if the stand-ins were real, or nil.
func (p *planner) bindStandIns(ctx context.Context, n *node) *Task {
	recordOf := func(up *node) *artifacts.Record {
		if standIn := p.standIns[up]; standIn != nil {
			return standIn()
		}
		return p.records[up]
	}
	if n.typ == commandType || slices.ContainsFunc(n.upstream(), func(up *node) bool { return recordOf(up) == nil }) {
		return nil
	}
	task, _ := p.bind(ctx, n, newEntry(n), recordOf) // a stand-in need not have every file
	return task
}

// vouch marks a node as certain if it is Foreseeable, as are all before it that have no result.
func (p *planner) vouch(n *node) {
	_, foreseeable := n.spec.(Foreseeable)
	p.certain[n] = foreseeable && !slices.ContainsFunc(p.awaited(n), func(up *node) bool { return !p.certain[up] })
}
