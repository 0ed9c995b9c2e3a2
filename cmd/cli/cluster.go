package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/stages"
	"github.com/pollux/pollux/workflow"
	"github.com/pollux/pollux/workflow/slurm"
)

const workerCommandName = "slurm-worker"

// clusterFlags say where tasks run.
type clusterFlags struct {
	executor string
	tiny     time.Duration
	settings slurm.Settings
	flags    *pflag.FlagSet
}

func (f *clusterFlags) add(flags *pflag.FlagSet) {
	f.flags = flags
	s := &f.settings
	flags.StringVar(&f.executor, "executor", "local", "`where` tasks run: local or slurm")
	flags.StringVar(&s.Partition, "slurm-partition", "", "the `partition` for jobs (default $SBATCH_PARTITION, or the cluster's)")
	flags.StringVar(&s.Account, "slurm-account", "", "the `account` to charge (default $SBATCH_ACCOUNT, or yours)")
	flags.StringArrayVar(&s.Flags, "slurm-flag", nil, "another `flag` for sbatch, as in --slurm-flag=--qos=long")
	flags.IntVar(&s.Jobs, "slurm-jobs", 100, "the most `jobs` that are queued or running at once")
	flags.IntVar(&s.Retries, "slurm-retries", 3, "how many more `times` to submit a task whose job is lost, or runs out of memory or time")
	flags.StringVar(&s.Scratch, "slurm-scratch", "", "the `folder` on the nodes for a job's files (default $SLURM_TMPDIR or $TMPDIR there)")
	flags.DurationVar(&f.tiny, "slurm-local-under", 2*time.Second, "the estimated `time` under which a task stays on this machine")
	flags.DurationVar(&s.Batch, "slurm-batch", time.Minute, "the `time` of short tasks to put into one job")
	flags.DurationVar(&s.Poll, "slurm-poll", 30*time.Second, "the longest `time` between calls of squeue")
	flags.DurationVar(&s.Latency, "slurm-latency", 90*time.Second, "the `time` that a file may take to show on another machine")
}

// apply gives the options their executor, which starts nothing before a run opens it.
func (f *clusterFlags) apply(options *workflow.Options) (err error) {
	switch f.executor {
	case "slurm":
		f.settings.Worker, options.Tiny = workerCommandName, f.tiny
		options.Executor, err = slurm.New(f.settings)
	case "local":
		// Otherwise a forgotten flag would run it all on a login node.
		f.flags.VisitAll(func(flag *pflag.Flag) {
			if flag.Changed && strings.HasPrefix(flag.Name, "slurm-") && !f.flags.Lookup("executor").Changed {
				err = fmt.Errorf("--%s needs --executor slurm", flag.Name)
			}
		})
	default:
		err = errors.New("--executor must be local or slurm")
	}
	return err
}

func (a *app) workerCommand() *cobra.Command {
	return &cobra.Command{
		Use: workerCommandName, Short: "Run the tasks of a job that run submitted", Hidden: true, DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			log := hclog.NewInterceptLogger(&hclog.LoggerOptions{Output: a.stderr, Level: hclog.Debug})
			return slurm.Work(cmd.Context(), slurm.Host{Types: a.types, OpenGPU: stages.OpenGPU, Open: openExchange, Log: log}, args)
		},
	}
}

// openExchange takes a folder unseen, as a new one may not show at once.
func openExchange(address string) (artifacts.Backend, error) {
	if strings.HasPrefix(address, "/") {
		return artifacts.Disk(address), nil
	}
	return openRemote(address)
}
