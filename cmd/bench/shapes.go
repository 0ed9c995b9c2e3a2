package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

// A shape is a made-up input. Each network has so many edges among so many genes, picked at random unless there is a hub.
type shape struct {
	name                        string
	genes, networks, own, edges int
	hub                         bool
	setSize, dim                int
	// byStage also times the shape through `pollux stage`.
	byStage bool
}

var shapes = []shape{
	{name: "small", genes: 200, networks: 4, own: 150, edges: 600, setSize: 20, dim: 16, byStage: true},
	{name: "dense", genes: 3000, networks: 2, own: 3000, edges: 4_000_000, setSize: 50, dim: 64},
	{name: "tiny", genes: 4000, networks: 4000, own: 12, edges: 20, setSize: 50, dim: 64, byStage: true},
	{name: "hub", genes: 8000, networks: 2, own: 8000, edges: 12_000, hub: true, setSize: 50, dim: 64},
	{name: "wide", genes: 5000, networks: 3, own: 5000, edges: 40_000, setSize: 2000, dim: 1000},
}

// write returns the parameters of everyStage.
func (s shape) write(folder string) map[string]string {
	params := map[string]string{"networks": filepath.Join(folder, "networks"), "dim": fmt.Sprint(s.dim), "genes": fmt.Sprint(s.genes)}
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
		params[parameter] = filepath.Join(folder, file)
		writeLines(params[parameter], func(w *bufio.Writer) {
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
	return params
}
