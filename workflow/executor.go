package workflow

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/workflow/internal/gate"
)

// An Executor gets orders to a Worker on another machine. It serves one Run.
type Executor interface {
	// Open comes first. When ctx ends, all work is to be cancelled, unless the cause is ErrDetached.
	Open(ctx context.Context, site Site) error
	// Execute returns the worker's receipt, or else an error; and in either case the attempts
	// that it made. It tries again after a machine's fault, but not after the task's own.
	Execute(ctx context.Context, order *Order) (*Receipt, []Attempt, error)
	// Drain lets running tasks finish, and ends the others with ErrStopping.
	Drain()
	// Close comes last, if Open succeeded.
	Close()
}

var (
	// ErrStopping is the error of a task that was not started because the run is ending.
	ErrStopping = gate.ErrClosed
	// ErrDetached is the cause of a run's context that leaves an Executor's jobs for the next run to pick up.
	ErrDetached = errors.New("the terminal has gone")
)

// A Site is what an Executor has of the run.
type Site struct {
	Cache    *artifacts.Cache
	Exchange *artifacts.Exchange
	// Name is the same when a user runs a workflow into the same folder again, and differs between runs that are live.
	Name string
	Log  hclog.Logger
}

// An Order is a task with all that a Worker needs to run it, as plain data.
type Order struct {
	// ID is the same in every run that wants the same done.
	ID string `json:"id"`
	// Stage is a stage's name, and Point that with its combination.
	Stage string        `json:"stage"`
	Point string        `json:"point"`
	Task  *Task         `json:"task"`
	Key   artifacts.Key `json:"key"`
	Parts []Part        `json:"parts,omitempty"`
	Notes []string      `json:"notes,omitempty"`
	// Origins are the names by which the user knows the inputs.
	Origins   map[artifacts.Digest]string `json:"origins,omitempty"`
	Forced    bool                        `json:"forced,omitempty"`
	Transient bool                        `json:"transient,omitempty"`
	// Needs are the type's estimates, or else what is Asked.
	Needs Needs     `json:"needs"`
	Asked Resources `json:"asked"`
	// Lower ranks should go first, so that sums are taken as soon as they can be.
	Rank [2]int `json:"rank"`
}

// A Part is the result of one of a task's parts.
type Part struct {
	Record    *artifacts.Record `json:"record"`
	Transient bool              `json:"transient,omitempty"`
}

// Resources are what a workflow asks for each task of a stage. Zero asks nothing.
type Resources struct {
	CPUs   int           `json:"cpus,omitempty"`
	GPUs   int           `json:"gpus,omitempty"`
	Memory int64         `json:"memory,omitempty"`
	Time   time.Duration `json:"time,omitempty"`
}

// A Receipt is a Worker's answer to an Order: a Record that is in the exchange, or else an Error.
type Receipt struct {
	Record *artifacts.Record `json:"record,omitempty"`
	Error  string            `json:"error,omitempty"`
	// Lost is the input whose loss is the error, and Log what a failed command printed.
	Lost *File `json:"lost,omitempty"`
	Log  *File `json:"log,omitempty"`
	// Patience is how long its files may take to show.
	Patience time.Duration `json:"patience"`
	Usage
}

// Usage is what a Worker saw of one task.
type Usage struct {
	Node    string  `json:"node,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
	// Memory is the peak in bytes.
	Memory int64 `json:"memory,omitempty"`
	// Messages are what the step logged.
	Messages string `json:"messages,omitempty"`
}

// An Attempt is one task's turn in a job, for the run record.
type Attempt struct {
	Job  string `json:"job"`
	Step string `json:"step,omitempty"`
	// State is COMPLETED if it gave the result, and otherwise the scheduler's word for what happened.
	State string `json:"state"`
	// Request is what the scheduler was asked for.
	Request string `json:"request"`
	Usage
}
