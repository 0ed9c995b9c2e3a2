// Package embeddings serves the stages that make or read an embedding.
package embeddings

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/stages/internal/vectors"
	"github.com/pollux/pollux/workflow"
)

// Read reads an embedding in any of its forms. geneList, if it is given, names the rows of a bare matrix.
func Read(job *workflow.Job, embedding, geneList workflow.File) (m table.Matrix, err error) {
	var genes []string
	if workflow.Given(geneList) {
		if genes, err = workflow.Parse(job, geneList, table.ReadLines); err != nil {
			return m, err
		}
	}
	return workflow.Parse(job, embedding, func(name string, r io.Reader) (table.Matrix, error) { return vectors.Read(name, r, genes) })
}

// CheckDim refuses more eigenvectors than there are genes.
func CheckDim(dim, genes int) error {
	if dim > genes {
		return fmt.Errorf("dim is %d, but the networks have only %d genes; lower dim", dim, genes)
	}
	return nil
}

// Result is the file that Write writes.
var Result = workflow.Result{Name: "embedding.tsv", Help: "gene, d1, d2, ..."}

// plainDimension and a number head each column.
const plainDimension = "d"

// Write adds an embedding to the job's result, unless it has a value that is not finite.
func Write(job *workflow.Job, genes []string, values linalg.Matrix) error {
	return write(job, genes, values, plainDimension)
}

func write(job *workflow.Job, genes []string, values linalg.Matrix, dimension string) error {
	for i, gene := range genes {
		if slices.ContainsFunc(values.Row(i), func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) }) {
			return fmt.Errorf("training diverged: the vector of %s is not finite; lower the learning rate", gene)
		}
	}
	m := table.Matrix{RowNames: genes, ColNames: dimensionNames(dimension, values.Cols), Values: values}
	return job.Write(Result.Name, func(w io.Writer) error { return m.Write(w, "gene") })
}

func dimensionNames(prefix string, dim int) (names []string) {
	for k := range dim {
		names = append(names, fmt.Sprint(prefix, k+1))
	}
	return names
}

// WriteSeconds is about the time of Write.
func WriteSeconds(genes, dim int) float64 { return float64(genes) * float64(dim) / 15e6 }
