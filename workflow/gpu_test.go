package workflow_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/pollux/pollux/workflow"
)

// crunch has N tasks that can use the GPU, each with GB gigabytes for every byte of its input, and a sum that cannot.
type crunch struct {
	Text    workflow.File `in:"text" file:"text.txt"`
	N       int           `with:"n" default:"6"`
	GB      int           `with:"gb" default:"1"`
	Seconds float64       `with:"seconds" default:"1"`
}

type crunchPart struct {
	Own int `with:"own"`
	GB  int `with:"gb"`
}

func (c crunch) Split(*workflow.Job) (*workflow.Work, error) {
	sum := &workflow.Work{Step: crunchPart{Own: -1}}
	for i := range c.N {
		needs := workflow.Needs{GPUMemory: c.Text.Size * int64(c.GB) << 30, Seconds: c.Seconds}
		sum.Parts = append(sum.Parts, &workflow.Work{Step: crunchPart{i, c.GB}, Needs: needs})
	}
	return sum, nil
}

var onCard gauge

// Run writes where its parts ran, and then where it did.
func (crunchPart) Run(job *workflow.Job) (err error) {
	var places string
	if job.Parts != nil {
		places, err = readText(job, job.Parts[0].File("text.txt"))
	}
	if job.OnGPU() {
		onCard.during(func() { time.Sleep(20 * time.Millisecond) })
	}
	return errors.Join(err, writeText(job, fmt.Sprint(places, job.OnGPU(), ";")))
}

// note is a stage that can be sketched.
type note struct {
	Word string `with:"word" default:"a"`
}

func (n note) Run(job *workflow.Job) error    { return writeText(job, n.Word) }
func (n note) Sketch(job *workflow.Job) error { return n.Run(job) }

const crunching = `
params: {gb: 1, word: a, seconds: 1}
stages:
  first: {uses: note, with: {word: $word}}
  heavy: {uses: crunch, in: {text: first}, with: {gb: $gb, seconds: $seconds}}
`

func newGPULab(t *testing.T, gigabytes int64) *lab {
	l := newLab(t)
	l.Device, l.OpenGPU = workflow.CUDA, func() (workflow.GPU, error) { return workflow.GPU{Name: "Card", Memory: gigabytes << 30}, nil }
	return l
}

func noGPU() (workflow.GPU, error) { return workflow.GPU{}, errors.New("there is no driver") }

func (l *lab) refusal(source string, set ...string) string {
	l.Helper()
	record, err := workflow.Run(l.Context(), l.compile(source, set...), l.Options)
	if _, statErr := os.Stat(l.path("out/first")); record != nil || err == nil || statErr == nil {
		l.Fatalf("the run started, and ended with %v", err)
	}
	return err.Error()
}

func TestTheDeviceEntersOnlyTheKeysThatItCanChange(t *testing.T) {
	l := newGPULab(t, 80)
	onGPU := l.run(crunching)
	want(t, l.read("out/heavy/text.txt"), "true;false;")
	want(t, onGPU.Machine.GPU+" "+onGPU.Stages[1].GPU+" "+onGPU.Stages[0].GPU, "Card Card ")

	l.OpenGPU = noGPU
	cached := l.run(crunching)
	want(t, statuses(cached), "first:cached heavy:cached")
	want(t, cached.Machine.GPU+" "+cached.Stages[1].GPU, " Card")

	l.Device = workflow.CPU
	onCPU := l.run(crunching)
	want(t, statuses(onCPU), "first:cached heavy:ran")
	want(t, l.read("out/heavy/text.txt"), "false;false;")
	difference := workflow.Compare(onGPU, onCPU)
	want(t, difference.Changes[0], "device cuda -> cpu")
	want(t, fmt.Sprint(difference.Same, difference.Stages[0].Changes), "1 [device cuda -> cpu]")
}

func TestTasksShareTheGPUByItsMemory(t *testing.T) {
	for _, c := range []struct{ card, task, together int64 }{{80, 4, 3}, {80, 20, 1}, {9, 4, 2}} {
		l := newGPULab(t, c.card)
		l.Jobs = 8
		onCard.peak.Store(0)
		l.run(crunching, fmt.Sprint("gb=", c.task))
		if peak := onCard.peak.Load(); peak > c.together || peak < min(2, c.together) {
			t.Errorf("%d tasks of %d GB ran together on a card of %d, want %d", peak, c.task, c.card, c.together)
		}
	}
}

func TestAnUnfitGPUIsRefusedBeforeAnyWork(t *testing.T) {
	l := newGPULab(t, 8)
	want(t, l.refusal(crunching, "word=abc", "gb=3"),
		"stage heavy cannot run with --device cuda: it needs 9.7 GB of GPU memory, and the Card has 8.6 GB free; free some, use a larger GPU, or run with --device cpu")
	l.OpenGPU = noGPU
	want(t, l.refusal(crunching), "stage heavy cannot run with --device cuda: there is no driver")
}

func TestGPUMemoryThatNoSketchTellsIsCheckedAtAdmission(t *testing.T) {
	record := newGPULab(t, 8).run(strings.Replace(crunching, "note", "say", 1), "gb=9")
	want(t, statuses(record), "first:ran heavy:failed")
	want(t, strings.HasPrefix(record.Stages[1].Error, "it needs 9.7 GB of GPU memory"), true)
}

func TestAPlanNeedsNoGPU(t *testing.T) {
	l := newGPULab(t, 0)
	l.OpenGPU, l.Pace = nil, 7
	outlook, err := workflow.Plan(t.Context(), l.compile(crunching, "gb=2", "seconds=10"), l.Options)
	must(t, err)
	want(t, fmt.Sprintf("%d %.0f", outlook.Estimate.GPUMemory>>30, outlook.Estimate.Seconds), "2 60")
}

func TestALongStageHintsAtAnIdleGPUOnce(t *testing.T) {
	l, probes := newLab(t), 0
	var log strings.Builder
	l.Options.Log = hclog.New(&hclog.LoggerOptions{Output: &log})
	l.GPUName = func() string { probes++; return "Card" }
	l.run(crunching, "seconds=30")
	want(t, probes, 0)
	l.run("sweep: {gb: [2, 3]}"+crunching, "seconds=50")
	hints := slices.DeleteFunc(strings.Split(log.String(), "\n"), func(line string) bool { return !strings.Contains(line, "--device cuda") })
	want(t, fmt.Sprint(probes, len(hints)), "1 1")
}
