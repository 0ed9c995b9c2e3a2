package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pollux/pollux/workflow"
)

// trialWorkflow has stages that split, and commands.
const trialWorkflow = `
params: {n: 1}
sweep: {n: [1, 2, 3, 4]}
stages:
  data:       {uses: simulate, with: {genes: 300, networks: 8, edge_lists: true}}
  rwr:        {uses: rwr, in: {networks: data}}
  pooling:    {uses: pooling, in: {diffusion: rwr}}
  clustering: {uses: clustering, in: {features: pooling}}
  mixup:      {uses: mixup, in: {diffusion: rwr, weights: clustering}, with: {samples: 40}}
  embedding:  {uses: embedding, in: {diffusion: mixup}, with: {dim: 10}}
  predict:    {uses: predict, in: {embedding: embedding, labels: data}, with: {epochs: 20}}
  head:       {in: {x: embedding/embedding.tsv}, with: {n: $n}, run: 'for i in 1 2; do head -n "$n" "$x" >> "$out/top"; sleep 0.01; done'}
  merge:      {in: {x: head}, gather: n, run: 'cat "$x"/*/top > "$out/all"'}
`

// A trial is a folder with a workflow in it.
type trial struct {
	*testing.T
	folder string
	env    []string
}

func newTrial(t *testing.T, source string) trial {
	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, "w.yaml"), []byte(source), 0o666))
	return trial{t, folder, []string{"PATH=" + os.Getenv("PATH")}}
}

func (t trial) pollux(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "pollux", args...)
	cmd.Dir, cmd.Env = t.folder, t.env
	return cmd
}

// run returns the number of tasks that ran.
func (t trial) run(cache, out string, args ...string) (tasks int, err error) {
	var log bytes.Buffer
	cmd := t.pollux(append([]string{"run", "w.yaml", "--json", "--cache", cache, "--out", out}, args...)...)
	cmd.Stderr = &log
	data, err := cmd.Output()
	if err != nil {
		return 0, fmt.Errorf("%w\n%s", err, &log)
	}
	record, err := workflow.ReadRunRecord(data)
	if err != nil {
		return 0, err
	}
	for _, e := range record.Stages {
		tasks += e.Tasks.Ran
	}
	return tasks, nil
}

// files returns the content of all files below a folder, but for the run's own books.
func (t trial) files(folder string) map[string]string {
	files, root := map[string]string{}, os.DirFS(filepath.Join(t.folder, folder))
	_ = fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, _ error) error {
		if data, err := fs.ReadFile(root, name); err == nil && name != workflow.RecordFile && !strings.HasPrefix(name, ".pollux/") {
			files[name] = string(data)
		}
		return nil
	})
	return files
}

func (t trial) wantResults(out string, want map[string]string) {
	t.Helper()
	if got := t.files(out); !maps.Equal(got, want) || len(want) == 0 {
		t.Fatalf("%s differs from an undisturbed run: it has %v", out, slices.Sorted(maps.Keys(got)))
	}
}

func TestKilledRunsResume(t *testing.T) {
	rounds := 10
	if os.Getenv("POLLUX_FULL") != "" {
		rounds = 200
	}
	tr, started := newTrial(t, trialWorkflow), time.Now()
	total, err := tr.run("calm", "want")
	must(t, err)
	length, want, rng, midway := time.Since(started), tr.files("want"), rand.New(rand.NewPCG(1, 0)), 0
	for round := range rounds {
		cache, out := fmt.Sprint("cache", round), fmt.Sprint("out", round)
		victim := tr.pollux("run", "w.yaml", "--cache", cache, "--out", out)
		must(t, victim.Start())
		time.Sleep(time.Duration(rng.Int64N(int64(length))))
		_, _ = victim.Process.Kill(), victim.Wait() // it may have finished
		finished := len(tr.files(cache + "/v1/records"))
		repeated, err := tr.run(cache, out)
		must(t, err)
		tr.wantResults(out, want)
		if repeated > total-finished {
			t.Fatalf("round %d: %d of %d tasks were stored, yet %d ran", round, finished, total, repeated)
		}
		if finished > 0 && repeated > 0 {
			midway++
		}
	}
	if t.Logf("%d of %d kills came midway", midway, rounds); midway == 0 {
		t.Fail()
	}
}

// race runs eight processes at once, and gc over and over until they are done.
func (t trial) race(args func(i int) []string, gc ...string) (tasks int) {
	_, err := t.run("calm", "want")
	must(t, err)
	var runs, collector errgroup.Group
	var total atomic.Int64
	var done atomic.Bool
	collector.Go(func() error {
		for !done.Load() {
			if output, err := t.pollux(append([]string{"cache", "gc"}, gc...)...).CombinedOutput(); err != nil {
				return fmt.Errorf("gc: %w: %s", err, output)
			}
		}
		return nil
	})
	for i := range 8 {
		runs.Go(func() error {
			ran, err := t.run(args(i)[0], fmt.Sprint("out", i), args(i)[1:]...)
			total.Add(int64(ran))
			return err
		})
	}
	err = runs.Wait()
	done.Store(true)
	must(t, errors.Join(err, collector.Wait()))
	for i := range 8 {
		t.wantResults(fmt.Sprint("out", i), t.files("want"))
	}
	return int(total.Load())
}

func TestRacingOnOneCacheDoesTheWorkOnce(t *testing.T) {
	tr := newTrial(t, trialWorkflow)
	alone, err := tr.run("alone", "alone-out")
	must(t, err)
	if together := tr.race(func(int) []string { return []string{"shared"} }, "--cache", "shared", "--max-size", "0"); together != alone {
		t.Fatalf("eight processes ran %d tasks, and one alone %d", together, alone)
	}
	// With no grace, only the leases protect the runs.
	newTrial(t, trialWorkflow).race(func(int) []string { return []string{"shared"} }, "--cache", "shared", "--max-size", "0", "--grace", "0s")
}

func TestRacingOnOneBucket(t *testing.T) {
	tr, vars := newTrial(t, trialWorkflow), bucket(t)
	tr.env = append(tr.env, vars...)
	remote := strings.TrimPrefix(vars[0], "BUCKET=")
	tr.race(func(i int) []string { return []string{fmt.Sprint("cache", i), "--remote", remote} }, "--remote", remote, "--max-size", "0", "--grace", "0s")
}

func TestSignalsEndCommandsAndKeepWhatFinished(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) { endBy(t, signal) })
	}
}

func endBy(t *testing.T, signal syscall.Signal) {
	tr := newTrial(t, `
stages:
  first: {run: 'echo done > "$out/x"'}
  stuck: {in: {x: first}, env: [PIPE], run: 'trap "" TERM INT; sleep 0.1; sleep 600 > "$PIPE" & wait'}
`)
	pipe := filepath.Join(tr.folder, "pipe")
	must(t, syscall.Mkfifo(pipe, 0o666))
	tr.env = append(tr.env, "PIPE="+pipe)
	cmd := tr.pollux("run", "w.yaml", "--cache", "cache")
	must(t, cmd.Start())
	sleeper, err := os.Open(pipe) // returns once the command has opened the other end
	must(t, err)
	defer sleeper.Close()
	must(t, cmd.Process.Signal(signal))
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 && signal != syscall.SIGKILL {
		t.Fatal(cmd.ProcessState)
	}
	_, err = io.ReadAll(sleeper) // and this once it is dead
	must(t, err)
	if signal != syscall.SIGKILL {
		tr.wantResults("results", map[string]string{"first/x": "done\n"})
	}
	if tasks, err := tr.run("cache", "results", "first"); tasks != 0 || err != nil {
		t.Fatal(tasks, err)
	}
}

func TestAFullDiskIsAClearErrorAndHarmsNothing(t *testing.T) {
	tr := newTrial(t, `
stages:
  small: {run: 'echo kept > "$out/x"'}
  large: {in: {x: small}, run: 'head -c 700000 /dev/zero > x; ln x "$out/x"'}
`)
	disk := filepath.Join(tr.folder, "disk")
	must(t, os.Mkdir(disk, 0o777))
	if err := exec.CommandContext(t.Context(), "mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk).Run(); err != nil {
		t.Skip("cannot mount a small disk:", err)
	}
	defer func() { must(t, exec.CommandContext(t.Context(), "umount", disk).Run()) }()
	if _, err := tr.run(disk, "out"); err == nil || !strings.Contains(err.Error(), "stage large failed: the disk is full") {
		t.Fatal(err)
	}
	must(t, tr.pollux("cache", "verify", "--cache", disk).Run())
	if tasks, err := tr.run(disk, "out", "small"); tasks != 0 || err != nil {
		t.Fatal(tasks, err)
	}
}
