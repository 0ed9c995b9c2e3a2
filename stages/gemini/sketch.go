package gemini

import (
	"io"
	"math"

	"github.com/pollux/pollux/stages/embeddings"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/stages/networks"
	"github.com/pollux/pollux/workflow"
)

// These are the stand-ins with which a plan sizes up later stages.

func (r rwr) Sketch(job *workflow.Job) error { return r.Run(job) }

func (p pooling) Sketch(job *workflow.Job) error {
	c, _, err := openDiffusion(job, p.Diffusion)
	if err != nil {
		return err
	}
	genes, err := networks.ReadGenes(job, c.Genes)
	if err != nil {
		return err
	}
	return job.Write(featuresFile, func(out io.Writer) error {
		w := table.NewWriter(out, append([]string{"network"}, genes...)...)
		for _, name := range c.Names() {
			w.Text(name)
			for range genes {
				w.Int(0)
			}
			w.EndRow()
		}
		return w.Flush()
	})
}

// Sketch leaves the weights zero, for mixup to guess.
func (c clustering) Sketch(job *workflow.Job) error {
	features, err := workflow.Parse(job, c.Features, table.MatrixReader(job.Parallel))
	if err != nil {
		return err
	}
	return job.Write(clustersFile, func(out io.Writer) error {
		w := table.NewWriter(out, "network", "cluster", "weight")
		for _, name := range features.RowNames {
			w.Text(name).Int(1).Float(0).EndRow()
		}
		return w.Flush()
	})
}

// Sketch, without usable weights, guesses that larger networks weigh more: small ones look alike, and so share a cluster.
func (m mixup) Sketch(job *workflow.Job) error {
	if m.Run(job) == nil {
		return nil
	}
	c, w, err := openDiffusion(job, m.Diffusion)
	if err != nil {
		return err
	}
	var weights []float64
	for _, e := range c.Networks {
		weights = append(weights, math.Pow(float64(e.Genes), 0.4))
	}
	w.Mixtures = m.draw(weights)
	return saveDiffusion(job, m.Diffusion[0], w)
}

func (e embedding) Sketch(job *workflow.Job) error { return embeddings.Sketch(job, e.Dim, e.Diffusion) }

func (a average) Sketch(job *workflow.Job) error { return embeddings.Sketch(job, a.Dim, a.Networks) }
