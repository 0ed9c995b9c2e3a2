package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pollux/pollux/workflow"
)

// A typeHelp is a stage type as people read it.
type typeHelp struct {
	Name       string    `json:"name"`
	Version    int       `json:"version"`
	Help       string    `json:"help"`
	Makes      string    `json:"makes"`
	Inputs     []rowHelp `json:"in"`
	Parameters []rowHelp `json:"with"`
	Results    []rowHelp `json:"results"`
}

type rowHelp struct {
	Name  string `json:"name"`
	Takes string `json:"takes,omitempty"`
	// Default is a value, or else required or optional.
	Default string `json:"default,omitempty"`
	Help    string `json:"help"`
}

func helpOf(t *workflow.Type) typeHelp {
	help := typeHelp{Name: t.Name, Version: t.Version, Help: t.Help, Makes: t.Makes}
	for _, f := range t.Fields() {
		row, section := rowHelp{f.Name, f.Allowed(), f.Default, f.Help}, &help.Parameters
		if f.IsInput {
			row.Takes, section = strings.Join(f.Kinds, " or "), &help.Inputs
		}
		if f.File != "" {
			row.Takes = cmp.Or(row.Takes, "a file") + ", or a stage's " + f.File
		}
		if f.IsList {
			row.Takes += ", or a list"
		}
		if f.Required {
			row.Default = "required"
		} else if row.Default == "" {
			row.Default = "optional"
		}
		*section = append(*section, row)
	}
	for _, r := range t.Results {
		help.Results = append(help.Results, rowHelp{Name: r.Name, Help: r.Help})
	}
	return help
}

func (a *app) stagesCommand() *cobra.Command {
	var markdown bool
	cmd := &cobra.Command{
		Use: "stages [TYPE]", Short: "List the stage types, or describe one", Args: cobra.MaximumNArgs(1), ValidArgs: a.types.Names(),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 1 {
				t := a.types.Find(args[0])
				if t == nil {
					return fmt.Errorf("unknown stage type %q; the types are %s", args[0], strings.Join(a.types.Names(), ", "))
				}
				return show(a, helpOf(t), helpOf(t).writeText)
			}
			var all []typeHelp
			for _, t := range a.types {
				all = append(all, helpOf(t))
			}
			return show(a, all, func(w io.Writer) {
				if markdown {
					writeReference(w, all)
					return
				}
				for _, t := range all {
					fmt.Fprintf(w, "%s\t%s\n", t.Name, t.Help)
				}
			})
		},
	}
	cmd.Flags().BoolVar(&markdown, "markdown", false, "print the reference page for all types")
	return cmd
}

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the JSON Schema of workflows, for an editor", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			schema, err := a.types.Schema()
			if err == nil {
				_, err = a.stdout.Write(schema)
			}
			return failed(err)
		},
	}
}

func (t typeHelp) writeText(w io.Writer) {
	fmt.Fprintf(w, "%s: %s\n", t.Name, t.Help)
	for i, rows := range [][]rowHelp{t.Inputs, t.Parameters, t.Results} {
		if rows != nil {
			fmt.Fprintf(w, "\n%s:\n", []string{"in", "with", "results"}[i])
		}
		for _, row := range rows {
			fmt.Fprintf(w, "  %s\t%s\n", row.Name, row.Help)
			if row.Takes != "" {
				fmt.Fprintf(w, "  \t  %s (%s)\n", row.Takes, row.Default)
			}
		}
	}
}

func writeReference(w io.Writer, types []typeHelp) {
	fmt.Fprint(w, "# Stage reference\n\nThis page is the output of `pollux stages --markdown`. [Methods](methods.md) defines what each stage computes.\n")
	for _, t := range types {
		fmt.Fprintf(w, "\n## %s\n\n%s Its kind is `%s`.\n", t.Name, t.Help, t.Makes)
		for i, rows := range [][]rowHelp{t.Inputs, t.Parameters} {
			if rows != nil {
				fmt.Fprintf(w, "\n| `%s` | Takes | Default | Meaning |\n|---|---|---|---|\n", []string{"in", "with"}[i])
			}
			for _, row := range rows {
				fmt.Fprintf(w, "| `%s` | %s | %s | %s |\n", row.Name, row.Takes, row.Default, row.Help)
			}
		}
		if t.Results != nil {
			fmt.Fprint(w, "\n| Result | Holds |\n|---|---|\n")
		}
		for _, row := range t.Results {
			fmt.Fprintf(w, "| `%s` | %s |\n", row.Name, row.Help)
		}
	}
}
