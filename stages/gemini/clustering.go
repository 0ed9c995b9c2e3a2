package gemini

import (
	"errors"
	"io"

	"github.com/pollux/pollux/stages/internal/affinity"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

const clustersFile = "clusters.tsv"

// Clustering is the stage type clustering.
var Clustering = &workflow.Type{
	Name: "clustering", Version: 2, Makes: "clusters", Spec: clustering{},
	Help: "Clusters the networks by affinity propagation, and weighs them so that every cluster counts the same.",
	Results: []workflow.Result{
		{Name: clustersFile, Help: "network, cluster, weight"},
		{Name: workflow.MetricsFile, Help: "clusters, iterations"},
	},
}

type clustering struct {
	Features   workflow.File `in:"features" file:"features.tsv" help:"a table of numbers with one row a network"`
	Damping    float64       `with:"damping" default:"0.875" min:"0.5" max:"0.999" help:"the share of each message that is kept from one iteration to the next"`
	Iterations int           `with:"iterations" default:"200" min:"16" help:"the most iterations, after which a local search finishes the clusters"`
}

func (c clustering) Split(job *workflow.Job) (*workflow.Work, error) {
	size, err := workflow.Parse(job, c.Features, table.Measure)
	rows, cells := float64(size.Rows), int64(size.Rows)*int64(size.Cols)
	return &workflow.Work{Step: c, Needs: workflow.Needs{
		Memory: 10*cells + affinity.Bytes(size.Rows, size.Cols), Seconds: float64(cells)*(1/50e6+rows/30e9) + rows*rows/6e6,
	}}, err
}

func (c clustering) Run(job *workflow.Job) error {
	features, err := workflow.Parse(job, c.Features, table.MatrixReader(job.Parallel))
	if err != nil {
		return err
	}
	result, err := affinity.Cluster(job.Parallel, features.Values, c.Damping, c.Iterations)
	if err != nil {
		return err
	}
	if !result.Converged {
		job.Note("affinity propagation had not converged after %d iterations, so a local search for the same objective finished the clusters", c.Iterations)
	}
	sizes := make([]int, result.Clusters)
	for _, cluster := range result.Cluster {
		sizes[cluster]++
	}
	return errors.Join(
		job.Write(clustersFile, func(out io.Writer) error {
			w := table.NewWriter(out, "network", "cluster", "weight")
			for i, cluster := range result.Cluster {
				w.Text(features.RowNames[i]).Int(cluster + 1).Float(1 / float64(result.Clusters*sizes[cluster])).EndRow()
			}
			return w.Flush()
		}),
		workflow.WriteJSON(job, workflow.MetricsFile, map[string]int{"clusters": result.Clusters, "iterations": result.Iterations}),
	)
}
