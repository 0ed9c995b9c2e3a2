package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"

	"github.com/klauspost/compress/gzip"
)

func formats(b *bench) {
	if b.data != "" {
		raw := filepath.Join(b.data, "yeast/raw")
		row("yeast: `annotations` from the GAF and OBO", b.pollux("stage", "annotations", "--associations", raw+"/gene_association.sgd.gz", "--ontology", raw+"/gene_ontology.1_2.obo.gz"), "", 0)
	}
	downloads(b)
	const pandas = `
import sys, time, pandas
start = time.perf_counter()
pandas.read_csv(sys.argv[1], sep=" ")
print(time.perf_counter() - start)`
	for i, size := range [][2]int{{19_700, 660}, {19_700, 6600}, {197_000, 660}} {
		file := b.path("links.txt.gz")
		writeSTRING(file, size[0], size[1])
		ours, theirs := b.pollux("stage", "networks", "--files", file), 0.0
		if b.baseline != "" && i == 0 {
			theirs = number(string(measure(b.python, "-c", pandas, file).output))
		}
		row(fmt.Sprintf("SIMULATED STRING file of %d million rows on %d proteins, gzipped: `networks`", size[0]*size[1]/1e6, size[0]), ours, "pandas.read_csv alone", theirs)
	}
}

// writeSTRING writes detailed links, sorted by their first protein, with the channels about as full as the human ones.
func writeSTRING(path string, proteins, partners int) {
	f, err := os.Create(path)
	check(err)
	packed, rng := gzip.NewWriter(f), rand.New(rand.NewPCG(1, 1))
	w, names := bufio.NewWriter(packed), make([]string, proteins)
	for i := range names {
		names[i] = fmt.Sprintf("9606.ENSP%011d ", 233+19*i)
	}
	fmt.Fprintln(w, "protein1 protein2 neighborhood fusion cooccurence coexpression experimental database textmining combined_score")
	for i := range proteins * partners {
		line := append(append(w.AvailableBuffer(), names[i/partners]...), names[rng.IntN(proteins)]...)
		for _, share := range []float64{0.06, 0.003, 0.01, 0.55, 0.4, 0.04, 0.85, 1} {
			score := 0
			if rng.Float64() < share {
				score = 41 + int(900*rng.Float64()*rng.Float64()*rng.Float64())
			}
			line = append(strconv.AppendInt(line, int64(score), 10), ' ')
		}
		line[len(line)-1] = '\n'
		_, _ = w.Write(line) // Flush reports it
	}
	check(errors.Join(w.Flush(), packed.Close(), f.Close()))
}
