package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/pollux/pollux/workflow"
)

// everyStage uses each type that computes. Training is cut short, as its time is in proportion to the epochs.
const everyStage = `
params: {networks: {type: path}, sets: {type: path}, ranking: {type: path}, truth: {type: path}, orthologs: {type: path}, parents: {type: path}, dim: 64}
stages:
  networks:    {uses: networks,    in: {files: $networks}}
  annotations: {uses: annotations, in: {associations: $sets}}
  rwr:         {uses: rwr,         in: {networks: networks}}
  pooling:     {uses: pooling,     in: {diffusion: rwr}}
  clustering:  {uses: clustering,  in: {features: pooling}}
  mixup:       {uses: mixup,       in: {diffusion: rwr, weights: clustering}}
  embedding:   {uses: embedding,   in: {diffusion: mixup}, with: {dim: $dim}}
  average:     {uses: embedding.average,     in: {networks: networks}, with: {dim: $dim}}
  netmf:       {uses: embedding.netmf,       in: {networks: networks}, with: {dim: $dim, negatives: 0.5}}
  node2vec:    {uses: embedding.node2vec,    in: {networks: networks}, with: {dim: $dim, q: 2, walks: 2}}
  autoencoder: {uses: embedding.autoencoder, in: {networks: networks}, with: {dim: $dim, epochs: 1}}
  etna:        {uses: embedding.etna,        in: {networks: networks, other: networks, orthologs: $orthologs}, with: {dim: $dim, rounds: 1, prefix: m}}
  bionic:      {uses: embedding.bionic,      in: {networks: networks}, with: {dim: $dim, epochs: 2, heads: 1}}
  mlp:         {uses: predict,       in: {embedding: embedding, labels: $sets}, with: {epochs: 5}}
  kernel:      {uses: predict,       in: {networks: networks, labels: $sets}, with: {model: kernel, folds: 2}}
  annotate:    {uses: annotate,      in: {networks: networks, labels: $sets}}
  compare:     {uses: andes.compare, in: {embedding: embedding, sets: $sets, against: $sets}, with: {max_size: 2000}}
  ranked:      {uses: andes.ranked,  in: {embedding: embedding, sets: $sets, ranking: $ranking}, with: {max_size: 2000}}
  matching:    {uses: benchmark.matching,   in: {scores: compare, truth: $truth}}
  enrichment:  {uses: benchmark.enrichment, in: {scores: compare, truth: $truth}}
  terms:       {uses: benchmark.terms,      in: {scores: compare}}
  resnik:      {uses: benchmark.resnik,     in: {scores: compare, ontology: $parents, sets: $sets}}
  summary:     {uses: summary, in: {results: [mlp, kernel]}}
  report:      {uses: report,  in: {results: [rwr, pooling, clustering, embedding, mlp, compare]}}`

// A shape is a made-up input. Each network has so many edges among so many genes, picked at random unless there is a hub.
type shape struct {
	name                        string
	genes, networks, own, edges int
	hub                         bool
	setSize, dim                int
}

var shapes = []shape{
	{name: "small", genes: 200, networks: 4, own: 150, edges: 600, setSize: 20, dim: 16},
	{name: "dense", genes: 3000, networks: 2, own: 3000, edges: 4_000_000, setSize: 50, dim: 64},
	{name: "tiny", genes: 4000, networks: 4000, own: 12, edges: 20, setSize: 50, dim: 64},
	{name: "hub", genes: 8000, networks: 2, own: 8000, edges: 12_000, hub: true, setSize: 50, dim: 64},
	{name: "wide", genes: 5000, networks: 3, own: 5000, edges: 40_000, setSize: 2000, dim: 1000},
}

// awkward times each stage alone on inputs that nothing was tuned for, and then the other commands.
func awkward(b *bench) {
	file := b.write("every.yaml", everyStage)
	for _, s := range shapes {
		args := append([]string{file}, s.write(b.path(s.name))...)
		var outlook workflow.Outlook
		b.pollux(append([]string{"plan"}, args...)...).decode(&outlook)
		for _, f := range outlook.Stages {
			planned := ""
			if f.Estimate != nil {
				planned = "planned: " + measurement{seconds: f.Estimate.Seconds, megabytes: float64(f.Estimate.Memory) / 1e6}.String()
			}
			fmt.Printf("| %s: %s | %s | %s | |\n", s.name, f.ID, b.pollux(append([]string{"run", file, f.ID}, args[1:]...)...), planned)
		}
		folder := b.path(s.name)
		row(s.name+": `stage networks`, cached", b.pollux("stage", "networks", "--files", folder+"/networks"), "", 0)
		row(s.name+": `stage annotate`, cached", b.pollux("stage", "annotate", "--networks", b.path("results/networks"), "--labels", folder+"/sets.gmt"), "", 0)
		row(s.name+": `run`, cached", b.pollux(append([]string{"run"}, args...)...), "", 0)
		row(s.name+": `plan`, cached", b.pollux(append([]string{"plan"}, args...)...), "", 0)
		row(s.name+": `graph`", measure(b.binary, append([]string{"graph"}, args...)...), "", 0)
	}
	record := b.path("results/run.json")
	for _, command := range [][]string{{"runs"}, {"show", record}, {"diff", record, record}, {"cache", "du"}, {"cache", "verify"}, {"cache", "gc", "--max-size", "1MB", "--grace", "0s"}} {
		name := strings.ReplaceAll(strings.Join(command, " "), record, "RUN")
		row("`"+name+"` on all of that", measure(b.binary, append(command, "--cache", b.path("cache"))...), "", 0)
	}
}

// write returns the flags that name the files.
func (s shape) write(folder string) (flags []string) {
	rng := rand.New(rand.NewPCG(1, 1))
	check(os.MkdirAll(filepath.Join(folder, "networks"), 0o777))
	for i := range s.networks {
		genes := rng.Perm(s.genes)[:s.own]
		writeLines(filepath.Join(folder, "networks", fmt.Sprint(i, ".tsv")), func(w *bufio.Writer) {
			for e := range s.edges {
				partner := genes[rng.IntN(s.own)]
				if s.hub && e < s.own {
					partner = 0
				}
				fmt.Fprintf(w, "G%d\tG%d\t%.2f\n", genes[e%s.own], partner, 0.1+0.9*rng.Float64())
			}
		})
	}
	const sets = 300
	lines := func(parameter, file string, count int, line func(i int) string) {
		flags = append(flags, "--set", parameter+"="+filepath.Join(folder, file))
		writeLines(filepath.Join(folder, file), func(w *bufio.Writer) {
			for i := range count {
				fmt.Fprintln(w, line(i))
			}
		})
	}
	lines("sets", "sets.gmt", sets, func(i int) string {
		var members strings.Builder
		for _, gene := range rng.Perm(s.genes)[:s.setSize-rng.IntN(s.setSize/4)] {
			fmt.Fprint(&members, "\tG", gene)
		}
		return fmt.Sprintf("S:%d\tsimulated%s", i, &members)
	})
	lines("ranking", "ranking.rnk", s.genes, func(i int) string { return fmt.Sprintf("G%d\t%f", i, rng.NormFloat64()) })
	lines("orthologs", "orthologs.tsv", s.genes/2, func(i int) string { return fmt.Sprintf("G%d\tG%d", i, s.genes-1-i) })
	lines("truth", "truth.tsv", sets, func(i int) string { return fmt.Sprintf("S:%d\tS:%d", i, (i+1)%sets) })
	lines("parents", "parents.tsv", sets, func(i int) string {
		if i == 0 {
			return "term\tparent\nS:0\t"
		}
		return fmt.Sprintf("S:%d\tS:%d", i, i/3)
	})
	return append(flags, "--set", "networks="+filepath.Join(folder, "networks"), "--set", fmt.Sprint("dim=", s.dim))
}
