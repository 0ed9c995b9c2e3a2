package embeddings

import (
	"fmt"
	"io"
	"math/rand/v2"

	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/stages/networks"
	"github.com/pollux/pollux/workflow"
)

// Sketch writes the stand-in for an embedding of the genes of a collection.
func Sketch(job *workflow.Job, collection workflow.Input, dim int) error {
	c, err := networks.Open(job, collection[0])
	if err != nil {
		return err
	}
	genes, err := networks.ReadGenes(job, c.Genes)
	if err != nil {
		return err
	}
	return SketchGenes(job, genes, dim)
}

// SketchGenes is Sketch for a list of genes.
func SketchGenes(job *workflow.Job, genes []string, dim int) error {
	return job.Write(Result.Name, func(out io.Writer) error {
		header := []string{"gene"}
		for k := range dim {
			header = append(header, fmt.Sprint("d", k+1))
		}
		w, rng := table.NewWriter(out, header...), rand.New(rand.NewPCG(1, 1))
		for _, gene := range genes {
			w.Text(gene)
			for range dim {
				w.Int(rng.IntN(9) + 1)
			}
			w.EndRow()
		}
		return w.Flush()
	})
}
