package workflow_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/workflow"
)

func keyOf(t *testing.T, stage string, set ...string) artifacts.Key {
	t.Helper()
	l := newLab(t)
	l.write("a", "one")
	l.write("copy", "one")
	l.write("b", "two")
	outlook, err := workflow.Plan(t.Context(), l.compile("params: {p: 1}\nstages: {"+stage+"}", set...), l.Options)
	must(t, err)
	return outlook.Stages[0].Key
}

func TestKeysArePinned(t *testing.T) {
	want(t, keyOf(t, "s: {uses: say, in: {file: ./a}}").String(), "a23e0ca0089f1929bafd4f5237ef2b28aca019e190c6ce94dec04b2a7f6ccd4e")
	want(t, keyOf(t, "s: {run: cat $x, in: {x: ./a}, with: {n: 1}}").String(), "fa099776a22445983c1c15c886003246367f614b728510e86f2fee34863382e1")
}

func TestAKeyIgnoresAllThatAStageCannotSee(t *testing.T) {
	base := keyOf(t, "s: {uses: say, in: {file: ./a}, with: {rate: 0.00001}}")
	for _, stage := range []string{
		"other: {in: {file: ./a}, with: {rate: 1e-5}, uses: say}",
		"s: {uses: say, in: {file: ./copy}, with: {rate: '1E-5', word: hi, count: 1.0, loud: ~}}",
		"s: {uses: say, in: {file: ./a}, with: {rate: 1e-5}, export: false, retries: 2, resources: {cpus: 2, memory: 1GB, time: 1h}}",
	} {
		want(t, keyOf(t, stage), base)
	}
	want(t, keyOf(t, "s: {uses: say, in: {file: ./a}, with: {rate: $p}}", "p=1e-5"), base)
	want(t, keyOf(t, "s: {uses: say, with: {sizes: $p}}", "p=1,2"), keyOf(t, "s: {uses: say, with: {sizes: [1, 2]}}"))
}

func TestAKeyCoversAllThatAStageCanSee(t *testing.T) {
	seen := map[artifacts.Key]string{}
	for _, stage := range []string{
		"uses: say", "uses: tally", "uses: say, in: {file: ./a}", "uses: say, in: {file: ./b}",
		"uses: say, with: {word: ho}", "uses: say, with: {count: 2}", "uses: say, with: {rate: 0.5000001}", "uses: say, with: {mode: fail}",
		"uses: say, with: {loud: false}", "uses: say, with: {sizes: [1, 23]}", "uses: say, with: {sizes: [12, 3]}",
		"run: x", "run: y", "run: x, with: {a: bc}", "run: x, with: {ab: c}", "run: x, with: {a: 1.0}", "run: x, with: {a: 1}",
		"run: x, in: {a: ./a}", "run: x, in: {b: ./a}", "run: x, in: {a: ./copy}", "run: x, in: {a: [./a]}", "run: x, in: {a: './[a]'}",
		"run: x, in: {a: ./a, b: ./b}", "run: x, in: {a: ./b, b: ./a}", "run: x, in: {a: [./a, ./b]}", "run: x, in: {a: [./b, ./a]}",
		"run: x, env: [A]", "run: x, env: [B]", "run: x, tools: [sh]", "run: x, tools: [echo 1]", "run: x, secrets: [A]",
	} {
		key := keyOf(t, "s: {"+stage+"}")
		if other, same := seen[key]; same {
			t.Errorf("{%s} has the key of {%s}", stage, other)
		}
		seen[key] = stage
	}
}

func TestEqualWorkRunsOnceAndEqualBytesStopARerun(t *testing.T) {
	const source = "params: {rate: 1}\nstages: {a: {uses: say, with: {rate: $rate}}, b: {uses: say, in: {after: a}}, twin: {uses: say, in: {after: a}}}"
	l := newLab(t)
	want(t, strings.Count(statuses(l.run(source)), ":ran"), 2)
	want(t, statuses(l.run(source, "rate=2")), "a:ran b:cached twin:cached")
	l.Force = []string{"a"}
	want(t, statuses(l.run(source)), "a:ran b:cached twin:cached")
}

func TestTasksKeepWithinJobsAndMemory(t *testing.T) {
	for _, c := range []struct{ jobs, memory, threads, tasks int64 }{{1, 100, 1, 1}, {3, 100, 3, 3}, {4, 25, 4, 2}, {4, 10, 4, 1}} {
		l := newLab(t)
		l.Jobs, l.Memory = int(c.jobs), c.memory
		threads.peak.Store(0)
		tasks.peak.Store(0)
		want(t, statuses(l.run("stages: {s: {uses: tally, with: {n: 32}}}")), "s:ran")
		want(t, l.read("out/s/text.txt"), "496")
		want(t, threads.peak.Load(), c.threads)
		want(t, tasks.peak.Load(), c.tasks)
	}
}

func TestSumsAreKeptAndTheirTermsDropped(t *testing.T) {
	const source = "params: {unit: m}\nstages: {s: {uses: tally, with: {unit: $unit}}}"
	l := newLab(t)
	want(t, l.run(source).Stages[0].Tasks, workflow.TaskCounts{Ran: 16})
	records, err := l.Cache.List(t.Context(), "v1/records")
	must(t, err)
	blobs, err := l.Cache.List(t.Context(), "v1/blobs")
	must(t, err)
	want(t, [2]int{len(records), len(blobs)}, [2]int{2, 2})
	want(t, l.run(source, "unit=kg").Stages[0].Tasks, workflow.TaskCounts{Ran: 1, Cached: 1})
	want(t, l.read("out/s/text.txt"), "28kg")
}

func TestWorkThatCannotFitIsRefusedBeforeItStarts(t *testing.T) {
	l := newLab(t)
	l.Memory, l.KeepGoing = 1e6, true
	record := l.run("stages: {memory: {uses: tally, with: {memory: 3e9}}, disk: {uses: tally, with: {disk: 1e15}}}")
	for i, need := range []string{"it needs 3.0 GB of memory, and the limit is 1.0 MB", "it needs 5.0 PB of disk"} {
		if e := record.Stages[i]; e.Tasks.Ran > 0 || !strings.HasPrefix(e.Error, need) {
			t.Errorf("%+v", e)
		}
	}
}

func TestAFailureCachesNothingAndLosesNothing(t *testing.T) {
	const source = `
params: {mode: plain}
stages:
  a: {uses: say}
  b: {uses: say, in: {after: a}, with: {mode: $mode}}
  c: {uses: say, in: {after: b}}
  d: {uses: say, in: {after: a}, with: {word: $mode}}`
	l := newLab(t)
	l.KeepGoing = true
	want(t, statuses(l.run(source)), "a:ran b:ran c:ran d:ran")
	for _, mode := range []string{"fail", "panic"} {
		want(t, statuses(l.run(source, "mode="+mode)), "a:cached b:failed c:skipped d:ran")
		record := l.run(source, "mode="+mode)
		want(t, statuses(record), "a:cached b:failed c:skipped d:cached")
		want(t, strings.Contains(record.Stages[1].Error, "as asked"), true)
		left, _ := filepath.Glob(l.path("out/[bc]"))
		want(t, len(left), 0)
	}
}

type onFinished func(*workflow.Entry)

func (onFinished) Progress(string, float64)     {}
func (f onFinished) Finished(e *workflow.Entry) { f(e) }

type onStart func(id string)

func (f onStart) Progress(id string, fraction float64) {
	if fraction == 0 {
		f(id)
	}
}
func (onStart) Finished(*workflow.Entry) {}

func TestCancellingKeepsWhatFinishedAndLeavesTheRest(t *testing.T) {
	l := newLab(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	l.Observer = onStart(func(id string) {
		if id == "b" {
			cancel()
		}
	})
	record, err := workflow.Run(ctx, l.compile("stages: {a: {uses: say}, b: {uses: say, in: {after: a}, with: {mode: block}}}"), l.Options)
	want(t, errors.Is(err, context.Canceled), true)
	want(t, record.Status+" "+statuses(record)+" "+l.read("out/a/text.txt"), "interrupted a:ran b:skipped hi")
	want(t, statuses(l.run("stages: {a: {uses: say}}")), "a:cached")
}

func (l *lab) flipBlobs() {
	blobs, err := l.Cache.List(l.Context(), "v1/blobs")
	must(l, err)
	for _, blob := range blobs {
		l.write("cache/"+blob.Name, strings.Repeat("?", int(blob.Size)))
	}
}

func TestDamageFoundMidRunIsRecomputed(t *testing.T) {
	const source = "params: {w: x}\nstages: {a: {uses: say}, b: {uses: say, in: {after: a}}, c: {uses: say, in: {after: b}, with: {word: $w}}, t: {uses: tally, with: {unit: $w}}}"
	l := newLab(t)
	l.run(source)
	l.flipBlobs()
	want(t, statuses(l.run(source, "w=y")), "a:ran b:ran c:ran t:ran")
	want(t, l.read("out/c/text.txt")+l.read("out/t/text.txt"), "hi hi y28y")

	l.flipBlobs() // and now only writing the results reads them
	must(t, os.RemoveAll(l.path("out")))
	want(t, statuses(l.run(source, "w=y")), "a:ran b:ran c:ran t:ran")
	want(t, l.read("out/c/text.txt"), "hi hi y")

	l.Observer = onFinished(func(e *workflow.Entry) { // a gc that ignores leases
		if e.ID == "b" && e.Status == workflow.Cached {
			blobs, _ := l.Cache.List(t.Context(), "v1/blobs")
			for _, blob := range blobs {
				_ = l.Cache.Delete(t.Context(), blob.Name)
			}
		}
	})
	want(t, l.run(source, "w=z").Status+l.read("out/c/text.txt"), "donehi hi z")
}

func TestAnInputEditedMidRunStoresNothing(t *testing.T) {
	const source = "stages: {s: {uses: say, in: {file: ./input}}}"
	l := newLab(t)
	l.write("input", "before")
	l.Observer = onStart(func(string) { l.write("input", "after!") })
	want(t, l.run(source).Stages[0].Error, l.path("input")+" changed during the run, so nothing was stored; run again")
	l.write("input", "before")
	l.Observer = nil
	want(t, statuses(l.run(source))+" "+l.read("out/s/text.txt"), "s:ran before hi")
}

// A field added to a Task, a Member or a File must enter the key, or be named here.
func TestEveryFieldOfATaskIsInItsKey(t *testing.T) {
	for _, typ := range []reflect.Type{reflect.TypeFor[workflow.Task](), reflect.TypeFor[workflow.Member](), reflect.TypeFor[workflow.File](), reflect.TypeFor[workflow.Setting]()} {
		for _, field := range reflect.VisibleFields(typ) {
			if !field.IsExported() || field.Tag.Get("json") == "-" {
				t.Errorf("%s.%s is not in the key", typ, field.Name)
			}
		}
	}
}

func TestPlanStoresNothing(t *testing.T) {
	l := newLab(t)
	_, err := workflow.Plan(t.Context(), l.compile("stages: {a: {uses: tally}, b: {run: 'true'}}"), l.Options)
	must(t, err)
	usage, err := l.Cache.Usage(t.Context())
	_, outErr := os.Stat(l.Out)
	want(t, err == nil && len(usage) == 0 && errors.Is(outErr, os.ErrNotExist), true)
}

func TestAResultIsNotReadFromAUsersFileThatOnceEqualledIt(t *testing.T) {
	l := newLab(t)
	l.write("input", "hi")
	l.Observer = onStart(func(id string) {
		if id == "c" {
			l.write("input", "edited")
		}
	})
	record := l.run("stages: {a: {uses: say}, b: {uses: say, in: {file: ./input}}, c: {uses: say, in: {after: [a, b]}}}")
	want(t, record.Status+" "+l.read("out/a/text.txt"), "done hi")
}

func TestProbesSeeWhatTheCommandSees(t *testing.T) {
	const source = `stages: {s: {run: 'true', env: [SEEN], tools: ['echo "$SEEN ${UNSEEN-unset}"; false']}}`
	t.Setenv("SEEN", "seen")
	t.Setenv("UNSEEN", "secret")
	want(t, strings.HasSuffix(newLab(t).run(source).Stages[0].Error, "\nseen unset\n"), true)
}

func TestACommandIsAskedToStopBeforeItIsKilled(t *testing.T) {
	l := newLab(t)
	l.KeepGoing = true
	const script = `run: 'trap "echo asked; exit 1" TERM; sleep 1 & wait'`
	want(t, statuses(l.run("stages: {hurried: {resources: {time: 500ms}, "+script+"}, patient: {"+script+"}}")), "hurried:failed patient:ran")
	want(t, l.read("out/hurried/pollux.log"), "asked\n")
}

func TestATaskIsPlainData(t *testing.T) {
	task := workflow.Task{Type: "say", Version: 1, Inputs: map[string]workflow.Input{"after": workflow.InputOf(workflow.File{Name: "x"})}, Parts: []artifacts.Key{{1}}}
	data, err := json.Marshal(task)
	must(t, err)
	var back workflow.Task
	must(t, json.Unmarshal(data, &back))
	want(t, back.Key(), task.Key())
}
