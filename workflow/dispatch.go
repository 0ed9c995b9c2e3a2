package workflow

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/workflow/internal/gate"
)

const (
	// A tiny task holds no more than tinyMemory, and has to download no more than tinyDownload.
	tinyMemory, tinyDownload = 256 << 20, 64 << 20
	// Tiny tasks that together take more than crowdFactor times Options.Tiny go away too.
	crowdFactor = 5
	// mostOrders bounds the claims held, whose cost grows with their number.
	mostOrders = 10_000
)

// A dispatcher is a run's side of its Executor.
type dispatcher struct {
	exchange *artifacts.Exchange
	gate     *gate.Gate
	points   map[string]int // how many combinations each stage has
	release  func()
}

func (r *runner) newDispatcher(ctx context.Context) (*dispatcher, error) {
	d := &dispatcher{exchange: r.Cache.Exchange(ctx), gate: gate.New(mostOrders, 0), points: map[string]int{}}
	for _, n := range r.graph.nodes {
		d.points[n.name]++
	}
	out, _ := filepath.Abs(r.Out)
	cache, err := r.Cache.Identity() // claims hold only among the runs of one cache
	if err != nil {
		return nil, err
	}
	var name artifacts.Key
	for twin := 0; d.release == nil; twin++ { // a live run's jobs are not ours to take or to cancel
		name = sha256.Sum256(fmt.Appendf(nil, "%d %q %q %q %d", os.Getuid(), cache, r.graph.Name, out, twin))
		d.release = r.Cache.Claim(name)
	}
	err = r.Executor.Open(ctx, Site{Cache: r.Cache, Exchange: d.exchange, Name: name.String()[:16], Log: r.Log})
	if err != nil {
		d.release()
	}
	return d, err
}

// confined reports whether all of a node's tasks run in this process.
func (r *runner) confined(n *node) bool { return r.Executor == nil || n.typ.Local || n.volatile() }

// asked is what the workflow asks for the piece. In a stage on the GPU, cards go only to the tasks that use one.
func (p *piece) asked() Resources {
	s := p.stage
	asked := Resources{s.needs.CPUs, s.gpus, s.needs.Memory, s.deadline}
	if p.onGPU() {
		asked.GPUs = max(1, s.gpus)
	} else if s.entry.Device == CUDA {
		asked.GPUs = 0
	}
	return asked
}

// goesAway reports whether a piece is for the Executor. What a command takes is unknown, so it always is.
func (r *runner) goesAway(ctx context.Context, p *piece, parts []*artifacts.Record) bool {
	if r.confined(p.stage.node) {
		return false
	}
	crowd := p.stage.crowd
	if p.parent == nil { // a stage's last task has no others to wait beside
		crowd = p.needs.Seconds
	}
	crowd *= float64(r.away.points[p.stage.name])
	if p.stage.typ == commandType || p.asked() != (Resources{}) || p.needs.Memory > min(tinyMemory, r.Memory) ||
		p.needs.Seconds >= r.Tiny.Seconds() || crowd > crowdFactor*r.Tiny.Seconds() {
		return true
	}
	var download int64
	for _, file := range p.reads(parts) {
		if !r.files.isUsers(file) && !r.Cache.Has(ctx, file.Blob) {
			download += file.Size
		}
	}
	return download > tinyDownload
}

func (r *runner) newOrder(p *piece, parts []*artifacts.Record) *Order {
	order := &Order{
		ID: fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, p.key, r.forced[p.stage.node]))), Stage: p.stage.name, Point: p.stage.id,
		Task: p.task, Key: p.key, Notes: p.notes, Origins: map[artifacts.Digest]string{}, Forced: r.forced[p.stage.node], Transient: p.transient,
		Needs: p.needs, Asked: p.asked(), Rank: [2]int{p.stage.index, p.rank},
	}
	for i, part := range parts {
		order.Parts = append(order.Parts, Part{part, p.parts[i].transient})
	}
	for _, file := range p.task.files() {
		order.Origins[file.Digest] = r.files.origin(file)
	}
	return order
}

// files returns all that the task can read.
func (o *Order) files() []File {
	files := o.Task.files()
	for _, part := range o.Parts {
		files = append(files, part.Record.Files...)
	}
	return files
}

// dispatch is attempt on another machine.
func (r *runner) dispatch(ctx context.Context, p *piece, parts []*artifacts.Record) (*artifacts.Record, error) {
	order, exchange := r.newOrder(p, parts), r.away.exchange
	if err := r.supply(ctx, order); err != nil {
		return nil, err
	}
	receipt, attempts, err := r.Executor.Execute(ctx, order)
	receipt = cmp.Or(receipt, &Receipt{})
	log := cmp.Or(receipt.Record, &artifacts.Record{Log: receipt.Log}).Log
	if log != nil && (exchange.Await(ctx, []File{*log}, receipt.Patience) != nil || r.Cache.Fetch(ctx, *log) != nil) {
		log = nil
	}
	if receipt.Messages != "" {
		r.Log.Info("a worker logged", "stage", p.stage.id, "lines", receipt.Messages)
	}
	p.stage.meter.mu.Lock()
	entry := p.stage.entry
	entry.Jobs, entry.Memory, entry.Log = append(entry.Jobs, attempts...), max(entry.Memory, receipt.Memory), cmp.Or(log, entry.Log)
	p.stage.meter.mu.Unlock()
	switch {
	case err != nil:
		return nil, err
	case receipt.Lost != nil:
		exchange.Lose(*receipt.Lost)
		return nil, &artifacts.LostError{File: *receipt.Lost}
	case receipt.Record == nil:
		return nil, fmt.Errorf("in job %s on %s: %s", attempts[len(attempts)-1].Job, receipt.Node, receipt.Error)
	}
	return receipt.Record, exchange.Accept(ctx, receipt.Record, receipt.Patience)
}

// supply puts the order's inputs where a worker can read them, the user's own files too.
func (r *runner) supply(ctx context.Context, order *Order) error {
	if err := r.lookups.Acquire(ctx, 1); err != nil {
		return err
	}
	defer r.lookups.Release(1)
	err := r.away.exchange.Supply(ctx, order.files(), r.files.source)
	if lost, ok := errors.AsType[*artifacts.LostError](err); ok && r.files.isUsers(lost.File) {
		return changedError(r.files.source(lost.File))
	}
	return err
}

// dropLeftovers drops the terms of a sum that a worker stored after its run had died.
func (r *runner) dropLeftovers(ctx context.Context, sum *piece, stored *artifacts.Record) error {
	for _, part := range sum.parts {
		if r.away == nil || !part.transient {
			continue
		}
		term := &piece{stage: part.stage, key: part.key, transient: true}
		if err := r.lookup(ctx, term); err != nil {
			return err
		}
		if term.record != nil {
			if err := r.Cache.Drop(ctx, term.record, stored); err != nil {
				return err
			}
		}
	}
	return nil
}
