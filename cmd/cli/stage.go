package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pollux/pollux/workflow"
)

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

func (f *fieldFlag) Type() string { return cmp.Or(f.Field.Type, "path") }

func (f *fieldFlag) Set(text string) error {
	f.request.Set = append(f.request.Set, f.Name+"="+text)
	return nil
}
