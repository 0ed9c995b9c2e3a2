package embeddings

import (
	"io"
	"math/rand/v2"
	"slices"

	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/stages/networks"
	"github.com/pollux/pollux/workflow"
)

// Sketch writes the stand-in for an embedding of the collections' genes.
func Sketch(job *workflow.Job, dim int, collections ...workflow.Input) error {
	var genes []string
	for _, collection := range collections {
		_, own, err := networks.OpenWithGenes(job, collection[0])
		if err != nil {
			return err
		}
		genes = append(genes, own...)
	}
	slices.Sort(genes)
	return job.Write(Result.Name, func(out io.Writer) error {
		header := append([]string{"gene"}, dimensionNames(plainDimension, dim)...)
		w, rng := table.NewWriter(out, header...), rand.New(rand.NewPCG(1, 1))
		for _, gene := range slices.Compact(genes) {
			w.Text(gene)
			for range dim {
				w.Int(rng.IntN(9) + 1)
			}
			w.EndRow()
		}
		return w.Flush()
	})
}
