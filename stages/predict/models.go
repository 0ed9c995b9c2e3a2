package predict

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pollux/pollux/stages/internal/kernel"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/mlp"
	"github.com/pollux/pollux/workflow"
)

// trainMLP uses the vectors up.
func (d *dataset) trainMLP(job *workflow.Job, rng *rand.Rand, train, valid []int, settings mlp.Settings) (*mlp.Model, error) {
	scale(d.Vectors)
	data := mlp.Data{Features: d.Vectors, LabelsOf: d.labelsOf, Labels: d.labels()}
	return mlp.Train(rng, data, train, valid, settings, func(m *mlp.Model) error {
		// When it will stop is unknown; training usually takes some five times the patience.
		job.Progress(float64(m.Epochs) / float64(1+min(settings.Epochs, max(5*settings.Patience, m.BestEpoch+settings.Patience))))
		return job.Context.Err()
	})
}

// scale brings each dimension to [0, 1], or to 0 if it is constant.
func scale(vectors linalg.Matrix) {
	low, high := slices.Clone(vectors.Row(0)), slices.Clone(vectors.Row(0))
	for i := range vectors.Rows {
		for j, v := range vectors.Row(i) {
			low[j], high[j] = min(low[j], v), max(high[j], v)
		}
	}
	for i := range vectors.Rows {
		for j, v := range vectors.Row(i) {
			vectors.Set(i, j, float32((float64(v)-float64(low[j]))/max(float64(high[j])-float64(low[j]), math.SmallestNonzeroFloat64)))
		}
	}
}

func (d *dataset) fitKernel(job *workflow.Job, rng *rand.Rand, train []int) (*kernel.Model, error) {
	training := kernel.Training{Genes: train, Labels: d.labels()}
	for _, gene := range train {
		training.LabelsOf = append(training.LabelsOf, d.labelsOf[gene])
	}
	return kernel.Fit(job.Parallel, rng, d.Data, training, func(done float64) { job.Progress(0.9 * done) })
}

func (d *dataset) kernelNeeds(trained int) workflow.Needs {
	size := kernel.Size{Genes: len(d.Genes), Trained: trained, Labels: d.labels(), Dimensions: d.Vectors.Cols}
	for _, members := range d.match.Members {
		size.Memberships += len(members)
	}
	for _, e := range d.collection.Networks {
		size.AddNetwork(e.Genes, e.Edges)
	}
	// Large folds share cores rather than each holding a kernel of their own.
	return workflow.Needs{Memory: size.Bytes(), Seconds: size.Seconds(), CPUs: int(size.Bytes()>>29) + 1}
}
