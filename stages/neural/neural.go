// Package neural has the stages that train a neural network to embed genes: the
// structure-preserving autoencoder, ETNA and BIONIC.
package neural

import (
	"errors"

	"github.com/pollux/pollux/stages/embeddings"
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

// setUpSeconds is about the time of filling a model's memory for the first time, random weights included.
func setUpSeconds(bytes int64) float64 { return float64(bytes) / 700e6 }
