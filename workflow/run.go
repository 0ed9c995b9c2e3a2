package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/sync/semaphore"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/workflow/internal/gate"
	"github.com/pollux/pollux/workflow/internal/outdir"
)

// ErrFailed is Run's error when a stage failed. The record has the causes.
var ErrFailed = errors.New("a stage failed")

type runner struct {
	Options
	binder
	graph  *Graph
	forced map[*node]bool
	// measured nodes are forced too, and take turns with all others.
	measured     map[*node]bool
	turns        sync.RWMutex
	gate         *gate.Gate
	card         *card
	hinted       sync.Once
	lookingAhead sync.Mutex
	// lookups bounds the files and connections that looking for cached results has open.
	lookups *semaphore.Weighted
	stages  []*stage
	flights sync.Map // this pass's, by flightKey
	fresh   sync.Map // of the keys computed in this run
	losses  map[artifacts.Digest]int
	away    *dispatcher // nil without an Executor, and in a plan
}

func newRunner(graph *Graph, options Options) (*runner, error) {
	options.Jobs, options.Memory = cmp.Or(options.Jobs, runtime.GOMAXPROCS(0)), cmp.Or(options.Memory, 1<<62)
	options.Out = cmp.Or(options.Out, "results")
	options.Log, options.Observer = cmp.Or(options.Log, hclog.NewNullLogger()), cmp.Or(options.Observer, Observer(unobserved{}))
	forced, err := graph.pick(options.Force)
	if err != nil {
		return nil, err
	}
	if options.Baseline != nil && !slices.ContainsFunc(graph.checks, func(c check) bool { return slices.ContainsFunc(c.rules, rule.needsBaseline) }) {
		return nil, errors.New("nothing would be compared with the baseline; add a check with max_drop or max_rise")
	}
	if b := options.Baseline; b != nil && b.Status != runDone {
		return nil, fmt.Errorf("the baseline has the status %q; it must be a run that passed", b.Status)
	}
	measured := graph.measured()
	maps.Copy(forced, measured)
	return &runner{
		Options: options, binder: binder{newFiles(options.Cache), new(toolbox), options.Device}, card: new(card),
		graph: graph, forced: forced, measured: measured, losses: map[artifacts.Digest]int{},
		gate: gate.New(options.Jobs, options.Memory), lookups: semaphore.NewWeighted(16), stages: make([]*stage, len(graph.nodes)),
	}, nil
}

// Run runs the graph, fills the folder of results, and saves the record in both
// that and the cache. It returns the record even with an error, unless it could not start.
func Run(ctx context.Context, graph *Graph, options Options) (*RunRecord, error) {
	r, err := newRunner(graph, options)
	if err != nil {
		return nil, err
	}
	if err := r.checkOut(); err != nil {
		return nil, err
	}
	if err := r.checkGPU(ctx); err != nil {
		return nil, err
	}
	if r.Executor != nil {
		if r.away, err = r.newDispatcher(ctx); err != nil {
			return nil, err
		}
		defer r.away.release()
		defer r.Executor.Close()
	}
	defer context.AfterFunc(ctx, r.stop)()
	record := r.newRecord()
	for record.Status == "" {
		r.pass(ctx)
		if r.mendable(ctx) {
			continue
		}
		err = r.inOut(ctx, func(lingering context.Context, folder *outdir.Folder) error {
			err := r.export(lingering, folder)
			if r.mendable(ctx) {
				return nil
			}
			record.finish(r.stages, ctx.Err() != nil)
			r.judge(ctx, record)
			return errors.Join(err, r.save(ctx, folder, record))
		})
		if err != nil && record.Status == "" {
			record.finish(r.stages, ctx.Err() != nil)
		}
	}
	if err == nil && record.Status == runFailed {
		err = ErrFailed
	} else if err == nil && record.Status == runCheckFailed {
		err = ErrCheckFailed
	}
	return record, cmp.Or(ctx.Err(), explainFullDisk(err))
}

func (r *runner) judge(ctx context.Context, record *RunRecord) {
	record.Checks = judge{r.graph, record, r.Baseline, sync.OnceValue(func() *RunRecord {
		if r.Baseline != nil {
			return r.Baseline
		}
		return lastPassed(ctx, r.Cache, record.Workflow)
	})}.verdicts()
	if record.Status == runDone && slices.ContainsFunc(record.Checks, func(v Verdict) bool { return v.Status == Failed }) {
		record.Status = runCheckFailed
	}
}

// mendable reports whether another pass is worth while. A blob can turn out to be lost
// only when it is read. The next pass then misses its record, and finds all else cached.
func (r *runner) mendable(ctx context.Context) (again bool) {
	const mostLosses = 4 // locally, in the remote, and to a gc
	lost := map[artifacts.Digest]bool{}
	for _, s := range r.stages {
		if cause, ok := errors.AsType[*artifacts.LostError](s.err); ok && !lost[cause.File.Digest] {
			lost[cause.File.Digest] = true
			r.losses[cause.File.Digest]++
			again = again || r.losses[cause.File.Digest] <= mostLosses && ctx.Err() == nil
		}
	}
	return again
}

func isLost(err error) bool {
	_, lost := errors.AsType[*artifacts.LostError](err)
	return lost
}

func explainFullDisk(err error) error {
	if artifacts.IsFullDisk(err) {
		return fmt.Errorf("the disk is full; free some with pollux cache gc, or choose another with --cache or --out: %w", err)
	}
	return err
}

// pass resolves every node as soon as those that it reads are resolved.
func (r *runner) pass(ctx context.Context) {
	r.flights.Clear()
	before := slices.Clone(r.stages)
	for i, n := range r.graph.nodes {
		if earlier := before[i]; earlier == nil || earlier.entry.Status != Failed || isLost(earlier.err) {
			r.stages[i] = &stage{node: n, done: make(chan struct{}), entry: newEntry(n)}
		}
	}
	var all sync.WaitGroup
	for i, s := range r.stages {
		earlier := before[i]
		if s == earlier {
			continue
		}
		all.Go(func() {
			defer close(s.done)
			r.resolve(ctx, s)
			if earlier != nil && earlier.record != nil && s.entry.Status == Cached && earlier.entry.Key == s.entry.Key {
				s.entry.Status, s.entry.Seconds, s.entry.Tasks = earlier.entry.Status, earlier.entry.Seconds, earlier.entry.Tasks
				s.entry.Memory, s.entry.Jobs = earlier.entry.Memory, earlier.entry.Jobs
			} else {
				r.Observer.Finished(s.entry)
			}
		})
	}
	all.Wait()
	for _, s := range r.stages {
		if s.doom != nil {
			s.record = nil
			s.entry.fail(s.doom)
		}
	}
}

// stopAfter starts no more tasks after a failure. Those that are running may finish.
func (r *runner) stopAfter(err error) {
	if err != nil && !r.KeepGoing && !isLost(err) && !errors.Is(err, errMoot) {
		r.stop()
	}
}

func (r *runner) stop() {
	r.gate.Close()
	if r.away != nil {
		r.away.gate.Close()
		r.Executor.Drain()
	}
}
