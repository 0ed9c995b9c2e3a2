package workflow

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/workflow/internal/gate"
)

// A Job is a step's view of the run. Its methods may be called from several goroutines.
type Job struct {
	// Context ends when the run is stopped or the task's time is up.
	Context context.Context
	Log     hclog.Logger
	// Parts are the results of the Work's parts, in order.
	Parts []Member
	// Previous has the sources of a Volatile stage's cached result, if there is one.
	Previous []artifacts.Source

	task     *Task
	files    *files
	gate     *gate.Gate
	cores    int
	gpus     int
	progress func(fraction float64)

	mu      sync.Mutex
	written map[string]File
	sources []artifacts.Source
	folder  string
	notes   []string
	// commandPeak is the memory of a command's largest process.
	commandPeak int64
	log         *File
}

// Parallel calls body(0) to body(n-1) on the task's cores and any idle ones, and
// waits. It stops early, with an error, when the Context ends.
func (j *Job) Parallel(n int, body func(i int)) error {
	return j.gate.Loop(j.Context, j.cores, n, body)
}

// OnGPU reports, in Split, whether the stage is to use the GPU, and in Run whether this task is. In Sketch it is false.
func (j *Job) OnGPU() bool { return j.task.Device == CUDA }

// Progress reports how much of the task is done, from 0 to 1.
func (j *Job) Progress(fraction float64) { j.progress(fraction) }

// Note tells the user something that they should know about the result. It is
// stored with it, and shown again whenever the result comes from the cache.
func (j *Job) Note(format string, args ...any) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.notes = append(j.notes, fmt.Sprintf(format, args...))
}

// Read passes read the file's content, and the name by which the user knows it, for
// errors. It checks the content afterwards, so use what was read only if it returns nil.
func (j *Job) Read(file File, read func(name string, r io.Reader) error) error {
	return j.files.read(j.Context, file, func(r io.Reader) error { return read(j.Origin(file), r) })
}

// Origin is the name by which the user knows a file. It is for errors only: it is not in the key.
func (j *Job) Origin(file File) string { return j.files.origin(file) }

// Parse is Read for a function that returns what it read.
func Parse[T any](j *Job, file File, parse func(name string, r io.Reader) (T, error)) (result T, err error) {
	err = j.Read(file, func(name string, r io.Reader) (err error) {
		result, err = parse(name, r)
		return err
	})
	return result, err
}

// ReadJSON reads a file that WriteJSON wrote.
func ReadJSON[T any](j *Job, file File) (T, error) {
	return Parse(j, file, func(_ string, r io.Reader) (v T, err error) { return v, json.NewDecoder(r).Decode(&v) })
}

// Write adds a file to the result.
func (j *Job) Write(name string, write func(io.Writer) error) error {
	_, err := j.Store(name, write)
	return err
}

// Store is Write that also returns the file.
func (j *Job) Store(name string, write func(io.Writer) error) (File, error) {
	blob, err := j.files.write(write)
	if err != nil {
		return File{}, err
	}
	file := File{Name: name, Blob: blob}
	return file, j.add(file)
}

// WriteJSON adds a file that holds v.
func WriteJSON[T any](j *Job, name string, v T) error {
	return j.Write(name, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(v)
	})
}

// Keep adds a file of an input or a part to the result. If it is in the cache, nothing is copied.
func (j *Job) Keep(name string, file File) error {
	if j.files.isUsers(file) {
		return j.Write(name, func(w io.Writer) error { return j.files.read(j.Context, file, artifacts.CopyTo(w)) })
	}
	return j.add(File{Name: name, Blob: file.Blob})
}

// Folder returns a folder to work in. It goes when the task succeeds; after a failure
// or a kill, the next attempt finds what this one left. On a cluster that holds for a
// task of a minute or more, if the nodes share a folder and not only a bucket.
func (j *Job) Folder() (_ string, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.folder, err = j.files.partial(j.task.Key())
	return j.folder, err
}

// Move adds a file in the Folder to the result, without copying it.
func (j *Job) Move(name, path string) (file File, err error) {
	if file.Blob, err = j.files.cache.Adopt(j.Context, path); err != nil {
		return File{}, err
	}
	file.Name = name
	return file, j.add(file)
}

// Cite puts the address of one of the result's files into the run record.
func (j *Job) Cite(source artifacts.Source) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.sources = append(j.sources, source)
}

func (j *Job) add(file File) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.written[file.Name] = file
	return artifacts.CheckName(file.Name)
}

// result describes what the step wrote.
func (j *Job) result() (*artifacts.Record, error) {
	if j.folder != "" {
		artifacts.RemoveScratch(j.folder)
	}
	record := &artifacts.Record{Maker: j.task.maker(), Notes: j.notes, Log: j.log, Sources: j.sources}
	record.Files = slices.SortedFunc(maps.Values(j.written), func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	file, ok := j.written[MetricsFile]
	if !ok {
		return record, nil
	}
	var text bytes.Buffer
	if err := j.files.read(context.WithoutCancel(j.Context), file, artifacts.CopyTo(&text)); err != nil {
		return nil, err
	}
	var problems []string
	record.Metrics, problems = ParseMetrics(text.Bytes())
	record.Notes = append(record.Notes, problems...)
	return record, nil
}
