// Package cli is Pollux's command line. Another module's main can call Main with stage types of its own.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pollux/pollux/stages"
	"github.com/pollux/pollux/workflow"
	"github.com/pollux/pollux/workflow/slurm"
)

// The exit statuses.
const (
	exitFailed      = 1 // a stage failed, or something else did once the work had started
	exitMistake     = 2 // a bad command or workflow
	exitCheck       = 3 // a check failed, or a repeated run gave other bytes
	exitInterrupted = 130
)

// A failure is an error that is no mistake in the command.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

func failed(err error) error {
	if err == nil {
		return nil
	}
	return failure{err}
}

type app struct {
	types          workflow.Catalogue
	stdout, stderr *os.File
	json, verbose  bool
}

// Main runs the command in os.Args with the built-in stage types and the given ones, and returns the exit status.
func Main(extra ...*workflow.Type) int {
	ctx := untilSignalled()
	a := &app{types: append(stages.All(), extra...), stdout: os.Stdout, stderr: os.Stderr}
	err := a.validate()
	if err == nil {
		err = a.root().ExecuteContext(ctx)
	}
	if err == nil {
		return 0
	}
	if ctx.Err() != nil {
		fmt.Fprintln(a.stderr, "interrupted; what had finished is in the cache")
		return exitInterrupted
	}
	fmt.Fprintln(a.stderr, printable(err.Error()))
	if exit, ok := errors.AsType[slurm.Exit](err); ok {
		return exit.Status
	}
	if errors.Is(err, workflow.ErrCheckFailed) || errors.Is(err, errNotRepeated) {
		return exitCheck
	}
	if _, ok := errors.AsType[failure](err); ok {
		return exitFailed
	}
	return exitMistake
}

// untilSignalled ends with the first signal. A second ends the process at once.
func untilSignalled() context.Context {
	ctx, stop := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, stopSignals()...)
	go func() {
		received := <-signals
		if received == syscall.SIGHUP { // a dropped connection is no wish to cancel a cluster's jobs
			stop(workflow.ErrDetached)
		}
		stop(fmt.Errorf("stopped by the signal %q: %w", received, context.Canceled))
		signal.Stop(signals)
	}()
	return ctx
}

// stopSignals leaves out the hang-up that nohup has asked to ignore.
func stopSignals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}

// validate finds the mistakes in the stage types' declarations.
func (a *app) validate() error {
	shared := pflag.NewFlagSet("", pflag.ContinueOnError)
	new(runFlags).add(shared)
	for _, t := range a.types {
		if err := t.Validate(); err != nil {
			return err
		}
		for _, f := range t.Fields() {
			if name := f.Flag()[2:]; shared.Lookup(name) != nil || name == "json" || name == "verbose" || name == "help" {
				return fmt.Errorf("the stage type %s: the field %s would hide the flag %s; rename it", t.Name, f.Name, f.Flag())
			}
		}
	}
	return nil
}

func (a *app) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:     "pollux",
		Short:   "Pollux runs cached workflows of gene-network stages",
		Example: "  pollux run quickstart\n  pollux run gemini --set networks=my_networks --set labels=go.gmt",
		Version: release(), SilenceErrors: true, SilenceUsage: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-")) // as a parameter is spelt in a workflow
	})
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as JSON")
	root.PersistentFlags().BoolVarP(&a.verbose, "verbose", "v", false, "log more")
	root.AddCommand(a.runCommand(), a.planCommand(), a.stageCommand(), a.stagesCommand(), a.initCommand(), a.graphCommand(), a.schemaCommand())
	root.AddCommand(a.runsCommand(), a.showCommand(), a.diffCommand(), a.repeatCommand(), a.cacheCommand(), a.workerCommand(), &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			version := map[string]string{"release": release(), "go": runtime.Version(), "platform": runtime.GOOS + "/" + runtime.GOARCH, "kernels": stages.Kernels()}
			return show(a, version, func(w io.Writer) {
				fmt.Fprintf(w, "pollux %s (%s, %s, %s kernels)\n", version["release"], version["go"], version["platform"], version["kernels"])
			})
		},
	})
	return root
}

// group makes a command that only holds others, and that takes an unknown one for a mistake.
func group(cmd *cobra.Command, noun string) *cobra.Command {
	cmd.SuggestionsMinimumDistance, cmd.FParseErrWhitelist.UnknownFlags = 2, true
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("name a %s\n\n%s", noun, cmd.UsageString())
		}
		if meant := cmd.SuggestionsFor(args[0]); len(meant) > 0 {
			return fmt.Errorf("unknown %s %q; did you mean %q?", noun, args[0], meant[0])
		}
		return fmt.Errorf("unknown %s %q; see %s --help", noun, args[0], cmd.CommandPath())
	}
	return cmd
}

func release() string {
	const module = "github.com/pollux/pollux"
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(devel)"
}
