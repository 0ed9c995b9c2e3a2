package main

import (
	_ "embed" // for the peer's script
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed gensim_node2vec.py
var gensimScript string

// meanRank is an embedding's in KEGG-GO matching. Its results go apart, so that the embedding stays where it is.
func (b *bench) meanRank(embedding string) float64 {
	sets := filepath.Join(b.data, "human/gene_sets")
	matching := measure(b.binary, "run", "andes-matching", "matching", "--cache", b.path("cache"), "--out", b.path("matching"), "--json",
		"--set", "embedding="+embedding, "--set", "method=best_match", "--set", "remove_overlap=true",
		"--set", "kegg="+sets+"/KEGG_CPDB.gmt.gz", "--set", "go="+sets+"/hsa_experimental_eval_BP_propagated.gmt.gz", "--set", "truth="+sets+"/matched_pair.txt.gz")
	return matching.stage("matching").Metrics["mean_rank"]
}

func topology(b *bench) {
	human := func(name string) string { return filepath.Join(b.data, "human", name) }
	data, edges := "human", human("networks/bio-pathways-network.csv.gz")
	if b.data == "" {
		measure(b.binary, "stage", "simulate", "--genes", "21500", "--networks", "1", "--degree", "30", "--edge-lists", "--cache", b.path("other"), "--out", b.path("data"))
		data, edges = "SIMULATED", b.path("data/simulate/edges/simulated-1.tsv")
	}
	quality := func(embedding, target string) string {
		if b.data == "" {
			return ""
		}
		return fmt.Sprintf(", mean rank %.2f%s", b.meanRank(embedding), target)
	}
	measure(b.binary, "stage", "networks", "--files", edges, "--cache", b.path("cache"), "--out", b.path("read"))
	embed := func(stage, target, peer string, theirs float64, flags ...string) {
		ours := b.pollux(append([]string{"stage", stage, "--networks", b.path("read/networks")}, flags...)...)
		row(fmt.Sprintf("%s: `%s`%s", data, strings.Join(append([]string{stage}, flags...), " "), quality(b.path("results/"+stage+"/embedding.tsv"), target)), ours, peer, theirs)
	}
	embed("embedding.netmf", " (target 5.7)", "", 0)
	embed("embedding.netmf", "", "", 0, "--eigenvectors", "256")
	peer, theirs := "gensim's skip-gram alone", 0.0
	if exec.Command(b.python, "-c", "import gensim").Run() == nil {
		theirs = number(strings.TrimSpace(string(measure(b.python, "-c", gensimScript, edges, b.path("walks.txt"), b.path("gensim.txt")).output)))
		peer += quality(b.path("gensim.txt"), "")
	}
	embed("embedding.node2vec", " (target 5.2)", peer, theirs)
	embed("embedding.node2vec", "", "", 0, "--p", "0.5", "--q", "2")
}
