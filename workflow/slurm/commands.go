package slurm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// callLimit is well past Slurm's own MessageTimeout of 10 seconds.
const callLimit = time.Minute

// hostile matches the variables that would filter what the commands see, or make sbatch wait or multiply a job.
var hostile = regexp.MustCompile(`^(SQUEUE_|SCANCEL_|SINFO_|SBATCH_(WAIT|ARRAY_INX|ERROR)=|SLURM_(ARRAY_|JOB_?ID=))`)

// call runs one of Slurm's commands. Once ctx ends, it has two seconds more, as half an sbatch leaves a job in doubt.
func call(ctx context.Context, input, name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	var output, messages bytes.Buffer
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env = strings.NewReader(input), &output, &messages, slices.DeleteFunc(os.Environ(), hostile.MatchString)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of reach of Ctrl-C
	cmd.Cancel, cmd.WaitDelay = func() error { return os.ErrProcessDone }, 2*time.Second
	err := cmd.Run()
	switch text := strings.Join(strings.Fields(messages.String()), " "); {
	case err == nil:
		return output.String(), nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("%s timed out %s", name, text)
	case text != "":
		return "", errors.New(text)
	}
	return "", fmt.Errorf("%s: %w", name, err)
}

// What Slurm's errors mean. Any other is final.
var (
	// unsent and unanswered are a busy or absent controller. After the second, the request may have been carried out.
	unsent     = regexp.MustCompile(`(?i)connect failure|connection failure|standby mode`)
	unanswered = regexp.MustCompile(`(?i)timed out|unable to contact|zero bytes|(send|receive|shutdown) failure|connection reset|unexpected message`)
	// queueFull is a limit on the number of jobs. Slurm gives the one message for all policies, after the name of the limit, if that.
	queueFull = regexp.MustCompile(`(?i)(Max|Grp)Submit|temporarily|queue full|job array specification|^sbatch: error: Batch job submission failed: Job violates accounting`)
	// hopeless is a reason for waiting that only another request would end.
	hopeless = regexp.MustCompile(`^(PartitionTimeLimit|PartitionConfig|BadConstraints|DependencyNeverSatisfied|Invalid(Account|QOS)|MaxMemPerLimit|\w+PerJob(Limit)?)$`)
)

// insist is call for when the run cannot just go on and ask later.
func (e *Executor) insist(ctx context.Context, name string, args ...string) (output string, err error) {
	for try := 1; ; try++ {
		output, err = call(ctx, "", name, args...)
		if err == nil || try == 3 || ctx.Err() != nil || !unsent.MatchString(err.Error()) && !unanswered.MatchString(err.Error()) {
			return output, err
		}
		e.warn("Slurm does not answer; asking again", "error", err)
		time.Sleep(min(time.Second, e.Poll))
	}
}

// rows splits the lines that have so many fields, and passes over the others.
func rows(output string, fields int) (rows [][]string) {
	for line := range strings.Lines(output) {
		if row := strings.Split(line, "|"); len(row) == fields {
			for i := range row {
				row[i] = strings.TrimSpace(row[i])
			}
			rows = append(rows, row)
		}
	}
	return rows
}

var leadingNumber = regexp.MustCompile(`^\d+`)

func number(text string) int64 {
	n, _ := strconv.ParseInt(leadingNumber.FindString(text), 10, 64)
	return n
}

// minutes reads [days-][hours:]minutes:seconds. Words such as UNLIMITED give 0.
func minutes(text string) (total int64) {
	if days, rest, ok := strings.Cut(text, "-"); ok {
		total, text = 24*60*number(days), rest
	}
	parts := strings.Split(text, ":")
	if len(parts) == 3 {
		return total + 60*number(parts[0]) + number(parts[1])
	}
	return total + number(parts[0])
}

var arrayLimit = regexp.MustCompile(`(?:MaxArraySize\s*=\s*|max_array_tasks=)(\d+)`)

// readLimits asks what the partition's largest node has, and how long an array may be.
func (e *Executor) readLimits(ctx context.Context) error {
	for _, name := range []string{"sbatch", "squeue", "scancel", "sinfo"} {
		if _, err := exec.LookPath(name); err != nil {
			return fmt.Errorf("--executor slurm needs %s on the PATH; run it on the cluster's login node", name)
		}
	}
	if os.Getenv("SBATCH_CLUSTERS") != "" {
		return errors.New("SBATCH_CLUSTERS would send jobs where Pollux cannot follow them; unset it, and run on that cluster's login node")
	}
	output, err := e.insist(ctx, "sinfo", "--noheader", "--all", "--exact", "--format=%P|%c|%m|%l")
	if err != nil {
		return fmt.Errorf("cannot reach Slurm: %w", err)
	}
	e.Partition = cmp.Or(e.Partition, os.Getenv("SBATCH_PARTITION"))
	wanted, names := strings.Split(e.Partition, ","), []string{}
	for _, row := range rows(output, 4) {
		name, isDefault := strings.CutSuffix(row[0], "*")
		names = append(names, name)
		if slices.Contains(wanted, name) || isDefault && e.Partition == "" {
			e.limits.include(request{cpus: number(row[1]), megabytes: number(row[2]), minutes: cmp.Or(minutes(row[3]), forever)})
		}
	}
	for _, name := range wanted {
		if name != "" && !slices.Contains(names, name) {
			return fmt.Errorf("the cluster has no partition %q; it has %s", name, strings.Join(slices.Compact(names), ", "))
		}
	}
	e.limits.array = min(e.Jobs, 1000)                       // so that their digests fit one argument
	config, _ := e.insist(ctx, "scontrol", "show", "config") // without it, a refusal tells
	for _, match := range arrayLimit.FindAllStringSubmatch(config, -1) {
		e.limits.array = max(1, min(e.limits.array, int(number(match[1]))))
	}
	return nil
}
