package main

import (
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/pollux/pollux/workflow"
)

// everyStage uses each type that computes. Training is cut short, as its time is in proportion to the epochs.
const everyStage = `
params: {networks: {type: path}, sets: {type: path}, ranking: {type: path}, truth: {type: path}, orthologs: {type: path}, parents: {type: path}, dim: 64, genes: 200}
stages:
  simulate:    {uses: simulate,    with: {genes: $genes, edge_lists: true}}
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

// awkward times each stage alone on inputs that nothing was tuned for, and then the other commands.
func awkward(b *bench) {
	file := b.write("every.yaml", everyStage)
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
			b.stageByStage(s.name, params, outlook.Stages)
		}
	}
	record := b.path("results/run.json")
	for _, command := range [][]string{{"runs"}, {"show", record}, {"diff", record, record}, {"cache", "du"}, {"cache", "verify"}, {"cache", "gc", "--max-size", "1MB", "--grace", "0s"}} {
		name := strings.ReplaceAll(strings.Join(command, " "), record, "RUN")
		row("`"+name+"` on all of that", measure(b.binary, append(command, "--cache", b.path("cache"))...), "", 0)
	}
}

// A call is one stage of everyStage.
type call struct {
	Uses     string
	In, With map[string]yaml.Node
}

func everyCall() map[string]call {
	var file struct{ Stages map[string]call }
	check(yaml.Unmarshal([]byte(everyStage), &file))
	return file.Stages
}

// spell turns a call's fields into flags. resolve gives a scalar's text.
func spell(fields map[string]yaml.Node, resolve func(string) string) (all []string) {
	for field, node := range fields {
		items := node.Content
		if node.Kind == yaml.ScalarNode {
			items = []*yaml.Node{&node}
		}
		for _, item := range items {
			all = append(all, "--"+strings.ReplaceAll(field, "_", "-")+"="+resolve(item.Value))
		}
	}
	return all
}

// stageByStage does the same work with `pollux stage`, from an empty cache. Each stage reads the others' folders of results.
func (b *bench) stageByStage(name string, params map[string]string, order []workflow.Forecast) {
	calls := everyCall()
	out := func(id string) string { return b.path(name + "/stages/" + id) }
	value := func(text string) string {
		if param, ok := strings.CutPrefix(text, "$"); ok {
			return params[param]
		}
		return text
	}
	input := func(text string) string {
		if source, ok := calls[text]; ok {
			return out(text) + "/" + source.Uses
		}
		return value(text)
	}
	for _, f := range order {
		c := calls[f.ID]
		args := slices.Concat([]string{"stage", c.Uses, "--cache", b.path(name + "/cache"), "--out", out(f.ID)}, spell(c.In, input), spell(c.With, value))
		first := measure(b.binary, args...)
		fmt.Printf("| %s: %s by `stage` | %s | cached: %s | |\n", name, f.ID, first, measure(b.binary, args...))
	}
}
