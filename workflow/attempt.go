package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/workflow/internal/gate"
)

func (r *runner) newJob(ctx context.Context, p *piece, cores int) *Job {
	return &Job{
		Context: ctx, Log: r.Log.With("stage", p.stage.id), task: p.task, files: r.files, gate: r.gate, cores: cores, gpus: p.stage.gpus,
		progress: func(fraction float64) { r.advance(p, fraction) }, written: map[string]File{},
	}
}

// attempt runs the step that the task describes. Nothing else of the stage reaches it.
func (r *runner) attempt(ctx context.Context, p *piece, parts []*artifacts.Record, cores int) (*artifacts.Record, error) {
	started := time.Now()
	if p.needs.Memory >= 128<<20 {
		defer debug.FreeOSMemory() // the next task is about to be promised this memory
	}
	if limit := p.stage.deadline; limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("it ran past its time limit of %v", limit))
		defer cancel()
	}
	job := r.newJob(ctx, p, cores)
	if p.previous != nil {
		job.Previous = p.previous.Sources
	}
	for _, part := range parts {
		job.Parts = append(job.Parts, Member{Files: part.Files})
	}
	step, err := p.task.decode(p.stage.typ)
	if err == nil {
		err = r.files.fetch(ctx, p.reads(parts))
	}
	if err == nil {
		err = guarded(ctx, func() error { return step.(Step).Run(job) })
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = cmp.Or(context.Cause(ctx), err)
	}
	used := map[artifacts.Digest]bool{}
	for _, file := range p.task.files() {
		used[file.Digest] = true
	}
	for _, path := range p.stage.paths() {
		if err == nil {
			err = path.recheck(context.WithoutCancel(ctx), used)
		}
	}
	if err != nil {
		p.stage.keepLog(job)
		return nil, err
	}
	if r.measured[p.stage.node] && job.commandPeak > 0 {
		p.stage.entry.Memory = job.commandPeak
	}
	record, err := job.result()
	if err == nil {
		r.complete(record, p, parts, time.Since(started))
	}
	return record, err
}

// complete adds to what a step wrote the things that its record takes from the piece and its parts.
func (r *runner) complete(record *artifacts.Record, p *piece, parts []*artifacts.Record, took time.Duration) {
	record.Key, record.Seconds = p.key, took.Seconds()
	if p.onGPU() {
		record.GPU = r.card.Name
	}
	notes := slices.Clone(p.notes)
	for i, part := range parts {
		record.GPU = cmp.Or(record.GPU, part.GPU)
		record.Seconds, notes = record.Seconds+part.Seconds, append(notes, part.Notes...)
		if !p.parts[i].transient {
			record.Parts = append(record.Parts, part.Key)
		}
	}
	record.Notes = append(notes, record.Notes...)
	if r.forced[p.stage.node] || p.previous != nil {
		record.Replaces = time.Now().UTC()
	}
}

// reads returns the files that a piece is sure to read. A stage's Spec may just pass its inputs on.
func (p *piece) reads(parts []*artifacts.Record) (files []File) {
	if p.task.Step != "" {
		files = p.task.files()
	}
	for _, part := range parts {
		files = append(files, part.Files...)
	}
	return files
}

// guarded turns a panic into an error, and leaves behind work that does not heed its context.
func guarded(ctx context.Context, work func() error) error {
	result := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				result <- gate.Panicked(cause)
			}
		}()
		result <- work()
	}()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-result:
		return err
	case <-time.After(killAfter + 200*time.Millisecond):
		return context.Cause(ctx)
	}
}
