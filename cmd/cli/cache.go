package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/pollux/pollux/artifacts"
	"github.com/pollux/pollux/workflow"
)

func (a *app) cacheCommand() *cobra.Command {
	var flags cacheFlags
	// POLLUX_REMOTE is not read here: nobody should clean the lab's cache by accident.
	onStore := func(work func(context.Context, artifacts.Store) error) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, _ []string) error {
			if flags.remote != "" {
				backend, err := openRemote(flags.remote)
				if err != nil {
					return err
				}
				return work(cmd.Context(), artifacts.Store{Backend: backend})
			}
			cache, err := flags.openLocal(cmd.Context(), a.logger(a.stderr))
			if err != nil {
				return err
			}
			cache.Close(cmd.Context()) // opening cleared up after killed runs, and its lease would hold gc back
			return work(cmd.Context(), cache.Store)
		}
	}
	parent := group(&cobra.Command{Use: "cache", Short: "Measure, check or clean a cache"}, "command")
	flags.addLocal(parent.PersistentFlags())
	parent.PersistentFlags().StringVar(&flags.remote, "remote", "", "work on this shared cache instead: s3://bucket/prefix or a `folder`")

	var repair bool
	verify := &cobra.Command{
		Use: "verify", Short: "Read everything, and check it against its digest", Args: cobra.NoArgs,
		RunE: onStore(func(ctx context.Context, store artifacts.Store) error { return a.verify(ctx, store, repair) }),
	}
	verify.Flags().BoolVar(&repair, "repair", false, "delete what is damaged or incomplete, to be computed again when needed")

	var limits gcFlags
	gc := &cobra.Command{
		Use: "gc", Short: "Delete the least recently used results, and files that no result needs", Args: cobra.NoArgs,
		RunE: onStore(func(ctx context.Context, store artifacts.Store) error { return a.collect(ctx, store, limits) }),
	}
	gc.Flags().StringVar(&limits.olderThan, "older-than", "", "delete results that have not been used for this `time`, such as 30d")
	gc.Flags().StringVar(&limits.maxSize, "max-size", "", "delete results until the rest fit this `size`, such as 50GB")
	gc.Flags().StringVar(&limits.runsOlderThan, "runs-older-than", "", "also delete run records of this `age`")
	gc.Flags().StringVar(&limits.grace, "grace", "10m", "spare whatever was used within this `time`")
	gc.Flags().BoolVarP(&limits.dryRun, "dry-run", "n", false, "only say what would go")

	parent.AddCommand(&cobra.Command{Use: "du", Short: "Show the space taken, by stage type and task", Args: cobra.NoArgs, RunE: onStore(a.usage)}, verify, gc)
	return parent
}

func (a *app) usage(ctx context.Context, store artifacts.Store) error {
	usage, err := store.Usage(ctx)
	if err != nil {
		return failed(err)
	}
	return show(a, usage, func(w io.Writer) {
		var total int64
		fmt.Fprintln(w, "MADE BY\tRECORDS\tSIZE\tLAST USED")
		for _, u := range usage {
			used := "-"
			total += u.Bytes
			if !u.LastUsed.IsZero() {
				used = humanize.Time(u.LastUsed)
			}
			fmt.Fprintf(w, "%s\t%d\t%s\t%s\n", u.Maker, u.Records, size(u.Bytes), used)
		}
		fmt.Fprintf(w, "\n%s in %s\n", size(total), store)
	})
}

func (a *app) verify(ctx context.Context, store artifacts.Store, repair bool) error {
	verdict, err := store.Verify(ctx, repair)
	if err != nil {
		return failed(err)
	}
	err = show(a, verdict, func(w io.Writer) {
		for _, name := range verdict.Damaged {
			fmt.Fprintln(w, "damaged\t"+name)
		}
		for _, name := range verdict.Incomplete {
			fmt.Fprintln(w, "incomplete\t"+name)
		}
		fmt.Fprintf(w, "%d files and %d records: %d damaged, %d incomplete\n", verdict.Blobs, verdict.Records, len(verdict.Damaged), len(verdict.Incomplete))
	})
	if len(verdict.Damaged) > 0 && !repair {
		return failed(errors.New("the cache has damage, which no run will be served; remove it with --repair"))
	}
	return err
}

type gcFlags struct {
	olderThan, runsOlderThan, maxSize, grace string
	dryRun                                   bool
}

func (f gcFlags) policy() (p artifacts.Policy, err error) {
	p = artifacts.Policy{MaxAge: math.MaxInt64, MaxBytes: math.MaxInt64, DryRun: f.dryRun}
	for _, flag := range []struct {
		name, text string
		value      *time.Duration
	}{{"--grace", f.grace, &p.Grace}, {"--older-than", f.olderThan, &p.MaxAge}, {"--runs-older-than", f.runsOlderThan, &p.RunAge}} {
		if flag.text == "" {
			continue
		}
		if *flag.value, err = workflow.ParseDuration(flag.text); err != nil {
			return p, fmt.Errorf("%s %w", flag.name, err)
		}
	}
	if f.maxSize != "" {
		if p.MaxBytes, err = workflow.ParseBytes(f.maxSize); err != nil {
			return p, fmt.Errorf("--max-size %w", err)
		}
	}
	return p, nil
}

func (a *app) collect(ctx context.Context, store artifacts.Store, flags gcFlags) error {
	policy, err := flags.policy()
	if err != nil {
		return err
	}
	c, err := store.Collect(ctx, policy, time.Now())
	if err != nil {
		return failed(err)
	}
	return show(a, c, func(w io.Writer) {
		verb := "removed"
		if flags.dryRun {
			verb = "would remove"
		}
		fmt.Fprintf(w, "%s %d records and %s from %s, leaving %s of results\n", verb, c.Records, size(c.Freed), store, size(c.Kept))
		if c.Spared > 0 {
			fmt.Fprintf(w, "%s of that is spared only by a live run, or by --grace %s\n", size(c.Spared), flags.grace)
		}
	})
}
