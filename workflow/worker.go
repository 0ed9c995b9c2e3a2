package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/workflow/internal/gate"
)

// A Worker runs orders, one at a time, in a cache of its own that has joined the run's exchange.
type Worker struct {
	Types    Catalogue
	Cache    *artifacts.Cache
	Exchange *artifacts.Exchange
	Cores    int
	// Run is the Name of the Site that the orders are from.
	Run string
	// OpenGPU is as in Options.
	OpenGPU func() (GPU, error)
	// Patience is how long a file that another machine stored may take to show.
	Patience time.Duration
	Log      hclog.InterceptLogger

	tools toolbox
	card  card
}

// mostMessages is how many bytes of a step's log lines, the last ones, a receipt carries.
const mostMessages = 4 << 10

// worthResuming is the estimate from which a task works in the exchange, where the next job finds what it left. Others have the node's quicker disk.
const worthResuming = time.Minute

// Perform runs an order, unless the exchange has its result already, and stores the result there.
func (w *Worker) Perform(ctx context.Context, order *Order) *Receipt {
	var messages strings.Builder
	sink := hclog.NewSinkAdapter(&hclog.LoggerOptions{Output: &messages, Level: hclog.Info, DisableTime: true})
	w.Log.RegisterSink(sink)
	s := &stage{node: &node{id: order.Point, gpus: order.Asked.GPUs}, entry: &Entry{}}
	started, peak := time.Now(), startMeasuring()
	record, err := w.obtain(ctx, order, s)
	w.Log.DeregisterSink(sink)
	receipt := &Receipt{Record: record, Patience: w.Patience, Usage: Usage{
		Seconds: time.Since(started).Seconds(), Memory: cmp.Or(s.entry.Memory, peak()),
		Messages: strings.TrimSpace(messages.String()[max(0, messages.Len()-mostMessages):]),
	}}
	receipt.Node, _ = os.Hostname()
	if err == nil {
		return receipt
	}
	receipt.Record, receipt.Error = nil, err.Error()
	if artifacts.IsFullDisk(err) {
		receipt.Error = fmt.Sprintf("a disk is full, either that of the shared cache or the node's scratch folder: %v", err)
	}
	if lost, ok := errors.AsType[*artifacts.LostError](err); ok {
		receipt.Lost = &lost.File
	}
	if log := s.entry.Log; log != nil && w.Exchange.Supply(context.WithoutCancel(ctx), []File{*log}, func(File) string { return "" }) == nil {
		receipt.Log = log
	}
	return receipt
}

func (w *Worker) obtain(ctx context.Context, order *Order, s *stage) (*artifacts.Record, error) {
	if !order.Forced {
		if record, err := w.Cache.Lookup(ctx, order.Key); record != nil || err != nil {
			return record, err
		}
	}
	var err error
	if s.typ, err = w.typeOf(ctx, order.Task); err != nil {
		return nil, err
	}
	if order.Task.Device == CUDA {
		if err := w.card.provide(w.OpenGPU, order.Needs.GPUMemory); err != nil {
			return nil, err
		}
	}
	if err := w.Exchange.Await(ctx, order.files(), w.Patience); err != nil {
		return nil, err
	}
	r := &runner{
		Options: Options{Cache: w.Cache, Log: w.Log, Observer: unobserved{}}, binder: binder{files: newFiles(w.Cache)}, gate: gate.New(0, 0), card: &w.card,
		forced: map[*node]bool{s.node: order.Forced}, measured: map[*node]bool{s.node: true},
	}
	if order.Needs.Seconds >= worthResuming.Seconds() {
		r.files.partial = func(key artifacts.Key) (string, error) { return w.Exchange.Partial(w.Run, key) }
	}
	maps.Copy(r.files.origins, order.Origins)
	p := &piece{stage: s, task: order.Task, key: order.Key, notes: order.Notes}
	var parts []*artifacts.Record
	for _, part := range order.Parts {
		p.parts, parts = append(p.parts, &piece{transient: part.Transient}), append(parts, part.Record)
	}
	record, err := r.attempt(ctx, p, parts, w.Cores)
	// A scheduler signals a command itself, which may then end well with half its work done.
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return nil, err
	}
	return w.Exchange.Publish(record)
}

// typeOf returns a task's type, after checking that this machine has what the task's key stands for.
func (w *Worker) typeOf(ctx context.Context, task *Task) (*Type, error) {
	if task.Type != commandType.Name {
		if typ := w.Types.Find(task.Type); typ != nil && typ.Version == task.Version {
			return typ, nil
		}
		return nil, fmt.Errorf("this program lacks version %d of the stage type %s", task.Version, task.Type)
	}
	step, err := task.decode(commandType)
	if err != nil {
		return nil, err
	}
	keyed := step.(command)
	here, err := keyed.resolve(ctx, &w.tools, w.Cache)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(keyed.Env)), slices.Sorted(maps.Keys(keyed.Tools))) {
		if here.Env[name] != keyed.Env[name] || here.Tools[name] != keyed.Tools[name] {
			return nil, fmt.Errorf("%q, under tools or env, is not the same here as on the submitting machine, so the result would not be what its key says; "+
				"use one that all machines share, or start the run on a node", name)
		}
	}
	for _, name := range union(keyed.Files, here.Files) {
		if here.Files[name] != keyed.Files[name] {
			return nil, fmt.Errorf("%s, which the command names, is not the same here as it was on the submitting machine; give it under in", name)
		}
	}
	return commandType, nil
}
