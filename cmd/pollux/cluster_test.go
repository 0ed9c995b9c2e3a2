package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/configs"
	"github.com/pollux/pollux/workflow"
	"github.com/pollux/pollux/workflow/slurm"
)

// realSlurm is the slurm.conf of a cluster for tests, such as .ci/slurm starts.
func realSlurm() string { return os.Getenv("POLLUX_TEST_SLURM") }

// fakeSlurm puts testdata/fake_slurm on a script's PATH, with its files in the folder slurm.
func fakeSlurm(ts *testscript.TestScript, _ bool, _ []string) {
	folder := ts.MkAbs("slurm")
	ts.Check(installFakeSlurm(ts.Getenv("ROOT"), folder))
	ts.Setenv("FAKE_SLURM", folder)
	ts.Setenv("PATH", folder+":"+ts.Getenv("PATH"))
}

func installFakeSlurm(root, folder string) error {
	err := os.MkdirAll(folder, 0o777)
	for _, name := range []string{"sbatch", "squeue", "scancel", "sinfo", "scontrol"} {
		err = errors.Join(err, os.Symlink(filepath.Join(root, "cmd/pollux/testdata/fake_slurm"), filepath.Join(folder, name)))
	}
	return err
}

// workWithGPU is a job's worker on a node with a made-up card.
func workWithGPU(name string) (status int) {
	err := slurm.Work(context.Background(), slurm.Host{
		Types: workflow.Catalogue{tallyType}, Log: hclog.NewInterceptLogger(nil),
		Open:    func(folder string) (artifacts.Backend, error) { return artifacts.Disk(folder), nil },
		OpenGPU: func() (workflow.GPU, error) { return workflow.GPU{Name: name, Memory: 1 << 60}, nil },
	}, os.Args[2:])
	exit, _ := errors.AsType[slurm.Exit](err)
	return exit.Status
}

// climb counts its attempts in its folder. With DIE set, it kills its process half-way.
type climb struct{}

var _ workflow.Splitter = climb{}

var climbType = &workflow.Type{Name: "climb", Version: 1, Help: "Climbs.", Makes: "number", Spec: climb{}, Results: []workflow.Result{{Name: "attempts.txt"}}}

func (c climb) Split(*workflow.Job) (*workflow.Work, error) {
	return &workflow.Work{Step: c, Needs: workflow.Needs{Seconds: 1000}}, nil
}

func (climb) Run(job *workflow.Job) error {
	folder, err := job.Folder()
	if err != nil {
		return err
	}
	earlier, err := os.ReadDir(folder)
	path := filepath.Join(folder, fmt.Sprint(len(earlier)))
	if err := errors.Join(err, os.WriteFile(path, fmt.Appendln(nil, len(earlier)+1, "attempts"), 0o666)); err != nil {
		return err
	}
	if os.Getenv("DIE") != "" {
		os.Exit(137)
	}
	_, err = job.Move("attempts.txt", path)
	return err
}

// tally adds up the first N powers of two in a tree of transient terms, each a file of termBytes.
type tally struct {
	N       int     `with:"n" help:"how many terms"`
	Seconds float64 `with:"seconds" default:"100" help:"each task's estimate"`
	GB      float64 `with:"gb" default:"1" help:"each task's memory"`
}

type addUp struct {
	Own int `with:"own"`
}

const termBytes = 7777

var tallyType = &workflow.Type{
	Name: "tally", Version: 1, Help: "Adds.", Makes: "number", Spec: tally{}, GPU: true, Steps: map[string]workflow.Step{"add": addUp{}}, Results: []workflow.Result{{Name: "sum.txt"}},
}

func (t tally) Split(job *workflow.Job) (*workflow.Work, error) {
	if t.N < 1 {
		return nil, errors.New("there is nothing to add")
	}
	var tree func(from, to int) *workflow.Work
	tree = func(from, to int) *workflow.Work {
		work := &workflow.Work{Step: addUp{1 << from}, Transient: to-from < t.N, Needs: workflow.Needs{CPUs: 6, Memory: int64(t.GB * 1e9), Seconds: t.Seconds}}
		if middle := (from + to) / 2; middle > from {
			work.Step, work.Parts = addUp{}, []*workflow.Work{tree(from, middle), tree(middle, to)}
		} else if job.OnGPU() {
			work.Needs.GPUMemory = 1 << 50 // more than any card that the tests may meet
		}
		return work
	}
	return tree(0, t.N), nil
}

func (a addUp) Run(job *workflow.Job) error {
	sum := a.Own
	for _, part := range job.Parts {
		term, err := workflow.ReadJSON[int](job, part.File("sum.txt"))
		if sum += term; err != nil {
			return err
		}
	}
	if job.Parts == nil && sum == 1 {
		job.Log.Warn("the first term")
	}
	return job.Write("sum.txt", func(w io.Writer) error {
		_, err := fmt.Fprintf(w, "%*d\n", termBytes-1, sum)
		return err
	})
}

// onSlurm returns a trial on the real cluster. Its folder's name has what a shell or sbatch could take for more than text.
func onSlurm(t *testing.T, source string) trial {
	if realSlurm() == "" {
		t.Skip("POLLUX_TEST_SLURM is not set")
	}
	t.Parallel()
	tr := newTrial(t, source)
	odd := filepath.Join(t.TempDir(), `it's 100%j "$odd" \ here`)
	must(t, os.Rename(tr.folder, odd))
	tr.folder, tr.env = odd, append(tr.env, "SLURM_CONF="+realSlurm(), "TMPDIR="+t.TempDir(), "HERE="+odd)
	return tr
}

func (t trial) slurm(command string, args ...string) []string {
	cmd := exec.CommandContext(t.Context(), command, args...)
	cmd.Env = t.env
	output, err := cmd.Output()
	must(t, err)
	return strings.Fields(string(output))
}

// jobs lists the jobs that were submitted from the trial's folder, as their ids.
func (t trial) jobs(states string) (ids []string) {
	own := filepath.Base(filepath.Dir(filepath.Dir(t.folder))) // the test's name and a random number
	for _, field := range t.slurm("squeue", "--noheader", "--array", "--states="+states, "--format=%i:%Z") {
		if id, folder, _ := strings.Cut(field, ":"); strings.Contains(folder, own) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

func (t trial) await(what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain until", what)
		}
	}
}

// heldWorkflow has commands that note their start, and then wait for the file go.
const heldWorkflow = `
params: {n: 1}
sweep: {n: [1, 2]}
stages:
  held:
    with: {n: $n}
    env: [HERE]
    run: echo "$n" >> "$HERE/starts"; until [ -e "$HERE/go" ]; do sleep 0.1; done; echo "$n" > "$out/n"
`

func (t trial) wantHeld(values ...string) {
	t.Helper()
	want := map[string]string{}
	for _, n := range values {
		want["n="+n+"/n"] = n + "\n"
	}
	t.wantResults("results/held", want)
}

var quickSlurm = []string{"--executor", "slurm", "--slurm-poll", "2s"}

func (t trial) start(args ...string) (*exec.Cmd, *bytes.Buffer) {
	cmd, log := t.pollux(slices.Concat([]string{"run", "w.yaml", "--cache", "cache"}, quickSlurm, args)...), new(bytes.Buffer)
	cmd.Stderr = log
	must(t, cmd.Start())
	return cmd, log
}

func (t trial) starts() int {
	text, _ := os.ReadFile(filepath.Join(t.folder, "starts"))
	return bytes.Count(text, []byte("\n"))
}

func (t trial) awaitStarts(n int) {
	t.Helper()
	t.await(fmt.Sprint(n, " commands had started"), func() bool { return t.starts() >= n })
}

func (t trial) finish(cmd *exec.Cmd, log *bytes.Buffer) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(t.folder, "go"), nil, 0o666))
	if err := cmd.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, log)
	}
}

// sameAsLocal runs the workflow here, and then through Slurm on a shared folder and on a bucket.
func (t trial) sameAsLocal(args ...string) {
	tasks, err := t.run("local", "want")
	must(t, err)
	vars := bucket(t)
	t.env = append(t.env, vars...)
	for name, remote := range map[string]string{"folder": "", "bucket": strings.TrimPrefix(vars[0], "BUCKET=")} {
		ran, err := t.run(name, name+"-out", slices.Concat(quickSlurm, args, []string{"--remote", remote})...)
		must(t, err)
		t.wantResults(name+"-out", t.files("want"))
		data, err := os.ReadFile(filepath.Join(t.folder, name+"-out", workflow.RecordFile))
		must(t, err)
		record, err := workflow.ReadRunRecord(data)
		must(t, err)
		for _, e := range record.Stages {
			jobs := map[string]bool{}
			for _, attempt := range e.Jobs {
				jobs[attempt.Job] = true
			}
			if t.Logf("%s: %s ran %d tasks, %d of them in %d jobs, in %.1f s", name, e.ID, e.Tasks.Ran, len(e.Jobs), len(jobs), e.Seconds); len(jobs) == 0 && (e.Name == "embedding" || e.Name == "predict") {
				t.Errorf("%s stayed local", e.ID)
			}
		}
		if again, err := t.run(name, name+"-out", slices.Concat(quickSlurm, []string{"--remote", remote})...); ran != tasks || again != 0 || err != nil {
			t.Fatalf("%s: %d tasks ran, then %d, and locally %d: %v", name, ran, again, tasks, err)
		}
	}
}

func TestSlurmGivesTheSameBytes(t *testing.T) {
	onSlurm(t, trialWorkflow).sameAsLocal("--slurm-local-under", "0s")
}

func TestSlurmGivesTheSameBytesOnYeast(t *testing.T) {
	data := os.Getenv("POLLUX_DATA")
	if data == "" || os.Getenv("POLLUX_FULL") == "" {
		t.Skip("POLLUX_DATA and POLLUX_FULL are not both set")
	}
	source, _ := configs.Workflow("gemini")
	onSlurm(t, strings.NewReplacer(
		"$networks", filepath.Join(data, "yeast/networks"), "$labels", filepath.Join(data, "yeast/go.gmt.gz"), "$model}", "$model, epochs: 30}", "{type: path,", "{type: path, default: null,",
	).Replace(source)).sameAsLocal()
}

func TestSlurmRetriesJobsThatAreCancelledFromOutside(t *testing.T) {
	tr := onSlurm(t, heldWorkflow)
	cmd, log := tr.start()
	tr.awaitStarts(2)
	tr.slurm("scancel", tr.jobs("RUNNING")[0])
	tr.awaitStarts(3)
	tr.finish(cmd, log)
	if tr.wantHeld("1", "2"); tr.starts() != 3 || !strings.Contains(log.String(), "was cancelled from outside") {
		t.Fatalf("%d starts\n%s", tr.starts(), log)
	}
}

func TestSlurmRetriesJobsThatAreCancelledInTheQueue(t *testing.T) {
	tr := onSlurm(t, heldWorkflow)
	cmd, log := tr.start("--slurm-flag=--hold")
	tr.await("both were queued", func() bool { return len(tr.jobs("PENDING")) == 2 })
	victim := tr.jobs("PENDING")[0]
	tr.slurm("scancel", victim)
	tr.await("it was queued again", func() bool {
		pending := tr.jobs("PENDING")
		return len(pending) == 2 && !slices.Contains(pending, victim)
	})
	tr.slurm("scontrol", "release", strings.Join(tr.jobs("PENDING"), ","))
	tr.finish(cmd, log)
	tr.wantHeld("1", "2")
}

func TestSlurmJobsOutliveTheirRunAndArePickedUp(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			tr := onSlurm(t, heldWorkflow)
			victim, _ := tr.start()
			tr.awaitStarts(2)
			must(t, victim.Process.Signal(signal))
			_ = victim.Wait()
			cmd, log := tr.start()
			time.Sleep(time.Second) // in which it would submit them again
			tr.finish(cmd, log)
			if tr.wantHeld("1", "2"); tr.starts() != 2 || len(tr.jobs("all")) != 2 {
				t.Fatalf("%d starts in the jobs %v\n%s", tr.starts(), tr.jobs("all"), log)
			}
		})
	}
}

func TestCtrlCCancelsOurSlurmJobsAndNoOthers(t *testing.T) {
	tr := onSlurm(t, heldWorkflow)
	bystander, log := tr.start("--sweep", "n=3,4") // the same user, workflow, cache and folder of results
	tr.awaitStarts(2)
	theirs := tr.jobs("RUNNING")
	cmd, _ := tr.start()
	tr.awaitStarts(4)
	must(t, cmd.Process.Signal(os.Interrupt))
	if exit, ok := errors.AsType[*exec.ExitError](cmd.Wait()); !ok || exit.ExitCode() != 130 {
		t.Fatal(cmd.ProcessState)
	}
	if running := tr.jobs("RUNNING,PENDING"); !slices.Equal(running, theirs) || len(theirs) != 2 {
		t.Fatalf("%v are left, and %v were another run's", running, theirs)
	}
	tr.finish(bystander, log)
	tr.wantHeld("3", "4")
}

func TestSlurmGivesMoreTimeAfterATimeout(t *testing.T) {
	if os.Getenv("POLLUX_FULL") == "" {
		t.Skip("Slurm's shortest limit is a minute, and POLLUX_FULL is not set")
	}
	tr := onSlurm(t, `stages: {slow: {env: [HERE], resources: {time: 1m}, run: 'if mkdir "$HERE/tried"; then sleep 600; fi 2>/dev/null; echo done > "$out/x"'}}`)
	cmd, log := tr.start()
	tr.finish(cmd, log)
	if tr.wantResults("results", map[string]string{"slow/x": "done\n"}); !strings.Contains(log.String(), "ran out of time") || !strings.Contains(log.String(), "--time=2") {
		t.Fatal(log)
	}
}
