package slurm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/workflow"
)

// A job's exit status is all that a worker can say when it cannot reach the exchange. The last two are the shell's.
const (
	exitTaskFailed    = 10
	exitOtherProgram  = 11
	exitNoExchange    = 12
	exitNoScratch     = 13
	exitNotExecutable = 126
	exitNoProgram     = 127
)

// An Exit is a worker's error, with the status that its process must end with.
type Exit struct {
	error
	Status int
}

// A Host is what a worker takes from the program that it is part of.
type Host struct {
	Types   workflow.Catalogue
	OpenGPU func() (workflow.GPU, error)
	// Open opens an exchange's address.
	Open func(address string) (artifacts.Backend, error)
	Log  hclog.InterceptLogger
}

// Work runs a job, given the arguments in its script. Its error is an Exit.
func Work(ctx context.Context, host Host, args []string) error {
	// The digest comes first in every release, as nothing else of another's is sure to make sense.
	if path, digest, err := ownProgram(ctx); err != nil || len(args) != 7 || args[0] != digest.String() {
		return Exit{errors.Join(fmt.Errorf("%s is not the program that submitted this job", path), err), exitOtherProgram}
	}
	address, run, scratch, digests, name := args[1], args[2], args[4], strings.Split(args[5], ","), args[6]
	latency, _ := time.ParseDuration(args[3])
	lasting := context.WithoutCancel(ctx) // a stopped task's log is still to be sent
	cache, closeCache, err := openScratch(lasting, scratch, host.Log)
	if err != nil {
		return Exit{err, exitNoScratch}
	}
	defer closeCache()
	backend, err := host.Open(address)
	if err != nil {
		return Exit{err, exitNoExchange}
	}
	exchange := cache.Join(lasting, backend)
	orders, reports := mailboxes(exchange, run)
	var m manifest
	text, err := artifacts.Receive[json.RawMessage](ctx, orders, name, latency)
	if err == nil && !slices.Contains(digests, digestOf(text)) {
		err = errors.New("they have changed since it was submitted")
	}
	if err = cmp.Or(err, json.Unmarshal(text, &m)); err != nil {
		return Exit{fmt.Errorf("cannot read this job's orders: %w", err), exitNoExchange}
	}
	if m.Memory > 0 {
		debug.SetMemoryLimit(max(m.Memory/10*8, 64<<20))
	}
	worker := &workflow.Worker{Types: host.Types, Cache: cache, Exchange: exchange, Run: run, Cores: m.Cores, OpenGPU: host.OpenGPU, Patience: latency, Log: host.Log}
	return m.carryOut(ctx, worker, func(i int, r report) error { return artifacts.Send(lasting, reports, jobName(name, i), r) })
}

// carryOut performs the orders in turn. When the window closes, it hands back those not started, for other jobs to take.
func (m manifest) carryOut(ctx context.Context, worker *workflow.Worker, send func(int, report) error) (err error) {
	var started atomic.Int64
	started.Store(1)
	handBack := sync.OnceFunc(func() {
		for i := int(started.Swap(int64(len(m.Orders)))); i < len(m.Orders) && ctx.Err() == nil; i++ {
			_ = send(i, report{}) // else the job's end tells
		}
	})
	defer handBack()
	defer time.AfterFunc(m.Window, handBack).Stop()
	for i := 0; i < len(m.Orders) && ctx.Err() == nil; i = int(started.Add(1)) - 1 {
		order := m.Orders[i]
		worker.Log.Debug("starting", "stage", order.Point, "step", order.Task.Step)
		receipt := worker.Perform(ctx, order)
		if receipt.Record == nil {
			worker.Log.Debug("failed", "stage", order.Point, "error", receipt.Error)
			err = Exit{errors.New("a task failed"), exitTaskFailed}
		}
		if err := send(i, report{receipt}); err != nil {
			return Exit{fmt.Errorf("cannot send a report: %w", err), exitNoExchange}
		}
	}
	return cmp.Or(ctx.Err(), err)
}

// openScratch opens an empty cache inside one that a user's workers on a node share, so that each clears what a killed one left.
func openScratch(ctx context.Context, folder string, log hclog.Logger) (cache *artifacts.Cache, closeBoth func(), err error) {
	node, _ := os.Hostname() // the folder may be on a file system whose locks hold on one node only
	folder = filepath.Join(cmp.Or(folder, os.Getenv("SLURM_TMPDIR"), os.TempDir()), fmt.Sprintf("pollux-%d-%s", os.Getuid(), node))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, nil, err
	}
	if info, err := os.Lstat(folder); err != nil || !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return nil, nil, fmt.Errorf("%s is not a folder of this user's", folder)
	}
	outer, err := artifacts.Open(ctx, folder, log)
	if err != nil {
		return nil, nil, err
	}
	if folder, err = outer.Scratch(); err == nil {
		cache, err = artifacts.Open(ctx, folder, log)
	}
	if err != nil {
		outer.Close(ctx)
		return nil, nil, err
	}
	return cache, func() { cache.Close(ctx); outer.Close(ctx) }, nil
}
