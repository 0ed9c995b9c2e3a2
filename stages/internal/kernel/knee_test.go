package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestTheKneeFindsACeilingOnlyWhereThereIsOne(t *testing.T) {
	for _, ceiling := range []float64{0.9, 1} {
		rng := rand.New(rand.NewPCG(1, 2))
		logits, examples := make([]float32, 20_000), make([]example, 20_000)
		for i := range logits {
			logits[i] = 10*rng.Float32() - 5
			examples[i].isTrue = rng.Float64() < min(ceiling, 1/(1+math.Exp(-float64(logits[i]))))
		}
		k := findKnee(logits, examples)
		if top := 1 / (1 + math.Exp(-float64(k.bend(5)))); math.Abs(top-ceiling) > 0.025 || k.bend(5) <= k.bend(4.9) || k.bend(0.5) != 0.5 {
			t.Errorf("with a ceiling of %g, the knee is %+v and the top %g", ceiling, k, top)
		}
	}
}
