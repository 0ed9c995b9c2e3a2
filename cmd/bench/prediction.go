package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
)

func prediction(b *bench) {
	b.mlpAtHumanScale()
	if b.data == "" {
		return
	}
	networks, labels := filepath.Join(b.data, "yeast/networks"), filepath.Join(b.data, "yeast/go.gmt.gz")
	run := func(workflow, stage string) measurement {
		return b.pollux("run", workflow, stage, "--set", "networks="+networks, "--set", "labels="+labels)
	}
	row("yeast: edge lists to `annotate`'s table, empty cache", run("annotate", "annotate"), "", 0)
	run("gemini", "embedding")
	ours, theirs := run("annotate", "predict"), run("gemini", "predict")
	row("yeast: `predict` with the kernel, five folds: "+scoresOf(ours, "predict"), ours, "the MLP, "+scoresOf(theirs, "predict"), theirs.seconds)
	b.humanPrediction()
}

// humanPrediction sets the kernel beside the paper's pipeline, on 12 networks and ANDES' GO sets.
func (b *bench) humanPrediction() {
	const source = `
name: human
stages:
  networks:
    uses: networks
    in: {files: [%[1]q, %[2]q], ids: %[3]q}
    with: {id_type: entrez}
  rwr:        {uses: rwr,        in: {networks: networks}}
  pooling:    {uses: pooling,    in: {diffusion: rwr}}
  clustering: {uses: clustering, in: {features: pooling}}
  mixup:      {uses: mixup,      in: {diffusion: rwr, weights: clustering}}
  embedding:  {uses: embedding,  in: {diffusion: mixup}, with: {dim: 400}}
  kernel:     {uses: predict,    in: {networks: networks, labels: %[4]q}, with: {model: kernel}}
  mlp:        {uses: predict,    in: {embedding: embedding, labels: %[4]q}}
`
	human, err := filepath.Abs(filepath.Join(b.data, "human"))
	check(err)
	file := b.path("human.yaml")
	writeLines(file, func(w *bufio.Writer) {
		fmt.Fprintf(w, source, human+"/networks", human+"/networks_by_symbol", human+"/ids/hsa_mapping_all.txt.gz",
			human+"/gene_sets/hsa_experimental_eval_BP_propagated.gmt.gz")
	})
	b.pollux("run", file, "embedding")
	ours, theirs := b.pollux("run", file, "kernel"), b.pollux("run", file, "mlp")
	row("human: `predict` with the kernel, five folds: "+scoresOf(ours, "kernel"), ours, "the MLP, "+scoresOf(theirs, "mlp"), theirs.seconds)
}

func scoresOf(m measurement, stage string) string {
	metrics := m.stage(stage).Metrics
	return fmt.Sprintf("%.3f / %.3f / %.3f", metrics["max_f1"], metrics["micro_auprc"], metrics["macro_auprc"])
}

// mlpAtHumanScale takes an epoch's time from the difference of two short runs.
func (b *bench) mlpAtHumanScale() {
	// The peer draws one permutation at the start of each epoch.
	const peerEpoch = `
import argparse, sys, time, torch
sys.path.insert(0, sys.argv[1])
import gemini
starts, randperm = [], torch.randperm
def watch(n):
    starts.append(time.perf_counter())
    if len(starts) == 4:
        print((starts[3] - starts[1]) / 2)
        sys.exit()
    return randperm(n)
torch.randperm = watch
torch.set_flush_denormal(True)
gemini.predict(argparse.Namespace(embedding=sys.argv[2], labels=sys.argv[3], seed=1, device="cpu", folds=1))`
	const work, folds, few, more = "SIMULATED 20,000 genes, d 400, 21,655 labels: ", 5, 1, 4
	embedding, labels := b.path("embedding.tsv"), b.path("labels.gmt")
	writeRandomFunctions(embedding, labels, 20_000, 400, 21_655)
	run := func(epochs int) measurement {
		return b.pollux("stage", "predict", "--embedding", embedding, "--labels", labels, "--epochs", fmt.Sprint(epochs))
	}
	short, long := run(few), run(more)
	row(fmt.Sprintf("%s`predict`, five folds of %d epochs, with the metrics", work, more), long, "", 0)
	var theirs float64
	if b.baseline != "" {
		theirs = number(string(measure(b.python, "-B", "-c", peerEpoch, b.baseline, embedding, labels).output))
	}
	row(work+"an epoch of one fold", measurement{seconds: (long.seconds - short.seconds) / (folds * (more - few))}, "PyTorch", theirs)
}

// writeRandomFunctions gives the labels sizes by a power law, with about 100 to a gene as in the propagated GO.
func writeRandomFunctions(embedding, labels string, genes, dim, count int) {
	rng := rand.New(rand.NewPCG(1, 1))
	writeLines(embedding, func(w *bufio.Writer) {
		fmt.Fprint(w, "gene")
		for j := range dim {
			fmt.Fprint(w, "\td", j+1)
		}
		for gene := range genes {
			fmt.Fprint(w, "\nG", gene)
			for range dim {
				fmt.Fprintf(w, "\t%.6f", rng.NormFloat64())
			}
		}
		fmt.Fprintln(w)
	})
	writeLines(labels, func(w *bufio.Writer) {
		for label := range count {
			fmt.Fprintf(w, "GO%s_%d\tsimulated", []string{"BP", "BP", "MF", "CC"}[label%4], label)
			for range min(genes/2, 12*count/(label+1)-9) {
				fmt.Fprint(w, "\tG", rng.IntN(genes))
			}
			fmt.Fprintln(w)
		}
	})
}

func writeLines(path string, write func(*bufio.Writer)) {
	file, err := os.Create(path)
	check(err)
	w := bufio.NewWriter(file)
	write(w)
	check(errors.Join(w.Flush(), file.Close()))
}
