package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pollux/pollux/configs"
	"github.com/pollux/pollux/workflow"
)

type runFlags struct {
	cacheFlags
	limitFlags
	out       string
	keepGoing bool
}

func (f *runFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.out, "out", "results", "the `folder` for results")
	f.cacheFlags.add(flags)
	f.limitFlags.add(flags)
	flags.BoolVarP(&f.keepGoing, "keep-going", "k", false, "after a failure, still run all that does not depend on it")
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

func (a *app) stageCommand() *cobra.Command {
	var flags runFlags
	parent := group(&cobra.Command{Use: "stage TYPE", Short: "Run one stage, with no YAML"}, "stage type")
	flags.add(parent.PersistentFlags())
	for _, typ := range a.types {
		request := workflow.Request{Type: typ.Name}
		cmd := &cobra.Command{
			Use: typ.Name, Short: typ.Help,
			Args: func(_ *cobra.Command, args []string) error {
				if len(args) > 0 {
					return fmt.Errorf("%q belongs to no flag; put quotes around a glob, and write a switch's value as in --directed=false", args[0])
				}
				return nil
			},
			RunE: func(cmd *cobra.Command, _ []string) error {
				graph, err := workflow.Compile(request, a.types)
				if err != nil {
					return err
				}
				return a.run(cmd.Context(), graph, &flags)
			},
		}
		for _, field := range typ.Fields() {
			name := strings.TrimPrefix(field.Flag(), "--")
			flag := cmd.Flags().VarPF(&fieldFlag{field, &request}, name, "", field.Help)
			if field.Type == "bool" {
				flag.NoOptDefVal = "true"
			}
			if field.OneOf != nil {
				_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(field.OneOf, cobra.ShellCompDirectiveNoFileComp)) // the flag was just added
			}
		}
		cmd.Flags().SortFlags = false
		if a.types.Find(typ.Name) == typ {
			parent.AddCommand(cmd)
		}
	}
	return parent
}

// A fieldFlag passes its text on, to be parsed like a value in a workflow.
type fieldFlag struct {
	workflow.Field
	request *workflow.Request
}

func (f *fieldFlag) String() string { return f.Default }
func (f *fieldFlag) Type() string   { return cmp.Or(f.Field.Type, "path") }
func (f *fieldFlag) Set(text string) error {
	f.request.Set = append(f.request.Set, f.Name+"="+text)
	return nil
}

func (a *app) run(ctx context.Context, graph *workflow.Graph, flags *runFlags) error {
	options, err := flags.options()
	if err != nil {
		return err
	}
	if options.Memory > 0 {
		debug.SetMemoryLimit(max(options.Memory, 64<<20))
	}
	display := a.newDisplay()
	options.Out, options.KeepGoing, options.Log, options.Observer = flags.out, flags.keepGoing, display.log, display
	var record *workflow.RunRecord
	if options.Cache, err = flags.open(ctx, display.log); err == nil {
		record, err = workflow.Run(ctx, graph, options)
		options.Cache.Close(ctx)
	}
	display.close()
	if record == nil {
		return err
	}
	var failures []error
	for _, e := range record.Stages {
		if e.Status == workflow.Failed {
			failures = append(failures, fmt.Errorf("stage %s failed: %s", e.ID, e.Error))
		}
	}
	if errors.Is(err, workflow.ErrFailed) {
		err = nil
	}
	err = errors.Join(append(failures, err)...)
	return failed(errors.Join(err, show(a, record, func(w io.Writer) { summarise(w, record, cmp.Or(flags.out, "results")) })))
}
