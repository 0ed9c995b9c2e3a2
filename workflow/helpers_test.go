package workflow_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/workflow"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func want[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got  %v\nwant %v", got, want)
	}
}

func writeText(job *workflow.Job, text string) error {
	return job.Write("text.txt", func(w io.Writer) error { return artifacts.CopyTo(w)(strings.NewReader(text)) })
}

func readText(job *workflow.Job, file workflow.File) (string, error) {
	data, err := workflow.Parse(job, file, func(_ string, r io.Reader) ([]byte, error) { return io.ReadAll(r) })
	return string(data), err
}

// say writes its inputs' texts and then its word.
type say struct {
	After workflow.Input `in:"after" kinds:"text" list:"true" optional:"true"`
	File  workflow.File  `in:"file" file:"text.txt" optional:"true"`
	Word  string         `with:"word" default:"hi"`
	Count int            `with:"count" default:"1" min:"0" max:"1000"`
	Rate  float64        `with:"rate" default:"0.5"`
	Mode  string         `with:"mode" default:"plain" oneof:"plain,fail,panic,block"`
	Loud  *bool          `with:"loud"`
	Sizes []int          `with:"sizes"`
}

func (s say) Run(job *workflow.Job) error {
	var texts []string
	files := []workflow.File{s.File}
	for _, member := range s.After {
		files = append(files, member.File("text.txt"))
	}
	for _, file := range files {
		if workflow.Given(file) {
			part, err := readText(job, file)
			if texts = append(texts, part); err != nil {
				return err
			}
		}
	}
	if err := writeText(job, strings.Join(append(texts, strings.Repeat(s.Word, s.Count)), " ")); err != nil {
		return err
	}
	switch s.Mode {
	case "fail":
		return errors.New("as asked")
	case "panic":
		return job.Parallel(4, func(int) { panic("as asked") })
	case "block":
		time.Sleep(time.Hour)
	}
	return nil
}

// tally adds up the numbers below N, in a tree of transient sums.
type tally struct {
	N      int    `with:"n" default:"8"`
	Memory int    `with:"memory" default:"10"`
	Disk   int    `with:"disk" default:"0"`
	Unit   string `with:"unit" default:""`
}

type addUp struct {
	Own  int    `with:"own"`
	Unit string `with:"unit"`
}

func (t tally) Split(*workflow.Job) (*workflow.Work, error) {
	var tree func(from, to int) *workflow.Work
	tree = func(from, to int) *workflow.Work {
		work := &workflow.Work{Step: addUp{Own: from}, Transient: to-from < t.N, Needs: workflow.Needs{Memory: int64(t.Memory), Disk: int64(t.Disk)}}
		if middle := (from + to) / 2; middle > from {
			work.Step, work.Parts = addUp{}, []*workflow.Work{tree(from, middle), tree(middle, to)}
		}
		return work
	}
	return &workflow.Work{Step: addUp{Unit: t.Unit}, Parts: []*workflow.Work{tree(0, t.N)}}, nil
}

// A gauge keeps the peak of a count.
type gauge struct{ now, peak atomic.Int64 }

func (g *gauge) during(work func()) {
	for now := g.now.Add(1); ; {
		if peak := g.peak.Load(); now <= peak || g.peak.CompareAndSwap(peak, now) {
			break
		}
	}
	work()
	g.now.Add(-1)
}

var threads, tasks gauge

func (a addUp) Run(job *workflow.Job) (err error) {
	sum := a.Own
	for _, part := range job.Parts {
		text, err := readText(job, part.File("text.txt"))
		if err != nil {
			return err
		}
		var term int
		if _, err := fmt.Sscanf(text, "%d", &term); err != nil {
			return err
		}
		sum += term
	}
	tasks.during(func() { err = job.Parallel(8, func(int) { threads.during(func() { time.Sleep(time.Millisecond) }) }) })
	return errors.Join(err, writeText(job, fmt.Sprint(sum, a.Unit)))
}

var text = []workflow.Result{{Name: "text.txt"}}

var types = workflow.Catalogue{
	{Name: "say", Version: 1, Makes: "text", Spec: say{}, Results: text},
	{Name: "tally", Version: 1, Makes: "number", Spec: tally{}, Results: text, Steps: map[string]workflow.Step{"add": addUp{}}},
	{Name: "note", Version: 1, Makes: "text", Spec: note{}, Results: text},
	{Name: "slow", Version: 1, Makes: "text", Spec: slow{}, Results: text},
	{Name: "rough", Version: 1, Makes: "text", Spec: rough{}, Results: text},
	{Name: "picky", Version: 1, Makes: "text", Spec: picky{}, Results: text},
	{Name: "crunch", Version: 1, Makes: "text", Spec: crunch{}, Results: text, GPU: true, Steps: map[string]workflow.Step{"part": crunchPart{}}},
}

// A lab is a folder with a cache, for runs that follow one another.
type lab struct {
	testing.TB
	folder string
	workflow.Options
}

func newLab(t testing.TB) *lab {
	l := &lab{TB: t, folder: t.TempDir()}
	cache, err := artifacts.Open(t.Context(), l.path("cache"), hclog.NewNullLogger())
	must(t, err)
	t.Cleanup(func() { cache.Close(t.Context()) })
	l.Options = workflow.Options{Cache: cache, Out: l.path("out"), Jobs: 4}
	return l
}

func (l *lab) path(name string) string { return filepath.Join(l.folder, name) }

func (l *lab) write(name, content string) {
	must(l, errors.Join(os.MkdirAll(filepath.Dir(l.path(name)), 0o777), os.RemoveAll(l.path(name)), os.WriteFile(l.path(name), []byte(content), 0o666)))
}

func (l *lab) read(name string) string {
	l.Helper()
	data, err := os.ReadFile(l.path(name))
	must(l, err)
	return string(data)
}

func (l *lab) compile(source string, set ...string) *workflow.Graph {
	l.Helper()
	graph, err := workflow.Compile(workflow.Request{File: "w.yaml", Folder: l.folder, Source: source, Set: set}, types)
	must(l, err)
	return graph
}

func (l *lab) run(source string, set ...string) *workflow.RunRecord {
	l.Helper()
	record, err := workflow.Run(l.Context(), l.compile(source, set...), l.Options)
	if !errors.Is(err, workflow.ErrFailed) {
		must(l, err)
	}
	return record
}

func statuses(record *workflow.RunRecord) string {
	var all []string
	for _, e := range record.Stages {
		all = append(all, e.ID+":"+string(e.Status))
	}
	return strings.Join(all, " ")
}

// Log settles which of the two embedded ones is meant.
func (l *lab) Log(args ...any) { l.TB.Log(args...) }
