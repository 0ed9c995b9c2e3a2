package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

func product(b *bench) {
	const mkl = `
import time, torch
a = torch.rand(4096, 4096); a @ a
start = time.perf_counter()
for _ in range(10): a @ a
print((time.perf_counter() - start) / 10)`
	ours := measure("go", "test", "-run", "^$", "-bench", "^BenchmarkProduct$", "-benchtime", "10x", "./stages/internal/linalg")
	nanoseconds := number(regexp.MustCompile(`(\d+) ns/op`).FindStringSubmatch(string(ours.output))[1])
	var theirs float64
	if b.baseline != "" {
		theirs = number(string(measure(b.python, "-c", mkl).output))
	}
	row(fmt.Sprintf("float32 matrix product, 4,096 square: %.0f Gflop/s", 2*4096*4096*4096/nanoseconds), measurement{seconds: nanoseconds / 1e9}, "PyTorch", theirs)
}

func number(text string) float64 {
	v, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	check(err)
	return v
}

func gemini(b *bench) {
	row("`quickstart`, empty cache", b.pollux("run", "quickstart"), "", 0)
	data, networks, labels := "yeast", filepath.Join(b.data, "yeast/networks"), filepath.Join(b.data, "yeast/go.gmt.gz")
	if b.data == "" {
		measure(b.binary, "stage", "simulate", "--genes", "6000", "--networks", "60", "--edge-lists", "--cache", b.path("other"), "--out", b.path("data"))
		data, networks, labels = "SIMULATED", b.path("data/simulate/edges"), b.path("data/simulate/sets.gmt")
	}
	run := func(args ...string) measurement {
		return b.pollux(append([]string{"run", "gemini", "--set", "networks=" + networks, "--set", "labels=" + labels}, args...)...)
	}
	check(os.RemoveAll(b.path("cache")))
	row(data+": edge lists to the Gemini embedding, empty cache", run("embedding"),
		"PyTorch, projected from 8 networks", b.peer("gemini.py", "embed", networks, b.path("peer.tsv"), "--sample", "8").Projected)

	ours := run()
	epochs := b.epochs()
	theirs := b.peer("gemini.py", "predict", b.path("results/embedding/embedding.tsv"), labels, "--folds", "1")
	row(fmt.Sprintf("%s: `predict`, five folds, %.0f epochs", data, epochs), ours, "PyTorch, one fold scaled to as many epochs", theirs.Total*epochs/float64(max(1, theirs.Epochs)))

	row(data+": the same run again", median(func() measurement { return run() }), "", 0)
	ours = run("embedding", "--set", "dim=100")
	row(fmt.Sprintf("%s: the embedding again with `dim` 100 (tasks run: %d)", data, ours.stage("embedding").Tasks.Ran), ours, "", 0)
}

// epochs adds up those of the last run's folds.
func (b *bench) epochs() (total float64) {
	folds, err := os.ReadFile(b.path("results/predict/folds.tsv"))
	check(err)
	for _, line := range strings.Split(strings.TrimSpace(string(folds)), "\n")[1:] {
		total += number(strings.Fields(line)[2])
	}
	return total
}
