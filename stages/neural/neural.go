// Package neural has the stages that train a neural network to embed genes: the
// structure-preserving autoencoder, ETNA and BIONIC.
package neural

import (
	"errors"
	"slices"

	"github.com/pollux/pollux/stages/embeddings"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/workflow"
)

// results are those of every type.
var results = []workflow.Result{
	embeddings.Result,
	{Name: lossFile, Help: "each epoch's mean loss"},
	{Name: workflow.MetricsFile, Help: "epochs, and the last one's loss"},
}

func checkRate(rate float64) error {
	if rate == 0 {
		return errors.New("rate is 0, so nothing would be learned")
	}
	return nil
}

// capWeights scales a graph's weights down to at most 1. The methods set them against
// loops of 1 and other terms of the loss, so scores out of 1,000 would swamp those.
func capWeights(g *network.Graph) (scaled bool) {
	largest := slices.Max(g.Weights)
	for i := 0; largest > 1 && i < len(g.Weights); i++ {
		g.Weights[i] /= largest
	}
	return largest > 1
}
