package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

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
