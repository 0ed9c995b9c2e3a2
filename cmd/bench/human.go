package main

import (
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/pollux/pollux/workflow"
)

const simulatedHuman = `
params: {genes: 20000, networks: 24, seed: 1, dim: 400}
stages:
  simulate:   {uses: simulate,   with: {genes: $genes, networks: $networks, degree: 55}}
  rwr:        {uses: rwr,        in: {networks: simulate}}
  pooling:    {uses: pooling,    in: {diffusion: rwr}}
  clustering: {uses: clustering, in: {features: pooling}}
  mixup:      {uses: mixup,      in: {diffusion: rwr, weights: clustering}, with: {seed: $seed}}
  embedding:  {uses: embedding,  in: {diffusion: mixup}, with: {dim: $dim}}`

// The peer's work for one network. It is the same for any network, as its matrices are dense.
const denseNetwork = `
import sys, time, numpy, torch
sys.path.insert(0, sys.argv[1])
from gemini import diffuse, kurtosis
torch.set_flush_denormal(True)
n, rng = 20000, numpy.random.default_rng(1)
edges = (rng.integers(n, size=600000), rng.integers(n, size=600000), rng.random(600000))
gram, start = torch.zeros(n, n), time.perf_counter()
r = diffuse(edges, n)
kurtosis(r)
log = r.add_(1 / n).log_()
gram.addmm_(log, log.T)
print(time.perf_counter() - start)`

func human(b *bench) {
	file := b.write("human.yaml", simulatedHuman)
	fmt.Printf("| simulated, 895 networks: `plan` | %s | | |\n", b.plan(file, "--set", "networks=895"))
	planned := b.plan(file)
	first, disk := b.watchDisk(func() measurement { return b.pollux("run", file) })
	fmt.Printf("| simulated, 24 networks, seed 1 | %s, %.2g GB of disk | planned: %s | |\n", first, disk/1e9, planned)
	row("its top 399 eigenvectors, from the cached Gram matrix", b.pollux("run", file, "--set", "dim=399"), "", 0)

	shared, second := first.seconds-first.stage("embedding").Seconds, b.pollux("run", file, "--set", "seed=2")
	kept, lost := b.kill(time.Duration(second.seconds/2)*time.Second, "run", file, "--set", "seed=3")
	third := b.pollux("run", file, "--set", "seed=3")
	fmt.Printf("| seed 3, killed after %.0f s | %.0f s lost; tasks kept: %d | | |\n", kept+lost, lost, third.stage("embedding").Tasks.Cached)
	seeds := []float64{first.seconds, shared + second.seconds, shared + kept + third.seconds}
	var theirs float64
	if b.baseline != "" {
		theirs = number(string(measure(b.python, "-B", "-c", denseNetwork, b.baseline).output))
	}
	row(fmt.Sprintf("each of the 24 networks, all stages, mean of three seeds (%.0f s in all)", seeds),
		measurement{seconds: (seeds[0] + seeds[1] + seeds[2]) / 3 / 24}, "PyTorch, without eigenvectors or disk", theirs)

	for _, count := range []int{24, 240} {
		b.embedFolder(fmt.Sprintf("%d small simulated networks on 20,000 genes", count), b.smallNetworks(count))
	}
	if b.data != "" {
		b.embedFolder("the real human networks", filepath.Join(b.data, "human/networks_by_symbol"))
	}
}

func (b *bench) embedFolder(name, folder string) {
	check(os.RemoveAll(b.path("cache")))
	args := []string{"gemini", "embedding", "--set", "networks=" + folder, "--set", "labels=" + b.path("human.yaml"), "--set", "dim=400"}
	planned := b.plan(args...)
	fmt.Printf("| %s | %s | planned: %s | |\n", name, b.pollux(append([]string{"run"}, args...)...), planned)
}

func (b *bench) plan(args ...string) string {
	var outlook workflow.Outlook
	b.pollux(append([]string{"plan"}, args...)...).decode(&outlook)
	e := outlook.Estimate
	return fmt.Sprintf("%s, %.2g GB of disk", measurement{seconds: e.Seconds, megabytes: float64(e.Memory) / 1e6}, float64(e.Disk)/1e9)
}

// smallNetworks writes networks of 1,000 genes, of which the first twenty cover all.
func (b *bench) smallNetworks(count int) (folder string) {
	folder, rng := b.path(fmt.Sprint("small", count)), rand.New(rand.NewPCG(1, 1))
	check(os.Mkdir(folder, 0o777))
	order := rng.Perm(20_000)
	for i := range count {
		if i >= 20 {
			order = rng.Perm(len(order))
		}
		var text strings.Builder
		genes := order[i%20*1000:][:1000]
		for e := range 20_000 {
			fmt.Fprintf(&text, "G%d\tG%d\n", genes[e%len(genes)], genes[rng.IntN(len(genes))])
		}
		check(os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".tsv")), []byte(text.String()), 0o666))
	}
	return folder
}

// eachCached visits the cache's files. Those of a run in progress may vanish meanwhile.
func (b *bench) eachCached(visit func(path string, info fs.FileInfo)) {
	_ = filepath.Walk(b.path("cache"), func(path string, info fs.FileInfo, _ error) error {
		if info != nil && !info.IsDir() {
			visit(path, info)
		}
		return nil
	})
}

// watchDisk returns the most bytes that the cache held during a run.
func (b *bench) watchDisk(run func() measurement) (_ measurement, peak float64) {
	return watch(run, 250*time.Millisecond, func() (size float64) {
		b.eachCached(func(_ string, info fs.FileInfo) { size += float64(info.Size()) })
		return size
	})
}

// kill ends a run with SIGKILL, and returns the seconds up to its last stored task, and since.
func (b *bench) kill(after time.Duration, args ...string) (kept, lost float64) {
	ctx, cancel := context.WithTimeout(context.Background(), after)
	defer cancel()
	started := time.Now()
	if err := exec.CommandContext(ctx, b.binary, append(args, "--cache", b.path("cache"), "--out", b.path("results"))...).Run(); ctx.Err() == nil {
		check(fmt.Errorf("the run ended before it was killed: %w", err))
	}
	b.eachCached(func(path string, info fs.FileInfo) {
		if strings.Contains(path, "/records/") {
			kept = max(kept, info.ModTime().Sub(started).Seconds())
		}
	})
	return kept, after.Seconds() - kept
}
