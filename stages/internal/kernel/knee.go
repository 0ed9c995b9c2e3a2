package kernel

import "math"

// A knee flattens the logits above some height, and keeps their order. Where a share of the true labels
// is undiscovered, the probability levels off below 1, which the regression's smooth form cannot follow.
type knee struct{ height, cut float32 }

func (k knee) bend(logit float32) float32 {
	if logit > k.height {
		return logit - k.cut*(logit-k.height)
	}
	return logit
}

// findKnee returns the one that best fits the examples with these logits, which may be none.
func findKnee(logits []float32, examples []example) (best knee) {
	var high []int
	for i, logit := range logits {
		if logit > 0 {
			high = append(high, i)
		}
	}
	loss := func(k knee) (sum float64) {
		for _, i := range high {
			z := float64(k.bend(logits[i]) + examples[i].offset)
			if examples[i].isTrue {
				z = -z
			}
			sum += math.Log1p(math.Exp(z))
		}
		return sum
	}
	least := loss(best)
	for height := float32(1); height <= 4; height += 0.25 {
		for _, cut := range []float32{0.5, 0.9} {
			if own := loss(knee{height, cut}); own < least {
				best, least = knee{height, cut}, own
			}
		}
	}
	return best
}
