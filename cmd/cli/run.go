package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/configs"
	"github.com/pollux/pollux/workflow"
)

type runFlags struct {
	cacheFlags
	limitFlags
	cluster       clusterFlags
	out, baseline string
	keepGoing     bool
}

func (f *runFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.out, "out", "results", "the `folder` for results")
	f.cacheFlags.add(flags)
	f.limitFlags.add(flags)
	flags.Func("baseline", "the `run` that the checks max_drop and max_rise compare with: a run.json, or an id", func(run string) error {
		f.baseline = run
		if run == "" {
			return errors.New("it names no run") // as from an unset variable, which must not turn the checks off
		}
		return nil
	})
	flags.BoolVarP(&f.keepGoing, "keep-going", "k", false, "after a failure, still run all that does not depend on it")
	f.cluster.add(flags)
}

func (f *runFlags) options() (workflow.Options, error) {
	options, err := f.limitFlags.options()
	if err == nil {
		err = cmp.Or(f.cluster.apply(&options), f.checkBaseline())
	}
	return options, err
}

// checkBaseline refuses the record that the run will replace, as each run would then lower the bar for the next.
func (f *runFlags) checkBaseline() error {
	baseline, err := os.Stat(f.baseline)
	record := filepath.Join(cmp.Or(f.out, "results"), workflow.RecordFile)
	for _, path := range []string{record, filepath.Dir(record)} {
		if own, ownErr := os.Stat(path); err == nil && ownErr == nil && os.SameFile(baseline, own) {
			return fmt.Errorf("this run would overwrite its baseline; keep a copy with cp %s baseline.json, and name that", record)
		}
	}
	return nil
}

func (a *app) runCommand() *cobra.Command {
	var choice workflowFlags
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run WORKFLOW [STAGE...]",
		Short: "Run a workflow, or just the named stages and what they need",
		Long:  "Run a workflow, or just the named stages and what they need.\nWORKFLOW is a YAML file, or one of the bundled " + strings.Join(configs.Names(), ", ") + ".",
		RunE: func(cmd *cobra.Command, args []string) error {
			graph, err := choice.compile(args, a.types)
			if err != nil {
				return err
			}
			return a.run(cmd.Context(), graph, &flags)
		},
	}
	choice.add(cmd)
	flags.add(cmd.Flags())
	return cmd
}

func (a *app) run(ctx context.Context, graph *workflow.Graph, flags *runFlags) error {
	record, traffic, err := a.execute(ctx, graph, flags)
	if record == nil {
		return err
	}
	return failed(errors.Join(err, show(a, record, func(w io.Writer) {
		summarise(w, record)
		out := cmp.Or(flags.out, "results")
		fmt.Fprintf(w, "\n%s%s; results are in %s%s\n", tally(record), traffic, out, pointers(out, graph.Answers(record), err))
	})))
}

// pointers ends the closing line with the files to open, if the run went well and they are few.
func pointers(out string, answers []string, err error) string {
	if err != nil || len(answers) == 0 || len(answers) > 4 {
		return ""
	}
	for i, name := range answers {
		answers[i] = filepath.Join(out, name)
	}
	return "; see " + english.WordSeries(answers, "and")
}

// trafficText counts the stages whose results came from the remote, and went to it.
func trafficText(record *workflow.RunRecord, cache *artifacts.Cache) string {
	borrowed, uploaded := 0, 0
	for _, e := range record.Stages {
		if cache.Uploaded(e.Key) {
			uploaded++
		} else if e.Status == workflow.Cached && cache.Borrowed(e.Key) {
			borrowed++
		}
	}
	return fmt.Sprintf("; %d from the remote, %d uploaded", borrowed, uploaded)
}

// execute returns no record if the run could not start. Its error names all that failed.
func (a *app) execute(ctx context.Context, graph *workflow.Graph, flags *runFlags) (record *workflow.RunRecord, traffic string, err error) {
	options, err := flags.options()
	if err != nil {
		return nil, "", err
	}
	if options.Memory > 0 {
		debug.SetMemoryLimit(max(options.Memory, 64<<20))
	}
	display := a.newDisplay()
	options.Out, options.KeepGoing, options.Log, options.Observer = flags.out, flags.keepGoing, display.log, display
	if options.Cache, err = flags.open(ctx, display.log); err == nil {
		if flags.baseline != "" {
			options.Baseline, err = workflow.FindRun(ctx, options.Cache, flags.baseline)
		}
		if err == nil {
			record, err = workflow.Run(ctx, graph, options)
		}
		options.Cache.Close(ctx)
	}
	display.close()
	if record == nil {
		return nil, "", err
	}
	if flags.address() != "" {
		traffic = trafficText(record, options.Cache)
	}
	var failures []error
	for _, e := range record.Stages {
		if e.Status == workflow.Failed {
			failures = append(failures, fmt.Errorf("stage %s failed: %s", e.ID, e.Error))
		}
	}
	for _, v := range record.Checks {
		if v.Status == workflow.Failed && errors.Is(err, workflow.ErrCheckFailed) {
			failures = append(failures, fmt.Errorf("%w: %s %s", workflow.ErrCheckFailed, v.Name(), explanation(v)))
		}
	}
	if errors.Is(err, workflow.ErrFailed) || errors.Is(err, workflow.ErrCheckFailed) {
		err = nil
	}
	return record, traffic, errors.Join(append(failures, err)...)
}
