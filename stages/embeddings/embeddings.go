// Package embeddings serves the stages that read an embedding.
package embeddings

import (
	"io"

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
