// Package slurm is the workflow.Executor for a Slurm cluster, and the program that its jobs run.
//
// A job is one or more orders, written to the run's mailbox in the exchange before sbatch
// is called. Its worker answers each with a report in a second mailbox. So a task is done when
// its report names a stored result, whatever Slurm says; and Slurm's state tells why one is not.
//
// A job's name is random, and also names its orders. That is all the state there is: it
// finds a job whose sbatch timed out, and lets a run pick up the jobs of one that died.
package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/workflow"
)

// Settings are the user's choices. None of them changes a result.
type Settings struct {
	Partition, Account string
	// Flags go to sbatch before ours, so those for memory and time are defaults.
	Flags []string
	// Jobs is the most that are queued or running at once.
	Jobs int
	// Retries is how often a task is submitted again after its job was lost, or ran out of memory or time.
	Retries int
	// Batch is how much short work goes into one job.
	Batch time.Duration
	// Poll is the longest pause between calls of squeue.
	Poll time.Duration
	// Latency is how long a file that one machine wrote may take to show on another.
	Latency time.Duration
	// Scratch is the workers' folder, if not their nodes' temporary one.
	Scratch string
	// Worker is the command of this program that calls Work with its arguments.
	Worker string
}

// An Executor runs tasks as Slurm jobs. Its fields from waiting on belong to one goroutine, loop.
type Executor struct {
	Settings
	workflow.Site
	limits          limits
	program         string
	digest          artifacts.Digest
	orders, reports artifacts.Mailbox
	logs            string

	arrivals        chan *task
	drain           atomic.Bool
	closing, closed chan struct{}

	waiting []*task
	jobs    map[string]*job // by name
	// inherited are the orders in an earlier run's jobs that nobody has asked for yet.
	inherited map[string]legacy
	times     map[string]mean // of the tasks without an estimate, by kind
	room      int             // the size of array that is likely to be taken, after a refusal
	barred    int             // the refusals in a row of a user who has no job
	draining  bool
	proven    bool // a worker has reported, so the set-up is sound
	pace      pace
	warned    map[string]time.Time
	cleaning  sync.WaitGroup
}

// ourFlag matches the flags of sbatch that would hide a job from us, or change what it runs.
var ourFlag = regexp.MustCompile(`^(-[aAcJMpW]|--(array|account|cpus-per-task|job-name|clusters?|partition|wait|wrap|export|export-file|test-only|requeue)(=|$))`)

// New checks the settings. It starts nothing.
func New(s Settings) (*Executor, error) {
	for _, flag := range s.Flags {
		if len(flag) < 2 || flag[0] != '-' {
			return nil, fmt.Errorf("%q is not a flag of sbatch; write each with its value, as in --slurm-flag=--qos=long", flag)
		} else if ourFlag.MatchString(flag) {
			return nil, fmt.Errorf("sbatch's %s is not for --slurm-flag: partition and account have settings of their own, cpus go under a stage's resources, and Pollux needs the rest as they are", flag)
		}
	}
	if s.Jobs < 1 || s.Retries < 0 || s.Poll <= 0 {
		return nil, errors.New("--slurm-jobs and --slurm-poll must be more than 0, and --slurm-retries at least 0")
	}
	return &Executor{
		Settings: s, arrivals: make(chan *task, 1024), closing: make(chan struct{}), closed: make(chan struct{}),
		jobs: map[string]*job{}, inherited: map[string]legacy{}, times: map[string]mean{}, warned: map[string]time.Time{},
	}, nil
}

// Open implements workflow.Executor.
func (e *Executor) Open(ctx context.Context, site workflow.Site) (err error) {
	e.Site, e.logs = site, site.Cache.JobFolder(site.Name+"/logs")
	e.orders, e.reports = mailboxes(site.Exchange, site.Name)
	if e.program, e.digest, err = ownProgram(ctx); err != nil {
		return err
	}
	if err := e.readLimits(ctx); err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(e.logs, 0o777), e.inherit(ctx)); err != nil {
		return err
	}
	go e.loop(ctx)
	return nil
}

func mailboxes(exchange *artifacts.Exchange, run string) (orders, reports artifacts.Mailbox) {
	return exchange.Mailbox(run + "/orders"), exchange.Mailbox(run + "/reports")
}

func ownProgram(ctx context.Context) (string, artifacts.Digest, error) {
	path, err := os.Executable()
	if err != nil {
		return "", artifacts.Digest{}, err
	}
	blob, err := artifacts.Identify(ctx, path)
	return path, blob.Digest, err
}

// Execute implements workflow.Executor.
func (e *Executor) Execute(ctx context.Context, order *workflow.Order) (*workflow.Receipt, []workflow.Attempt, error) {
	t := &task{Order: order, done: make(chan struct{})}
	select {
	case e.arrivals <- t:
	case <-ctx.Done():
	}
	select {
	case <-t.done:
		return t.receipt, t.attempts, t.err
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
}

// Drain implements workflow.Executor.
func (e *Executor) Drain() { e.drain.Store(true) }

// Close implements workflow.Executor.
func (e *Executor) Close() {
	close(e.closing)
	<-e.closed
}

// warn logs a trouble that may last, at most once in five minutes.
func (e *Executor) warn(message string, args ...any) {
	if time.Since(e.warned[message]) > 5*time.Minute {
		e.warned[message] = time.Now()
		e.Log.Warn(message, args...)
	}
}
