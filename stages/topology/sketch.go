package topology

import (
	"github.com/pollux/pollux/stages/embeddings"
	"github.com/pollux/pollux/workflow"
)

func (m netMF) Sketch(job *workflow.Job) error { return embeddings.Sketch(job, m.Dim, m.Networks) }

func (w walkEmbedding) Sketch(job *workflow.Job) error {
	return embeddings.Sketch(job, w.Dim, w.Networks)
}
