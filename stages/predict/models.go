package predict

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pollux/pollux/stages/devices"
	"github.com/pollux/pollux/stages/embeddings"
	"github.com/pollux/pollux/stages/internal/kernel"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/mlp"
	"github.com/pollux/pollux/workflow"
)

// An mlpResult has the test genes' logits.
type mlpResult struct {
	logits            linalg.Matrix
	epochs, bestEpoch int
}

// runMLP uses the vectors up.
func (d *dataset) runMLP(job *workflow.Job, rng *rand.Rand, train, valid, test []int, settings mlp.Settings) (mlpResult, error) {
	scale(d.Vectors)
	data := mlp.Data{Features: d.Vectors, LabelsOf: d.labelsOf, Labels: d.labels()}
	return devices.Compute(job, func(dev linalg.Device) (mlpResult, error) {
		if !dev.IsWide() {
			dev = linalg.Core // as folds run side by side
		}
		m, err := mlp.Train(dev, rng, data, train, valid, settings, func(m *mlp.Model) error {
			// When it will stop is unknown; training usually takes some five times the patience.
			job.Progress(float64(m.Epochs) / float64(1+min(settings.Epochs, max(5*settings.Patience, m.BestEpoch+settings.Patience))))
			return job.Context.Err()
		})
		if err != nil {
			return mlpResult{}, err
		}
		return mlpResult{m.Logits(test), m.Epochs, m.BestEpoch}, nil
	})
}

func (d *dataset) mlpNeeds(job *workflow.Job, settings mlp.Settings, tested int) workflow.Needs {
	samples := float64(min(settings.Epochs, 5*settings.Patience)) * float64(len(d.Genes)-tested)
	weights := float64(settings.Weights(d.Vectors.Cols, d.labels()))
	needs := workflow.Needs{Memory: settings.Bytes(d.Vectors.Cols, d.labels()), Seconds: samples * weights / 30e9, Serial: true}
	bytes := settings.WideBytes(d.Vectors.Cols, d.labels(), len(d.Genes), tested+1)
	return devices.OnGPU(job, needs, bytes, samples*(2e-4/float64(settings.Batch)+weights/2e12))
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
	return devices.Compute(job, func(dev linalg.Device) (*kernel.Model, error) {
		return kernel.Fit(dev, rng, d.Data, training, func(done float64) { job.Progress(0.9 * done) })
	})
}

func (d *dataset) kernelNeeds(job *workflow.Job, trained int) workflow.Needs {
	size := kernel.Size{Genes: len(d.Genes), Trained: trained, Labels: d.labels(), Dimensions: d.Vectors.Cols}
	for _, members := range d.match.Members {
		size.Memberships += len(members)
	}
	for _, e := range d.collection.Networks {
		size.AddNetwork(e.Genes, e.Edges)
	}
	needs := embeddings.WithCores(workflow.Needs{Memory: size.Bytes(), Seconds: size.DenseSeconds() + size.SparseSeconds()})
	return devices.OnGPU(job, needs, size.WideBytes(), size.DenseSeconds()/100+size.SparseSeconds()/float64(needs.CPUs))
}
