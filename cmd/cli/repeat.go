package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/workflow"
)

var errNotRepeated = errors.New("the bytes do not match")

// A repetition is how a repeated run compares with its record.
type repetition struct {
	Match bool `json:"match"`
	workflow.Comparison
}

func (a *app) repeatCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use: "repeat RUN", Short: "Compute a recorded run afresh, and say whether the bytes match", Args: cobra.ExactArgs(1),
		Long: "Compute a recorded run afresh, and say whether the bytes match. It changes nothing in the cache.",
	}
	cmd.Flags().StringVar(&flags.out, "out", "repeated", "the `folder` for results")
	from := cmd.Flags().String("from", "", "the `folder` that the run's paths start from (default the recorded one if it exists, or else this one)")
	flags.limitFlags.add(cmd.Flags())
	flags.cluster.add(cmd.Flags())
	_ = cmd.Flags().MarkHidden("force") // it was just added, and all is forced
	cmd.Flags().Lookup("device").DefValue = "the run's"
	return a.onRuns(cmd, 1, func(ctx context.Context, cache *artifacts.Cache, runs []*workflow.RunRecord, _ []string) error {
		before := runs[0]
		if slices.ContainsFunc(before.Stages, func(e *workflow.Entry) bool { return !e.HasResult() }) {
			return fmt.Errorf("the run %s did not finish, so it has no results to compare with", before.ID)
		}
		if !flags.device.given {
			flags.device = deviceFlag{before.Device, true}
		}
		// A cache of its own computes everything. The user's lies behind it for what the run only read: downloads, and earlier runs' results.
		var errScratch, errOut error
		flags.cache, errScratch = cache.Scratch()
		flags.out, errOut = filepath.Abs(flags.out)
		flags.remote, flags.readOnly, flags.keepGoing = cache.Folder(), true, true
		if err := errors.Join(errScratch, errOut); err != nil {
			return err
		}
		if there, err := workflow.FindRun(ctx, cache, filepath.Join(flags.out, workflow.RecordFile)); err == nil && there.ID == before.ID {
			return fmt.Errorf("%s holds the run itself; choose another --out", flags.out)
		}
		if folder, err := filepath.Rel(before.WorkingFolder, before.Request.Folder); err == nil && filepath.IsLocal(folder) {
			before.Request.Folder = folder
		}
		if _, err := os.Stat(before.WorkingFolder); err == nil || *from != "" {
			if err := os.Chdir(cmp.Or(*from, before.WorkingFolder)); err != nil {
				return err
			}
		}
		folder, _ := os.Getwd()
		a.logger(a.stderr).Info("repeating", "run", before.ID, "relative_paths_from", folder)
		graph, err := workflow.Compile(before.Request, a.types)
		if err != nil {
			return fmt.Errorf("%w\nif the run's files have moved, give their folder with --from", err)
		}
		flags.force = slices.DeleteFunc(graph.Stages(), func(name string) bool {
			return slices.ContainsFunc(before.Stages, func(e *workflow.Entry) bool { return e.Name == name && e.Sources != nil })
		})
		now, _, err := a.execute(ctx, graph, &flags)
		if now == nil {
			return err
		} else if err != nil && !errors.Is(err, workflow.ErrCheckFailed) {
			return failed(err)
		}
		return a.showRepetition(before, now)
	})
}

func (a *app) showRepetition(before, now *workflow.RunRecord) error {
	r, files := repetition{Comparison: workflow.Compare(before, now)}, 0
	for _, e := range now.Stages {
		files += len(e.Results)
	}
	r.Match = !slices.ContainsFunc(r.Stages, func(d workflow.Difference) bool { return d.Unpaired || d.Files != nil })
	err := show(a, r, func(w io.Writer) {
		writeComparison(w, r.Comparison)
		if r.Match {
			fmt.Fprintf(w, "the bytes match, in all %d result files\n", files)
		}
	})
	if err == nil && !r.Match {
		return errNotRepeated
	}
	return err
}
