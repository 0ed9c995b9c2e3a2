package neural

import (
	"github.com/pollux/pollux/stages/embeddings"
	"github.com/pollux/pollux/workflow"
)

func (s single) Sketch(job *workflow.Job) error { return embeddings.Sketch(job, s.Dim, s.Networks) }

func (b integration) Sketch(job *workflow.Job) error {
	return embeddings.Sketch(job, b.Dim, b.Networks)
}

func (e etna) Sketch(job *workflow.Job) error {
	return embeddings.Sketch(job, e.Dim, e.Networks, e.Other)
}
