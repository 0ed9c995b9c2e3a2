package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/pollux/pollux/configs"
	"github.com/pollux/pollux/stages"
	"github.com/pollux/pollux/workflow"
)

func (a *app) planCommand() *cobra.Command {
	var choice workflowFlags
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "plan WORKFLOW [STAGE...]",
		Short: "Check a workflow, and say what is cached, what will run, why, and for how long",
		Long:  "Check a workflow, and say what is cached, what will run, why, and in about what time and memory.\nIt takes the flags of run, but looks only in the local cache.",
		RunE: func(cmd *cobra.Command, args []string) error {
			graph, err := choice.compile(args, a.types)
			if err != nil {
				return err
			}
			options, err := flags.options()
			if err != nil {
				return err
			}
			if options.Cache, err = flags.openLocal(cmd.Context(), a.logger(a.stderr)); err != nil {
				return err
			}
			defer options.Cache.Close(cmd.Context())
			options.Pace = stages.Pace()
			outlook, err := workflow.Plan(cmd.Context(), graph, options)
			if err != nil {
				return err
			}
			return show(a, outlook, func(w io.Writer) {
				if writePlan(w, outlook); flags.address() != "" {
					fmt.Fprintln(w, "This is from the local cache alone; the run may find more in the remote.")
				}
			})
		},
	}
	choice.add(cmd)
	flags.add(cmd.Flags())
	return cmd
}

func writePlan(w io.Writer, outlook *workflow.Outlook) {
	counts, unknown := map[string]int{}, 0
	fmt.Fprintln(w, "STAGE\tPLAN\tTIME\tMEMORY\tWHY")
	for _, f := range outlook.Stages {
		counts[f.Action]++
		action, why := f.Action, f.Why
		if len(f.After) > 3 {
			action = fmt.Sprintf("depends on %s and %d more", f.After[0], len(f.After)-1)
		} else if f.After != nil {
			action = "depends on " + strings.Join(f.After, ", ")
		} else if f.Tasks.Cached > 0 {
			why = append(why, fmt.Sprintf("%s to run, %d cached", english.Plural(f.Tasks.Ran, "task", ""), f.Tasks.Cached))
		}
		cost := "\t"
		if f.Estimate != nil {
			cost = roughTime(f.Estimate.Seconds) + "\t" + roughBytes(f.Estimate.Memory)
			if f.Estimate.GPUMemory > 0 {
				cost += ", GPU " + roughBytes(f.Estimate.GPUMemory)
			}
		} else if f.Action != "cached" {
			cost, unknown = "?\t?", unknown+1
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", f.ID, action, cost, strings.Join(why, "; "))
	}
	fmt.Fprintf(w, "\n%d cached, %d to run, %d depending on what those give\n", counts["cached"], counts["run"], counts["wait"])
	if unknown < counts["run"]+counts["wait"] {
		whole := outlook.Estimate
		fmt.Fprintf(w, "Estimate for this machine: time %s, memory %s, disk %s", roughTime(whole.Seconds), roughBytes(whole.Memory), roughBytes(whole.Disk))
		if whole.GPUMemory > 0 {
			fmt.Fprintf(w, ", GPU memory %s (GPU times are an H100's)", roughBytes(whole.GPUMemory))
		}
		if unknown > 0 {
			fmt.Fprintf(w, ", not counting %s marked ?", english.Plural(unknown, "stage", ""))
		}
		fmt.Fprintln(w, ".")
	}
}

func roughTime(seconds float64) string {
	switch {
	case seconds < 1:
		return "<1 s"
	case seconds < 100:
		return fmt.Sprintf("%.0f s", seconds)
	case seconds < 6000:
		return fmt.Sprintf("%.0f min", seconds/60)
	}
	return fmt.Sprintf("%.1f h", seconds/3600)
}

func roughBytes(bytes int64) string {
	if bytes == 0 {
		return "?"
	}
	return humanize.Bytes(uint64(bytes))
}

func (a *app) graphCommand() *cobra.Command {
	var choice workflowFlags
	var format string
	cmd := &cobra.Command{
		Use: "graph WORKFLOW [STAGE...]", Short: "Draw a workflow in Mermaid or DOT",
		RunE: func(_ *cobra.Command, args []string) error {
			// Names of stages have no character that needs escaping in either.
			syntax, ok := map[string]struct{ start, node, lineBreak, edge, end string }{
				"mermaid": {"flowchart TD\n", "  s%d[\"%s\"]\n", "<br>", "  s%d --> s%d\n", ""},
				"dot":     {"digraph {\n", "  s%d [shape=box, label=\"%s\"]\n", `\n`, "  s%d -> s%d\n", "}\n"},
			}[format]
			if !ok {
				return errors.New("--format must be mermaid or dot")
			}
			graph, err := choice.compile(args, a.types)
			if err != nil {
				return err
			}
			outline, numbers := graph.Outline(), map[string]int{}
			for i, stage := range outline {
				numbers[stage.Name] = i
			}
			return show(a, outline, func(w io.Writer) {
				fmt.Fprint(w, syntax.start)
				for i, stage := range outline {
					label := strings.Join(slices.Compact([]string{stage.Name, stage.Uses}), syntax.lineBreak)
					if stage.Combinations > 1 {
						label += fmt.Sprint(" ×", stage.Combinations)
					}
					fmt.Fprintf(w, syntax.node, i, label)
					for _, from := range stage.Reads {
						fmt.Fprintf(w, syntax.edge, numbers[from], i)
					}
				}
				fmt.Fprint(w, syntax.end)
			})
		},
	}
	choice.add(cmd)
	cmd.Flags().StringVar(&format, "format", "mermaid", "mermaid or dot")
	return cmd
}

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use: "init NAME [FILE]", Short: "Copy a bundled workflow to NAME.yaml or FILE, to edit", ValidArgs: configs.Names(), Args: cobra.MaximumNArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			name := append(args, "")[0]
			source, ok := configs.Workflow(name)
			if !ok {
				return fmt.Errorf("name a bundled workflow: %s", strings.Join(configs.Names(), ", "))
			}
			path := append(args, name+".yaml")[1]
			f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
			if errors.Is(err, fs.ErrExist) {
				return fmt.Errorf("%s exists already; name another file: pollux init %s FILE", path, name)
			} else if err != nil {
				return failed(err)
			}
			_, err = f.WriteString(source)
			if err = errors.Join(err, f.Close()); err != nil {
				return failed(err)
			}
			return show(a, map[string]string{"file": path}, func(w io.Writer) { fmt.Fprintf(w, "wrote %s; run it with: pollux run %[1]s\n", path) })
		},
	}
}
