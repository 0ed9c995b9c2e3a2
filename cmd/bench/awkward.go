package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pollux/pollux/workflow"
)

// awkward times each stage alone on inputs that nothing was tuned for, and then the other commands.
func awkward(b *bench) {
	file := b.write("every.yaml", everyWorkflow())
	for _, s := range shapes {
		params := s.write(b.path(s.name))
		var settings []string
		for name, value := range params {
			settings = append(settings, "--set", name+"="+value)
		}
		whole := func(command string) []string { return append([]string{command, file}, settings...) }
		var outlook workflow.Outlook
		b.pollux(whole("plan")...).decode(&outlook)
		for _, f := range outlook.Stages {
			planned := ""
			if f.Estimate != nil {
				planned = "planned: " + measurement{seconds: f.Estimate.Seconds, megabytes: float64(f.Estimate.Memory) / 1e6}.String()
			}
			fmt.Printf("| %s: %s | %s | %s | |\n", s.name, f.ID, b.pollux(append(whole("run"), f.ID)...), planned)
		}
		row(s.name+": `run`, cached", b.pollux(whole("run")...), "", 0)
		row(s.name+": `plan`, cached", b.pollux(whole("plan")...), "", 0)
		row(s.name+": `graph`", measure(b.binary, whole("graph")...), "", 0)
		if s.byStage {
			b.stageByStage(s.name, params)
		}
	}
	record := b.path("results/run.json")
	for _, command := range [][]string{{"runs"}, {"show", record}, {"diff", record, record}, {"cache", "du"}, {"cache", "verify"}, {"cache", "gc", "--max-size", "1MB", "--grace", "0s"}} {
		name := strings.ReplaceAll(strings.Join(command, " "), record, "RUN")
		row("`"+name+"` on all of that", measure(b.binary, append(command, "--cache", b.path("cache"))...), "", 0)
	}
}

// stageByStage does the same work with `pollux stage`, from an empty cache. Each stage reads the others' folders of results.
func (b *bench) stageByStage(name string, params map[string]string) {
	values, inputs := map[string]string{}, map[string]string{}
	for param, value := range params {
		values["$"+param], inputs["$"+param] = value, value
	}
	for _, c := range everyStage {
		out := b.path(name + "/stages/" + c.id)
		args := slices.Concat([]string{"stage", c.uses, "--cache", b.path(name + "/cache"), "--out", out}, c.in.flags(inputs), c.with.flags(values))
		first := measure(b.binary, args...)
		fmt.Printf("| %s: %s by `stage` | %s | cached: %s | |\n", name, c.id, first, measure(b.binary, args...))
		inputs[c.id] = out + "/" + c.uses
	}
}
