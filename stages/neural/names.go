package neural

import (
	"fmt"
	"io"
	"slices"

	"github.com/pollux/pollux/stages/embeddings"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

const pairsFile = "orthologs.tsv"

// names are what two species' genes are called in their joint embedding.
type names [2][]string

// nameGenes keeps the ids, where it can. An id in both species must never lead a gene set to the
// wrong one's vector, so it stays only with the one species that the orthologs list it under, if any.
// That is common: BioGRID's human network has many mouse proteins, which were tested against human ones.
func nameGenes(job *workflow.Job, genes [2][]string, listed [2][]bool, prefix *string) (names, error) {
	n := names{slices.Clone(genes[0]), slices.Clone(genes[1])}
	for i := 0; prefix != nil && i < len(n[1]); i++ {
		n[1][i] = *prefix + n[1][i]
	}
	var shared []string
	var kept [2]int
	others := slices.Clone(n[1])
	for i, id := range genes[0] {
		j, both := slices.BinarySearch(others, id)
		if !both {
			continue
		}
		shared = append(shared, id)
		at := [2]int{i, j}
		for side := range n {
			if listed[side][at[side]] && !listed[1-side][at[1-side]] {
				kept[side]++
			} else {
				n[side][at[side]] = embeddings.Species[side] + ":" + id
			}
		}
	}
	if shared != nil {
		job.Note("%d ids are in both species' networks (%s). By the orthologs %d belong to networks and %d to other; every other copy is called networks:ID or other:ID",
			len(shared), table.Few(shared), kept[0], kept[1])
	}
	all := slices.Sorted(slices.Values(slices.Concat(n[:]...)))
	for i, name := range all[1:] {
		if name == all[i] {
			return n, fmt.Errorf("two genes would be called %s; set prefix to some text that no id starts with", name)
		}
	}
	return n, nil
}

func (n names) writeGenes(out io.Writer, genes [2][]string) error {
	w := table.NewWriter(out, "gene", "id", "input")
	for side := range n {
		for i, name := range n[side] {
			w.Text(name, genes[side][i], embeddings.Species[side]).EndRow()
		}
	}
	return w.Flush()
}

func (n names) writePairs(out io.Writer, pairs [][2]int32) error {
	w := table.NewWriter(out, "gene", "ortholog")
	for _, pair := range pairs {
		w.Text(n[0][pair[0]], n[1][pair[1]]).EndRow()
	}
	return w.Flush()
}
