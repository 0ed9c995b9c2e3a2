package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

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
				writePlan(w, outlook)
				if flags.address() != "" {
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
