package gemini

import (
	"io"
	"math"
	"strings"

	"github.com/pollux/pollux/stages/embeddings"
	"github.com/pollux/pollux/workflow"
)

// These are the stand-ins with which a plan sizes up later stages.

func (r rwr) Sketch(job *workflow.Job) error { return r.Run(job) }

func (p pooling) Sketch(job *workflow.Job) error {
	c, _, err := openDiffusion(job, p.Diffusion)
	if err != nil {
		return err
	}
	return job.Write(featuresFile, func(w io.Writer) error {
		_, err := io.WriteString(w, strings.Repeat("0"+strings.Repeat("\t0", c.Size)+"\n", len(c.Networks)+1))
		return err
	})
}

// Sketch leaves the weights empty, for mixup to guess.
func (clustering) Sketch(job *workflow.Job) error {
	return job.Write(clustersFile, func(io.Writer) error { return nil })
}

// Sketch guesses that larger networks weigh more: small ones look alike, and so share a cluster.
func (m mixup) Sketch(job *workflow.Job) error {
	if !workflow.Given(m.Weights) || m.Weights.Size > 0 {
		return m.Run(job)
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
