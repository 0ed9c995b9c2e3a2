package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

const neuralWorkflow = `
params: {method: bionic}
stages:
  human:       {uses: networks, in: {files: DATA/human/networks/bio-pathways-network.csv.gz}}
  mouse:       {uses: networks, in: {files: DATA/mouse/mouse_ppi.dat.gz}}
  autoencoder: {uses: embedding.autoencoder, in: {networks: human}}
  etna:        {uses: embedding.etna, in: {networks: human, other: mouse, orthologs: DATA/human/ids/homologene2.tsv.gz}}
  yeast:       {uses: networks, in: {files: [DATA/yeast/raw/Costanzo-2016.txt.gz, DATA/yeast/raw/Hu-2007.txt.gz, DATA/yeast/raw/Krogan-2006.txt.gz]}}
  rwr:         {uses: rwr, in: {networks: yeast}}
  mashup:      {uses: embedding, in: {diffusion: rwr}}
  bionic:      {uses: embedding.bionic, in: {networks: yeast}}
  predict:     {uses: predict, in: {embedding: $method, labels: DATA/yeast/go.gmt.gz}}
`

// neural needs the real data. It times each method, and gives the accuracy of the two that are for one species.
func neural(b *bench) {
	if b.data == "" {
		return
	}
	data, err := filepath.Abs(b.data)
	check(err)
	file := b.write("neural.yaml", strings.ReplaceAll(neuralWorkflow, "DATA", data))
	run := func(args ...string) measurement { return b.pollux(append([]string{"run", file}, args...)...) }

	ours := run("autoencoder")
	row(fmt.Sprintf("human: `embedding.autoencoder`, KEGG-GO mean rank %.2f", b.meanRank(b.path("results/autoencoder/embedding.tsv"))), ours, "", 0)
	row("human and mouse: `embedding.etna`", run("etna"), "", 0)

	ours = run("bionic")
	f1 := func(method string) float64 {
		return run("predict", "--set", "method="+method).stage("predict").Metrics["max_f1"]
	}
	row(fmt.Sprintf("three yeast networks: `embedding.bionic`, %.0f epochs, max F1 %.3f beside Mashup's %.3f", ours.stage("bionic").Metrics["epochs"], f1("bionic"), f1("mashup")), ours, "", 0)
}
