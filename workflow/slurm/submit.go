package slurm

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/workflow"
)

// transfers is how many messages are read or written at once.
const transfers = 16

// submit sends the batches of each shape as arrays. After a refusal, the rest wait again.
func (e *Executor) submit(ctx context.Context) {
	for batches, refused := e.pack(), false; len(batches) > 0; {
		var array []*batch
		first := batches[0].shape
		batches = slices.DeleteFunc(batches, func(b *batch) bool {
			fits := b.shape == first && len(array) < cmp.Or(e.room, e.limits.array)
			if fits {
				array = append(array, b)
			}
			return fits
		})
		if refused || ctx.Err() != nil {
			e.putBack(array)
			continue
		}
		refused = !e.submitArray(ctx, array)
		if refused {
			e.pace.refused, e.pace.refusalPause = time.Now(), min(max(2*e.pace.refusalPause, e.shortestPause()), e.Poll)
		} else {
			e.pace.refusalPause = 0
		}
	}
}

func (e *Executor) putBack(array []*batch) {
	for _, b := range array {
		e.waiting = append(e.waiting, b.tasks...)
	}
}

// A site's sbatch may print more than the id.
var jobID = regexp.MustCompile(`(?m)^(\d+)(;.*)?$`)

// submitArray reports whether Slurm is ready for more.
func (e *Executor) submitArray(ctx context.Context, array []*batch) (ready bool) {
	first := array[0]
	name := fmt.Sprintf("pollux-%.40s-%s", first.stage, strings.ToLower(rand.Text()[:10]))
	jobs, digests, err := e.writeOrders(ctx, name, array)
	if err != nil {
		e.refuse(ctx, jobs, fmt.Errorf("cannot write the job's orders to %s: %w", e.Exchange.Address(), err))
		return false
	}
	output, err := call(ctx, e.script(name, digests), "sbatch", e.sbatchArgs(name, first.request, len(array))...)
	switch {
	case err == nil:
		e.barred = 0
		e.room = min(2*e.room, e.limits.array)
		e.confirm(jobs, jobID.FindStringSubmatch(output))
		return true
	case queueFull.MatchString(err.Error()) && (len(array) > 1 || !e.isBarred(ctx, err)):
		e.warn("Slurm takes no more jobs for now; trying fewer, and waiting", "error", err)
		e.room, ready = max(1, len(array)/2), len(array) > 1
	case unsent.MatchString(err.Error()):
		e.warn("Slurm does not answer; asking again", "error", err)
	case unanswered.MatchString(err.Error()):
		e.warn("sbatch got no answer; squeue will tell whether the jobs exist", "error", err)
		e.pace.pollPause = e.shortestPause()
		return false
	default:
		e.refuse(ctx, jobs, fmt.Errorf("the cluster refused a job with %s; change the stage's resources, or the --slurm settings: %w", jobs[0].asked, err))
		return true
	}
	for _, j := range jobs {
		e.forget(ctx, j, false)
	}
	e.putBack(array)
	return ready
}

// isBarred reports whether a lone job is refused again and again although the user has no other, as for a spent account.
func (e *Executor) isBarred(ctx context.Context, refusal error) bool {
	const mostRefusals = 5
	if text := refusal.Error(); len(e.jobs) > 1 || !strings.Contains(text, "violates accounting") || strings.Contains(text, "Grp") {
		return false
	}
	others, err := call(ctx, "", "squeue", "--noheader", "--all", fmt.Sprint("--user=", os.Getuid()))
	e.barred++
	if err != nil || others != "" {
		e.barred = 0
	}
	return e.barred >= mostRefusals
}

// place is what the settings say of where jobs go.
func (e *Executor) place() []string { return append([]string{e.Partition, e.Account}, e.Flags...) }

func (e *Executor) writeOrders(ctx context.Context, name string, array []*batch) (jobs []*job, digests []string, err error) {
	var writes errgroup.Group
	writes.SetLimit(transfers)
	for i, b := range array {
		j := &job{array: name, index: i, asked: strings.Join(b.flags(), " "), status: status{state: pending}}
		m := manifest{Program: e.digest, Place: e.place(), Request: j.asked, Cores: int(b.cpus), Memory: b.megabytes << 20, Window: e.window()}
		for _, t := range b.tasks {
			j.slots, m.Orders = append(j.slots, &slot{task: t}), append(m.Orders, t.Order)
		}
		jobs, e.jobs[j.name()] = append(jobs, j), j
		text, err := json.Marshal(m)
		digests = append(digests, digestOf(text))
		writes.Go(func() error { return cmp.Or(err, artifacts.Send(ctx, e.orders, j.name(), json.RawMessage(text))) })
	}
	return jobs, digests, writes.Wait()
}

func (e *Executor) confirm(jobs []*job, match []string) {
	if match == nil { // squeue will tell
		return
	}
	tasks := 0
	for _, j := range jobs {
		j.id, tasks = match[1], tasks+len(j.slots)
		if len(jobs) > 1 {
			j.id += fmt.Sprint("_", j.index)
		}
	}
	e.Log.Info("submitted", "stage", jobs[0].slots[0].task.Stage, "job", match[1], "jobs", len(jobs), "tasks", tasks, "request", jobs[0].asked)
}

func (e *Executor) refuse(ctx context.Context, jobs []*job, err error) {
	for _, j := range jobs {
		for _, s := range j.slots {
			s.task.end(nil, err)
		}
		e.forget(ctx, j, false)
	}
}

// sbatchArgs has the later of two flags win. The job inherits our variables, which is how secrets reach it.
func (e *Executor) sbatchArgs(name string, r request, count int) []string {
	var perCPU []string
	if r.megabytes > 0 && slices.ContainsFunc(e.Flags, func(flag string) bool { return strings.HasPrefix(flag, "--mem-per-cpu") }) { // which rules out --mem
		perCPU, r.megabytes = []string{fmt.Sprintf("--mem-per-cpu=%dM", (r.megabytes+r.cpus-1)/r.cpus)}, 0
	}
	args := slices.Concat([]string{"--output=/dev/null"}, e.Flags, r.flags(), perCPU, []string{"--parsable", "--job-name=" + name, "--nodes=1", "--ntasks=1", "--export=ALL", "--no-requeue"})
	if e.Partition != "" {
		args = append(args, "--partition="+e.Partition)
	}
	if e.Account != "" {
		args = append(args, "--account="+e.Account)
	}
	if count > 1 {
		args = append(args, fmt.Sprint("--array=0-", count-1))
	}
	return args
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// script opens its own log, as Slurm would fail a job, without a word, on a node that lacks the log's folder.
// It has the manifests' digests, so that nobody who can write to the exchange can change what a job runs.
func (e *Executor) script(name string, digests []string) string {
	command := []string{e.program, e.Worker, e.digest.String(), e.Exchange.Address(), e.Name, e.Latency.String(), e.Scratch, strings.Join(digests, ",")}
	for i, word := range command {
		command[i] = quote(word)
	}
	return fmt.Sprintf(`#!/bin/sh
job=%s.${SLURM_ARRAY_TASK_ID:-0}
log=%s/$job.log
if true >>"$log"; then exec >>"$log" 2>&1; fi
exec %s "$job"
`, quote(name), quote(e.logs), strings.Join(command, " "))
}

func digestOf(manifest json.RawMessage) string {
	compact, _ := json.Marshal(manifest)
	sum := sha256.Sum256(compact)
	return hex.EncodeToString(sum[:16])
}

// A manifest is what a job is to do.
type manifest struct {
	Program artifacts.Digest  `json:"program"`
	Place   []string          `json:"place"`
	Request string            `json:"request"`
	Cores   int               `json:"cores"`
	Memory  int64             `json:"memory"`
	Window  time.Duration     `json:"window"`
	Orders  []*workflow.Order `json:"orders"`
}
