package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

func (b *bench) write(name, content string) string {
	check(os.WriteFile(b.path(name), []byte(content), 0o666))
	return b.path(name)
}

func runner(b *bench) {
	fanIn(b)
	for _, stages := range []int{10_000, 100_000} {
		var source strings.Builder
		source.WriteString("stages:\n")
		for i := range stages { // every other one reads the one before
			fmt.Fprintf(&source, "  s%d: {run: echo %[1]d, in: {x: [%s]}}\n", i, strings.Repeat(fmt.Sprint("s", i-1), i%2))
		}
		row(fmt.Sprintf("`plan`, %d stages", stages), b.pollux("plan", b.write("large.yaml", source.String())), "", 0)
	}
	check(os.Truncate(b.write("input", ""), 5e9))
	time.Sleep(3 * time.Second) // the digest of a file that is newer than this may not be remembered
	reader := b.write("reader.yaml", "stages: {s: {in: {x: ./input}, run: 'true'}}")
	row("`plan` with a new 5 GB input", b.pollux("plan", reader), "", 0)
	row("and with that input unchanged", b.pollux("plan", reader), "", 0)
}

func fanIn(b *bench) {
	const leaves = 1000
	flow := b.write("fan.yaml", fan(leaves))
	first := b.fresh("run", flow)
	again := median(func() measurement { return b.pollux("run", flow) })
	for _, peer := range [][]string{
		{"snakemake", "-c", "all", "--scheduler", "greedy", "-d", b.path("peers/snakemake"), "-s", b.path("peers/snakemake/Snakefile")},
		{"ninja", "-C", b.path("peers/ninja")},
	} {
		var theirFirst, theirAgain measurement
		if _, err := exec.LookPath(peer[0]); err == nil && b.baseline != "" {
			theirFirst = median(func() measurement {
				check(os.RemoveAll(b.path("peers")))
				measure("bash", filepath.Join(b.baseline, "peer_dags.sh"), fmt.Sprint(leaves), b.path("peers"))
				return measure(peer[0], peer[1:]...)
			})
			theirAgain = median(func() measurement { return measure(peer[0], peer[1:]...) })
		}
		row("1,000 trivial commands and a merge, first run", first, peer[0], theirFirst.seconds)
		row("the same with nothing to do", again, peer[0], theirAgain.seconds)
	}
}
