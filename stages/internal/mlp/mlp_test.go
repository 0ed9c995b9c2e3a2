package mlp

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pollux/pollux/stages/internal/cuda"
	"github.com/pollux/pollux/stages/internal/cuda/cudatest"
	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/nn"
	"github.com/pollux/pollux/stages/internal/simd"
)

// signs has label k on the samples whose feature k, counted round, is positive.
func signs(rng *rand.Rand, samples, features, labels int) (data Data, all []int) {
	data = Data{linalg.Random(rng, samples, features, 1), make([][]int32, samples), labels}
	for i := range samples {
		all = append(all, i)
		for k := range labels {
			if data.Features.At(i, k%features) > 0 {
				data.LabelsOf[i] = append(data.LabelsOf[i], int32(k))
			}
		}
	}
	return data, all
}

// exactLoss is the model's loss by its definition, in float64.
func exactLoss(m *Model, samples []int) (total float64) {
	for _, sample := range samples {
		var values []float64
		for _, v := range m.data.Features.Row(sample) {
			values = append(values, float64(v))
		}
		for depth, l := range m.layers {
			next := make([]float64, l.Units)
			for unit := range next {
				for i, v := range append(values, 1) {
					next[unit] += v * float64(l.Weights.At(unit, i))
				}
				if depth < len(m.layers)-1 {
					next[unit] = max(0, next[unit])
				}
			}
			values = next
		}
		for label, z := range values {
			if slices.Contains(m.data.LabelsOf[sample], int32(label)) {
				z = -z
			}
			total += math.Log1p(math.Exp(z))
		}
	}
	return total / float64(len(samples)*m.data.Labels)
}

func TestLossGradientAndFirstStep(t *testing.T) {
	for _, size := range []int{20, 13} { // a whole batch, and a short one
		rng := rand.New(rand.NewPCG(1, 0))
		data, all := signs(rng, size, 7, nn.ChunkRows+5)
		settings := Settings{Hidden: []int{nn.ChunkRows + 3, 9}, Batch: 20, Rate: 0.001}
		before, after := newModel(linalg.Core, rand.New(rand.NewPCG(2, 0)), data, settings), newModel(linalg.Core, rand.New(rand.NewPCG(2, 0)), data, settings)
		if got, want := before.loss(all), exactLoss(before, all); math.Abs(got-want) > 1e-6 {
			t.Fatalf("the loss is %g, want %g", got, want)
		}
		after.step(all)
		for depth, l := range before.layers {
			for range 40 {
				unit, input := rng.IntN(l.Units), rng.IntN(l.Inputs+1)
				w := l.Weights.At(unit, input)
				up, down := w+1e-5, w-1e-5
				lossAt := func(v float32) float64 {
					l.Weights.Set(unit, input, v)
					defer l.Weights.Set(unit, input, w)
					return exactLoss(before, all)
				}
				want := (lossAt(up) - lossAt(down)) / float64(up-down)
				got := float64(after.adam.Momentum(after.layers[depth].Weights).At(unit, input)) / (1 - simd.AdamBeta1) / float64(settings.Batch*data.Labels)
				moved, wantMoved := float64(after.layers[depth].Weights.At(unit, input)-w), -settings.Rate*want/(math.Abs(want)+1e-8)
				if math.Abs(got-want) > 1e-9+1e-3*math.Abs(want) || math.Abs(moved-wantMoved) > 1e-6 {
					t.Fatalf("layer %d, weight (%d, %d): gradient %g and step %g, want %g and %g", depth, unit, input, got, moved, want, wantMoved)
				}
			}
		}
	}
}

func TestTrainingKeepsTheBestWeights(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	data, all := signs(rng, 400, 5, 8)
	var losses []float64
	m, err := Train(linalg.Core, rng, data, all[:300], all[300:], Settings{Hidden: []int{30}, Batch: 64, Patience: 10, Epochs: 5000, Rate: 0.05}, func(m *Model) error {
		losses = append(losses, m.loss(all[300:]))
		return nil
	})
	golden.Must(t, err)
	best := slices.Min(losses)
	if m.BestEpoch != slices.Index(losses, best)+1 || m.Epochs != m.BestEpoch+10 || m.loss(all[300:]) != best || best > 0.1 {
		t.Fatalf("stopped after %d epochs, at epoch %d's weights, with losses %v", m.Epochs, m.BestEpoch, losses)
	}
	logits, right := m.Logits(all[300:]), 0
	for column, sample := range all[300:] {
		if (logits.At(3, column) > 0) == (data.Features.At(sample, 3) > 0) {
			right++
		}
	}
	if right < 95 {
		t.Fatalf("%d of 100 right", right)
	}
}

func TestTheGPUTakesTheSameSteps(t *testing.T) {
	cudatest.OnGPU(t, func(gpu *cuda.GPU) {
		var logits [2]linalg.Matrix
		var losses [2]float64
		settings := Settings{Hidden: []int{nn.ChunkRows + 3, 9}, Batch: 20, Patience: 3, Epochs: 3, Rate: 0.001}
		for i, dev := range []linalg.Device{gpu, linalg.Core} {
			rng := rand.New(rand.NewPCG(1, 0))
			data, all := signs(rng, 150, 7, 2*nn.ChunkRows+5)
			m, err := Train(dev, rng, data, all[:113], all[113:], settings, func(*Model) error { return nil })
			golden.Must(t, err)
			logits[i], losses[i] = m.Logits(all), m.loss(all)
		}
		for i, want := range logits[1].Data {
			if got := logits[0].Data[i]; !(math.Abs(float64(got-want)) < 1e-4 && math.Abs(losses[0]-losses[1]) < 1e-6) {
				t.Fatalf("a logit is %g, want %g; the losses are %g", got, want, losses)
			}
		}
	})
}

func BenchmarkEpoch(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 0))
	data, all := signs(rng, 3968, 200, 45)
	data.Labels = 4058
	m := newModel(linalg.Core, rng, data, Settings{Hidden: []int{200, 100}, Batch: 64, Rate: 0.001})
	b.ReportAllocs()
	for b.Loop() {
		for batch := range slices.Chunk(all, 64) {
			m.step(batch)
		}
	}
}
