package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// The peer projects from a few networks, so it starts its libraries first, or their start would count a hundred times.
const warmPeer = `
import os, runpy, sys, numpy, torch
sys.argv = sys.argv[1:]
sys.path.insert(0, os.path.dirname(sys.argv[0]))
import gemini
r = gemini.diffuse((numpy.arange(4000), numpy.arange(4000)[::-1].copy(), numpy.ones(4000)), 4000, device="cuda")
gemini.kurtosis(r.add_(1)).cpu()
gemini.top_vectors(torch.zeros_like(r).addmm_(r.log_(), r.T), 1)
runpy.run_path(sys.argv[0], run_name="__main__")`

// peerSteps are the seconds that gemini.py reports.
type peerSteps struct{ RWR, Pooling, Clustering, Gram, Eigen, Train, Metrics float64 }

func (b *bench) peerOnGPU(args ...string) (r report, steps peerSteps) {
	if b.baseline != "" {
		output := measure(b.python, append([]string{"-B", "-c", warmPeer, filepath.Join(b.baseline, "gemini.py")}, append(args, "--device", "cuda")...)...).output
		check(json.Unmarshal(output, &r))
		check(json.Unmarshal(r.Seconds, &steps))
	}
	return r, steps
}

// onGPU also returns the most memory that the card had in use, by any process.
func (b *bench) onGPU(args ...string) (_ measurement, gigabytes float64) {
	return watch(func() measurement { return b.pollux(append(args, "--device", "cuda")...) }, 200*time.Millisecond, func() float64 {
		mebibytes, err := exec.Command("nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits").Output()
		check(err)
		return number(string(mebibytes)) * (1 << 20) / 1e9
	})
}

func gpu(b *bench) {
	if exec.Command("nvidia-smi").Run() != nil {
		fmt.Println("| there is no GPU to time | | | |")
		return
	}
	b.collectionOnGPU()
	b.mlpOnGPU()
	if b.data == "" {
		return
	}
	inputs := []string{"--set", "networks=" + filepath.Join(b.data, "yeast/networks"), "--set", "labels=" + filepath.Join(b.data, "yeast/go.gmt.gz")}
	for _, work := range [][]string{{"gemini", "embedding"}, {"gemini", "predict"}, {"annotate"}} {
		ours, _ := b.onGPU(append(append([]string{"run"}, work...), inputs...)...)
		row(fmt.Sprintf("GPU, yeast: `run` %s", work), ours, "", 0)
	}
}

func (b *bench) collectionOnGPU() {
	const networks, sampled = 895, 8
	simulate := func(count int) string {
		out := b.path(fmt.Sprint("simulated", count))
		measure(b.binary, "stage", "simulate", "--genes", "20000", "--networks", fmt.Sprint(count), "--degree", "55", "--edge-lists", "--cache", b.path("other"), "--out", out)
		check(os.RemoveAll(b.path("other")))
		return filepath.Join(out, "simulate/edges")
	}
	edges := simulate(networks)
	args := []string{"gemini", "embedding", "--set", "networks=" + edges, "--set", "labels=" + filepath.Join(edges, "../sets.gmt"), "--set", "dim=400"}
	ours, gigabytes := b.onGPU(append([]string{"run"}, args...)...)
	for _, id := range []string{"networks", "pooling", "clustering", "embedding"} {
		row("GPU, SIMULATED: the stage `"+id+"`", measurement{seconds: ours.stage(id).Seconds}, "", 0)
	}
	// Any network costs the peer the same. It gets a folder of 24, as its time to read them is left out.
	_, s := b.peerOnGPU("embed", simulate(24), b.path("peer.tsv"), "--dim", "400", "--sample", fmt.Sprint(sampled))
	row(fmt.Sprintf("GPU, SIMULATED: %d edge lists to the embedding, in %.3g GB of GPU memory", networks, gigabytes), ours,
		fmt.Sprintf("PyTorch without reading or spilling, projected from %d (%+v)", sampled, s), (s.RWR+s.Pooling+s.Gram)*networks/sampled+s.Clustering+s.Eigen)
	check(os.RemoveAll(b.path("cache")))
}

func (b *bench) mlpOnGPU() {
	embedding, labels := b.path("embedding.tsv"), b.path("labels.gmt")
	writeRandomFunctions(embedding, labels, 20_000, 400, 21_655)
	ours, gigabytes := b.onGPU("stage", "predict", "--embedding", embedding, "--labels", labels)
	epochs := b.epochs()
	theirs, s := b.peerOnGPU("predict", embedding, labels, "--folds", "1")
	training := s.Train * epochs / float64(max(1, theirs.Epochs))
	row(fmt.Sprintf("GPU, SIMULATED 20,000 genes, d 400, 21,655 labels: five folds of the MLP, %.0f epochs, in %.2g GB of GPU memory", epochs, gigabytes), ours,
		fmt.Sprintf("PyTorch, one fold of %d epochs scaled to as many; its training alone is %.0f s", theirs.Epochs, training), training+5*s.Metrics)
}
