package workflow

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/cpuid/v2"

	"github.com/pollux/pollux/artifacts"
)

// The files about a run as a whole, in the folder of results. Options.Documents makes all but the record.
const (
	RecordFile     = "run.json"
	SweepFile      = "sweep.tsv"
	SweepMeansFile = "sweep_means.tsv"
	JUnitFile      = "checks.xml"
	MarkdownFile   = "checks.md"
)

var ownFiles = []string{RecordFile, SweepFile, SweepMeansFile, JUnitFile, MarkdownFile}

const recordFormat = 1

// The statuses of a run.
const (
	runDone        = "done"
	runFailed      = "failed"
	runCheckFailed = "check failed"
	runInterrupted = "interrupted"
)

// A RunRecord tells what a run was asked, and what came of it.
type RunRecord struct {
	Format   int    `json:"format"`
	ID       string `json:"id"`
	Workflow string `json:"workflow"`
	// Status is done, failed, check failed or interrupted.
	Status  string    `json:"status"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	Release string    `json:"release"`
	Machine Machine   `json:"machine"`
	// WorkingFolder is where the Request's relative paths start.
	WorkingFolder string  `json:"working_folder"`
	Request       Request `json:"request"`
	Device        Device  `json:"device,omitempty"`
	// Params are the workflow's parameters that are not swept.
	Params Values    `json:"params"`
	Stages []*Entry  `json:"stages"`
	Checks []Verdict `json:"checks,omitempty"`
}

// A Machine is where a run took place.
type Machine struct {
	OS     string `json:"os"`
	Arch   string `json:"arch"`
	Cores  int    `json:"cores"`
	Jobs   int    `json:"jobs"`
	Memory int64  `json:"memory"`
	// Processor is its model, and Kernels the vector instructions that the stages used.
	Processor string `json:"processor,omitempty"`
	Kernels   string `json:"kernels,omitempty"`
	Go        string `json:"go,omitempty"`
	// GPU names its card, if the run used it.
	GPU string `json:"gpu,omitempty"`
}

func (m Machine) String() string {
	parts := []string{m.OS + "/" + m.Arch, m.Processor, fmt.Sprint(m.Cores, " cores"), m.Kernels, m.GPU, m.Go}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// Values maps names to numbers, texts, booleans or lists.
type Values map[string]json.RawMessage

func (v Values) settings() (settings []Setting) {
	for _, name := range slices.Sorted(maps.Keys(v)) {
		settings = append(settings, Setting{name, Show(v[name])})
	}
	return settings
}

func valuesOf(settings []Setting) Values {
	values := Values{}
	for _, s := range settings {
		values[s.Name] = json.RawMessage(s.Value)
		if !json.Valid(values[s.Name]) || strings.ContainsAny(s.Value[:1], `"{n `) {
			values[s.Name], _ = json.Marshal(s.Value)
		}
	}
	return values
}

// A Status is what became of a stage.
type Status string

// A stage is skipped if one that it reads failed, or the run stopped first.
const (
	Ran     Status = "ran"
	Cached  Status = "cached"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// An Entry is one stage at one combination.
type Entry struct {
	// ID is the name and the combination, which is also the folder of its results.
	ID      string `json:"id"`
	Name    string `json:"name"`
	Uses    string `json:"uses"`
	Version int    `json:"version"`
	// Device is the one in its key, and GPU names the card that computed its result, whenever that was.
	Device Device `json:"device,omitempty"`
	GPU    string `json:"gpu,omitempty"`
	// With has the stage's own parameters, defaults included, Sweep the swept ones that reach it, and Params both.
	Params Values                 `json:"params"`
	With   Values                 `json:"with"`
	Sweep  Values                 `json:"sweep"`
	Inputs map[string][]InputFile `json:"inputs,omitempty"`
	Status Status                 `json:"status"`
	Key    artifacts.Key          `json:"key,omitzero"`
	// Seconds is the time from its first task's start to its last one's end, in this
	// run. TaskSeconds adds up the times of all its tasks, whenever they ran.
	Seconds     float64 `json:"seconds"`
	TaskSeconds float64 `json:"task_seconds"`
	// Memory is its peak in bytes. It is measured by workers, and otherwise only for a check, which makes the stage run afresh and alone.
	Memory  int64              `json:"memory,omitempty"`
	Tasks   TaskCounts         `json:"tasks"`
	Metrics map[string]float64 `json:"metrics"`
	Notes   []string           `json:"notes,omitempty"`
	Results []File             `json:"results,omitempty"`
	Sources []artifacts.Source `json:"sources,omitempty"`
	Log     *File              `json:"log,omitempty"`
	Error   string             `json:"error,omitempty"`
	// Jobs are the attempts at its tasks that an Executor made in this run.
	Jobs []Attempt `json:"jobs,omitempty"`
}

// TaskCounts tell how much of a stage that ran was found in the cache.
type TaskCounts struct {
	Ran    int `json:"ran"`
	Cached int `json:"cached"`
}

func newEntry(n *node) *Entry {
	return &Entry{ID: n.id, Name: n.name, Uses: n.typ.Name, Version: n.typ.Version, With: Values{}, Sweep: valuesOf(n.sweep), Status: Skipped, Metrics: map[string]float64{}}
}

func (e *Entry) describe(n *node, record *artifacts.Record) {
	e.Status, e.TaskSeconds, e.Notes, e.Results, e.Log = Cached, record.Seconds, record.Notes, n.results(record.Files), record.Log
	e.Sources, e.GPU = record.Sources, record.GPU
	maps.Copy(e.Metrics, record.Metrics)
	if e.Tasks.Ran > 0 {
		e.Status = Ran
	}
}

func (e *Entry) fail(err error) {
	e.Status, e.Error, e.Results = Failed, explainFullDisk(err).Error(), nil
}

func (r *runner) newRecord() *RunRecord {
	now := time.Now().UTC()
	folder, _ := os.Getwd()
	return &RunRecord{
		Format: recordFormat, ID: now.Format("20060102-150405.000-") + strings.ToLower(rand.Text()[:4]), Workflow: r.graph.Name, Started: now, Release: r.Release,
		Machine:       Machine{runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), r.Jobs, r.Memory, cpuid.CPU.BrandName, r.Kernels, runtime.Version(), r.card.Name},
		WorkingFolder: folder, Request: r.graph.Request, Device: r.Device, Params: valuesOf(r.graph.params),
	}
}

func (record *RunRecord) finish(stages []*stage, interrupted bool) {
	record.Status, record.Seconds = runDone, time.Since(record.Started).Seconds()
	for _, s := range stages {
		if isLost(s.err) && !interrupted {
			s.entry.fail(fmt.Errorf("%w, and no stage of this run makes it; run the stage that made this input again", s.err))
		}
		s.entry.Params = maps.Clone(s.entry.Sweep)
		maps.Copy(s.entry.Params, s.entry.With)
		record.Stages = append(record.Stages, s.entry)
		if s.entry.Status == Failed {
			record.Status = runFailed
		}
	}
	if interrupted {
		record.Status = runInterrupted
	}
}

// JSON returns the record as it is saved.
func (record *RunRecord) JSON() []byte {
	data, _ := json.MarshalIndent(record, "", " ") // all of it has been checked to be finite and valid
	return append(data, '\n')
}

// workflowSuffix ends the names of a workflow's saved runs, so that they can be found without reading the others.
func workflowSuffix(workflow string) string {
	return fmt.Sprintf("-%.4x.json", sha256.Sum256([]byte(workflow)))
}

// ReadRunRecord reads a record that this or an earlier release wrote.
func ReadRunRecord(data []byte) (*RunRecord, error) {
	var record RunRecord
	if err := json.Unmarshal(data, &record); err != nil {
		return nil, fmt.Errorf("not a run record: %w", err)
	}
	if record.Format != recordFormat {
		return nil, fmt.Errorf("not a run record of format %d; a later Pollux may have written it", recordFormat)
	}
	if slices.Contains(record.Stages, nil) {
		return nil, errors.New("not a run record: one of its stages is null")
	}
	return &record, nil
}
