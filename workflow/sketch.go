package workflow

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"sync"

	"github.com/pollux/pollux/artifacts"
)

// A Sketcher is a stage that can quickly write stand-ins for its results, right in their sizes
// and names if not in their numbers. Plan gives them to the Split of the stages that read it,
// to estimate those too. They are never stored, and the stage's own inputs may be stand-ins.
type Sketcher interface {
	Sketch(job *Job) error
}

// A Foreseeable stage can be judged before its inputs exist. Its Split fails only for their names and sizes,
// never for computed numbers; and given the true names and sizes, any stand-in that it writes has them too.
// A run that finds such a stage bound to fail stops before the long stages in front of it.
type Foreseeable interface {
	Foreseeable()
}

// Rehearse runs quick work in earnest, for a Sketch. What its top task wrote is in the job's result, and is returned.
func (j *Job) Rehearse(work *Work) (Member, error) {
	j.Parts = make([]Member, len(work.Parts))
	errs := make([]error, len(work.Parts)+1)
	errs[len(work.Parts)] = j.Parallel(len(work.Parts), func(i int) {
		part := &Job{Context: j.Context, Log: j.Log, task: ownTask(), files: j.files, gate: j.gate, cores: 1, progress: j.progress, written: map[string]File{}}
		j.Parts[i], errs[i] = part.Rehearse(work.Parts[i])
	})
	if err := firstCause(errs); err != nil {
		return Member{}, err
	}
	if err := work.Step.Run(j); err != nil {
		return Member{}, err
	}
	record, err := j.result()
	if err != nil {
		return Member{}, err
	}
	return Member{Files: record.Files}, nil
}

// ownTask is for a job that is no part of a run: it has a Folder of its own, and no GPU.
func ownTask() *Task { return &Task{Step: rand.Text()} }

// sketch returns a stage's stand-in, or nil if it has none.
func (r *runner) sketch(ctx context.Context, root *piece, task *Task) (record *artifacts.Record) {
	spec, _ := task.decode(root.stage.typ) // splitting has decoded it once already
	sketcher, ok := spec.(Sketcher)
	if !ok {
		return nil
	}
	job := r.newJob(ctx, root, r.Jobs)
	job.task, job.progress = ownTask(), func(float64) {}
	if guarded(ctx, func() error { return sketcher.Sketch(job) }) == nil {
		record, _ = job.result()
	}
	return record
}

// A sketchpad holds in memory the files that are written while planning.
type sketchpad struct{ blobs sync.Map }

func (s *sketchpad) write(write func(io.Writer) error) (artifacts.Blob, error) {
	var content bytes.Buffer
	blob, err := artifacts.Measure(&content, write)
	s.blobs.LoadOrStore(blob, content.Bytes())
	return blob, err
}

func (s *sketchpad) open(blob artifacts.Blob) (io.Reader, bool) {
	if s != nil {
		if content, ok := s.blobs.Load(blob); ok {
			return bytes.NewReader(content.([]byte)), true
		}
	}
	return nil, false
}
