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
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/sync/semaphore"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/workflow/internal/gate"
	"github.com/pollux/pollux/workflow/internal/outdir"
)

// Options say how to run. None of them but the Device changes a result.
type Options struct {
	Cache *artifacts.Cache
	// Out is the folder for results.
	Out string
	// Jobs is the number of cores to use, and Memory the bytes that running tasks may need in all.
	Jobs   int
	Memory int64
	// Device is for the stages whose type can use a GPU. It enters their keys.
	Device Device
	// OpenGPU is called once, if a task is to run on this machine's GPU. Its error is for the user.
	OpenGPU func() (GPU, error)
	// GPUName, if set, is asked at most once whether a GPU stands idle beside a long stage. It returns "" for none.
	GPUName func() string
	// Pace is how many times longer than Needs.Seconds this machine takes, for Plan.
	Pace float64
	// Force names stages to run even if they are cached.
	Force []string
	// KeepGoing runs all that does not depend on a failed stage.
	KeepGoing bool
	// Baseline is the run that max_drop and max_rise compare with.
	Baseline *RunRecord
	// Documents, if set, makes files about the finished run for the folder of results, by name.
	Documents func(*RunRecord) map[string][]byte
	// Release is the program's version, and Kernels its vector instructions, for the record.
	Release, Kernels string
	Log              hclog.Logger
	Observer         Observer
	// Executor, if set, runs all but the tiny tasks elsewhere, and Jobs and Memory bound only those. A task is tiny if its estimate is under Tiny.
	Executor Executor
	Tiny     time.Duration
}

// An Observer follows a run. It is called from many goroutines.
type Observer interface {
	// Progress is first called, with 0, when the stage starts to compute.
	Progress(id string, fraction float64)
	Finished(entry *Entry)
}

type unobserved struct{}

func (unobserved) Progress(string, float64) {}
func (unobserved) Finished(*Entry)          {}

// ErrFailed is Run's error when a stage failed. The record has the causes.
var ErrFailed = errors.New("a stage failed")

type runner struct {
	Options
	binder
	graph  *Graph
	forced map[*node]bool
	// measured nodes are forced too, and take turns with all others.
	measured map[*node]bool
	turns    sync.RWMutex
	gate     *gate.Gate
	card     *card
	hinted   sync.Once
	// lookups bounds the files and connections that looking for cached results has open.
	lookups *semaphore.Weighted
	stages  []*stage
	flights sync.Map // this pass's, by flightKey
	fresh   sync.Map // of the keys computed in this run
	losses  map[artifacts.Digest]int
	away    *dispatcher // nil without an Executor, and in a plan
}

// A stage is a node's state in one pass.
type stage struct {
	*node
	done   chan struct{}
	entry  *Entry
	record *artifacts.Record
	err    error
	meter  meter
	crowd  float64 // the estimated seconds of its tiny tasks
}

// keepLog shows what a task printed before it failed or was stopped.
func (s *stage) keepLog(job *Job) {
	job.mu.Lock()
	defer job.mu.Unlock()
	if job.log != nil {
		s.entry.Log = job.log
	}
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

func isFullDisk(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

func explainFullDisk(err error) error {
	if isFullDisk(err) {
		return fmt.Errorf("the disk is full; free some with pollux cache gc, or choose another with --cache or --out: %w", err)
	}
	return err
}

// pass resolves every node as soon as those that it reads are resolved.
func (r *runner) pass(ctx context.Context) {
	r.flights.Clear()
	var all sync.WaitGroup
	for i, n := range r.graph.nodes {
		earlier, s := r.stages[i], &stage{node: n, done: make(chan struct{}), entry: newEntry(n)}
		if earlier != nil && earlier.entry.Status == Failed && !isLost(earlier.err) {
			continue
		}
		r.stages[i] = s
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
}

func (r *runner) resolve(ctx context.Context, s *stage) {
	for _, n := range s.upstream() {
		if <-r.stages[n.index].done; r.stages[n.index].record == nil {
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
		if s.entry.describe(s.node, s.record); r.measured[s.node] && s.entry.Jobs != nil {
			s.entry.Seconds = s.record.Seconds // a check is not of the wait in a queue
		}
	case errors.Is(s.err, gate.ErrClosed) || ctx.Err() != nil:
		s.err = nil
	case !isLost(s.err): // which another pass may mend
		s.entry.fail(s.err)
		r.stopAfter(s.err)
	}
}

// stopAfter starts no more tasks after a failure. Those that are running may finish.
func (r *runner) stopAfter(err error) {
	if err != nil && !r.KeepGoing && !isLost(err) && !errors.Is(err, errMoot) {
		r.stop()
	}
}

func (r *runner) stop() {
	if r.gate.Close(); r.away != nil {
		r.away.gate.Close()
		r.Executor.Drain()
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
		r.hintAtGPU(s)
		return r.compute(ctx, root)
	})
}

// A meter adds up the progress of a stage's tasks, by their estimated times.
type meter struct {
	mu          sync.Mutex
	started     time.Time
	done, total float64
}

func (m *meter) elapsed() time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.started.IsZero() {
		return 0
	}
	return time.Since(m.started)
}

// advance sets how much of a piece is done.
func (r *runner) advance(p *piece, fraction float64) {
	m := &p.stage.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.started.IsZero() {
		m.started = time.Now()
		r.Observer.Progress(p.stage.id, 0)
	}
	if fraction = min(fraction, 1); fraction > p.progress {
		m.done, p.progress = m.done+(fraction-p.progress)*p.weight(), fraction
		r.Observer.Progress(p.stage.id, min(1, m.done/m.total))
	}
}
