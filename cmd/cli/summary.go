package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pollux/pollux/stages"
	"github.com/pollux/pollux/workflow"
)

// metricsText puts a standard error, NAME_se, beside its metric.
func metricsText(metrics map[string]float64) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(metrics)) {
		if _, isError := metrics[strings.TrimSuffix(name, "_se")]; isError && strings.HasSuffix(name, "_se") {
			continue
		}
		text := name + "=" + number(metrics[name])
		if se, ok := metrics[name+"_se"]; ok {
			text += "±" + strconv.FormatFloat(se, 'g', 2, 64)
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, " ")
}

func summarise(w io.Writer, record *workflow.RunRecord) {
	var notes []string
	noted := map[string]bool{}
	fmt.Fprintln(w, "STAGE\tSTATUS\tTIME\tMETRICS")
	for _, e := range record.Stages {
		took := "-"
		if e.Status == workflow.Ran || e.Status == workflow.Failed {
			took = duration(e.Seconds)
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", e.ID, e.Status, took, metricsText(e.Metrics))
		for _, note := range e.Notes {
			if line := e.Name + ": " + note; !noted[line] {
				noted[line], notes = true, append(notes, line)
			}
		}
	}
	if notes != nil {
		fmt.Fprintf(w, "\n%s\n", strings.Join(notes, "\n"))
	}
	if means := stages.SeedMeans(record); means != nil {
		fmt.Fprintln(w, "\nSTAGE\tSEEDS\tMEAN±STANDARD ERROR OVER THE SEEDS")
		for _, m := range means {
			fmt.Fprintf(w, "%s\t%d\t%s\n", m.ID, m.Seeds, metricsText(m.Metrics))
		}
	}
	if record.Checks != nil {
		fmt.Fprintln(w, "\nCHECK\tSTATUS\tFINDING")
	}
	for _, v := range record.Checks {
		fmt.Fprintf(w, "%s\t%s\t%s\n", title(v), v.Status, explanation(v))
	}
}

func tally(record *workflow.RunRecord) string {
	var statuses []workflow.Status
	for _, e := range record.Stages {
		statuses = append(statuses, e.Status)
	}
	return counted(statuses) + " in " + duration(record.Seconds)
}

func counted(statuses []workflow.Status) string {
	counts := map[workflow.Status]int{}
	for _, status := range statuses {
		counts[status]++
	}
	var parts []string
	for _, status := range []workflow.Status{workflow.Ran, workflow.Cached, workflow.Passed, workflow.Failed, workflow.Skipped} {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprint(counts[status], " ", status))
		}
	}
	return strings.Join(parts, ", ")
}
