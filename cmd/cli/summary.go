package cli

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/pollux/pollux/stages"
	"github.com/pollux/pollux/workflow"
)

// Users' text must not reach a terminal as escape sequences.
var control = regexp.MustCompile(`[\x00-\x08\x0b-\x1f\x7f]`)

func printable(text string) string { return control.ReplaceAllString(text, "\uFFFD") }

// columns writes text whose tabs make columns.
func columns(out io.Writer, text func(w io.Writer)) error {
	var aligned, trimmed bytes.Buffer
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	text(w)
	_ = w.Flush() // into memory
	for line := range strings.Lines(printable(aligned.String())) {
		trimmed.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	_, err := trimmed.WriteTo(out)
	return err
}

func duration(seconds float64) string {
	if seconds < 60 {
		return fmt.Sprintf("%.2fs", seconds)
	}
	return time.Duration(seconds * float64(time.Second)).Round(time.Second).String()
}

func number(v float64) string {
	if v == math.Trunc(v) && math.Abs(v) < 1e15 || math.Abs(v) >= 1e4 && math.Abs(v) < 1e15 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 4, 64)
}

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
