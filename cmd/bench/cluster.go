package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// cluster times the scheduling of trivial commands on the Slurm that POLLUX_TEST_SLURM names.
func cluster(b *bench) {
	conf := os.Getenv("POLLUX_TEST_SLURM")
	if conf == "" {
		return
	}
	check(os.Setenv("SLURM_CONF", conf))
	run := func(source string) measurement {
		check(errors.Join(os.RemoveAll(b.path("cache")), os.RemoveAll(b.path("results"))))
		return b.pollux("run", b.write("w.yaml", source), "--executor", "slurm")
	}

	const links = 5
	chain := []byte("stages:\n  s0: {run: echo 0}\n")
	for i := 1; i < links; i++ {
		chain = fmt.Appendf(chain, "  s%d: {run: echo %[1]d, in: {x: s%d}}\n", i, i-1)
	}
	bare := measure("bash", "-c", fmt.Sprintf(`cd "$0"; for i in $(seq %d); do sbatch -Q -o /dev/null --wrap "touch $i"; until [ -e $i ]; do sleep 0.01; done; done`, links), b.folder)
	row(fmt.Sprintf("Slurm: %d commands, each after the last", links), run(string(chain)), "bare `sbatch`", bare.seconds)

	// Snakemake starts itself in a job for each command, which is too slow to do a thousand times.
	const few = 40
	var theirs measurement
	if _, err := exec.LookPath("snakemake"); err == nil && b.baseline != "" {
		measure("bash", filepath.Join(b.baseline, "peer_dags.sh"), fmt.Sprint(few), b.path("peers"))
		theirs = measure("snakemake", "--cluster", "sbatch --parsable -o /dev/null", "--jobs", "100", "--scheduler", "greedy",
			"-d", b.path("peers/snakemake"), "-s", b.path("peers/snakemake/Snakefile"))
	}
	row(fmt.Sprintf("Slurm: %d trivial commands and a merge", few), run(fan(few)), "snakemake --cluster", theirs.seconds)
	row("Slurm: 1,000 trivial commands and a merge", run(fan(1000)), "", 0)
}

func fan(leaves int) string {
	var values []string
	for i := range leaves {
		values = append(values, fmt.Sprint(i))
	}
	return `
params: {i: 0}
sweep: {i: [` + strings.Join(values, ",") + `]}
stages:
  leaf:  {with: {i: $i}, run: 'echo "$i" > "$out/leaf.txt"'}
  merge: {in: {leaves: leaf}, gather: i, run: 'cat "$leaves"/*/leaf.txt > "$out/merged.txt"'}
`
}
