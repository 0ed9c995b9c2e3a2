package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/workflow"
)

const runHelp = "\nRUN is a run.json or its folder, last, last~N for N runs before that, or a part of an id from pollux runs."

// onRuns makes a command whose first count arguments name runs.
func (a *app) onRuns(cmd *cobra.Command, count int, do func(ctx context.Context, cache *artifacts.Cache, runs []*workflow.RunRecord, rest []string) error) *cobra.Command {
	var flags cacheFlags
	flags.addLocal(cmd.Flags())
	if count > 0 {
		cmd.Long = cmp.Or(cmd.Long, cmd.Short+".") + runHelp
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cache, err := flags.openLocal(cmd.Context(), a.logger(a.stderr))
		if err != nil {
			return err
		}
		defer cache.Close(cmd.Context())
		runs := make([]*workflow.RunRecord, count)
		for i := range runs {
			if runs[i], err = workflow.FindRun(cmd.Context(), cache, args[i]); err != nil {
				return err
			}
		}
		return do(cmd.Context(), cache, runs, args[count:])
	}
	return cmd
}

// A runLine is a run in the list.
type runLine struct {
	ID       string   `json:"id"`
	Workflow string   `json:"workflow"`
	Status   string   `json:"status"`
	Stages   string   `json:"stages"`
	Flags    []string `json:"flags"`
}

func (a *app) runsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "runs [WORKFLOW]", Short: "List past runs, the newest first", Args: cobra.MaximumNArgs(1)}
	limit := cmd.Flags().UintP("limit", "n", 20, "the `number` of runs to list, or 0 for all")
	return a.onRuns(cmd, 0, func(ctx context.Context, cache *artifacts.Cache, _ []*workflow.RunRecord, args []string) error {
		lines := []runLine{}
		for r := range workflow.SavedRuns(ctx, cache, append(args, "")[0]) {
			lines = append(lines, runLine{r.ID, r.Workflow, r.Status, tally(r), slices.Concat(r.Request.Set, r.Request.Sweep, r.Request.Stages)})
			if uint(len(lines)) == *limit {
				break
			}
		}
		return show(a, lines, func(w io.Writer) {
			fmt.Fprintln(w, "RUN\tWORKFLOW\tSTATUS\tSTAGES\tWITH")
			for _, l := range lines {
				fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", l.ID, l.Workflow, l.Status, l.Stages, strings.Join(l.Flags, " "))
			}
		})
	})
}

func valuesText(values workflow.Values) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if string(values[name]) != "null" {
			parts = append(parts, name+"="+strings.Join(strings.Fields(workflow.Show(values[name])), " "))
		}
	}
	return strings.Join(parts, " ")
}

func (a *app) showCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show RUN [STAGE]", Short: "Show a past run, or a stage of it with its parameters, inputs and log", Args: cobra.RangeArgs(1, 2)}
	return a.onRuns(cmd, 1, func(ctx context.Context, cache *artifacts.Cache, runs []*workflow.RunRecord, args []string) error {
		r := runs[0]
		if len(args) == 0 {
			return show(a, r, func(w io.Writer) {
				fmt.Fprintf(w, "run\t%s\nworkflow\t%s\nstatus\t%s: %s\nstarted\t%s\nrelease\t%s\nmachine\t%s\nfolder\t%s\nparameters\t%s\n\n",
					r.ID, r.Workflow, r.Status, tally(r), r.Started.Format(time.RFC3339), r.Release, r.Machine, r.WorkingFolder, valuesText(r.Params))
				summarise(w, r)
			})
		}
		entries := slices.DeleteFunc(r.Stages, func(e *workflow.Entry) bool { return e.Name != args[0] && e.ID != args[0] })
		if len(entries) == 0 {
			return fmt.Errorf("the run has no stage %q; pollux show %s lists them", args[0], r.ID)
		}
		return show(a, entries, func(w io.Writer) {
			for i, e := range entries {
				if i > 0 {
					fmt.Fprintln(w)
				}
				writeEntry(w, e)
				var log bytes.Buffer
				if e.Log != nil && cache.Read(ctx, *e.Log, artifacts.CopyTo(&log)) != nil {
					log.WriteString("(its log is not in the local cache)\n")
				}
				if text := strings.TrimRight(log.String(), "\r\n"); text != "" {
					fmt.Fprintf(w, "\n%s\n", text)
				}
			}
		})
	})
}

func writeEntry(w io.Writer, e *workflow.Entry) {
	fmt.Fprintf(w, "stage\t%s\nuses\t%s, version %d\nstatus\t%s\nkey\t%s\nwith\t%s\n", e.ID, e.Uses, e.Version, e.Status, e.Key, valuesText(e.With))
	for _, name := range slices.Sorted(maps.Keys(e.Inputs)) {
		for _, file := range e.Inputs[name] {
			fmt.Fprintf(w, "in %s\t%s\t%s\n", name, file.From, file.Digest)
		}
	}
	for _, source := range e.Sources {
		fmt.Fprintf(w, "download\t%s\t%s\n", source.Address, source.File.Digest)
	}
	for _, file := range e.Results {
		fmt.Fprintf(w, "result\t%s\t%s\n", file.Name, file.Digest)
	}
	for _, j := range e.Jobs {
		fmt.Fprintf(w, "job %s\t%s\t%s\n", j.Job, j.State, strings.Join(strings.Fields(fmt.Sprintln(j.Step, j.Node, duration(j.Seconds), size(j.Memory), j.Request)), " "))
	}
	for _, line := range [][2]string{{"device", strings.TrimSuffix(string(e.Device)+", "+e.GPU, ", ")}, {"metrics", metricsText(e.Metrics)}, {"notes", strings.Join(e.Notes, "\n\t")}, {"error", e.Error}} {
		if line[1] != "" {
			fmt.Fprintf(w, "%s\t%s\n", line[0], line[1])
		}
	}
}

func (a *app) diffCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "diff RUN RUN", Short: "Say how two runs differ: parameters, inputs, metrics and results", Args: cobra.ExactArgs(2)}
	return a.onRuns(cmd, 2, func(_ context.Context, _ *artifacts.Cache, runs []*workflow.RunRecord, _ []string) error {
		c := workflow.Compare(runs[0], runs[1])
		return show(a, c, func(w io.Writer) { writeComparison(w, c) })
	})
}

func writeComparison(w io.Writer, c workflow.Comparison) {
	if c.Changes != nil {
		fmt.Fprintf(w, "%s\n\n", strings.Join(c.Changes, "\n"))
	}
	for _, d := range c.Stages {
		fmt.Fprintln(w, d.ID)
		for _, change := range d.Changes {
			fmt.Fprintf(w, "  %s\n", change)
		}
		for _, m := range d.Metrics {
			text := func(v *float64) string {
				if v == nil {
					return "(none)"
				}
				return number(*v)
			}
			fmt.Fprintf(w, "  %s\t%s -> %s", m.Name, text(m.Before), text(m.After))
			if m.Before != nil && m.After != nil {
				fmt.Fprintf(w, "\t%+.3g", *m.After-*m.Before)
			}
			fmt.Fprintln(w)
		}
		if d.Files != nil {
			fmt.Fprintf(w, "  other bytes in %s\n", strings.Join(d.Files, ", "))
		}
		fmt.Fprintln(w)
	}
	fmt.Fprintf(w, "stages: %d differing, %d the same\n", len(c.Stages), c.Same)
}
