// Package stages lists the built-in stage types.
package stages

import (
	"slices"
	"time"

	"github.com/pollux/pollux/stages/andes"
	"github.com/pollux/pollux/stages/annotations"
	"github.com/pollux/pollux/stages/benchmark"
	"github.com/pollux/pollux/stages/download"
	"github.com/pollux/pollux/stages/gemini"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
	"github.com/pollux/pollux/stages/networks"
	"github.com/pollux/pollux/stages/neural"
	"github.com/pollux/pollux/stages/predict"
	"github.com/pollux/pollux/stages/report"
	"github.com/pollux/pollux/stages/simulate"
	"github.com/pollux/pollux/stages/summary"
	"github.com/pollux/pollux/stages/topology"
	"github.com/pollux/pollux/workflow"
)

// All returns the types, roughly in the order of use.
func All() workflow.Catalogue {
	return slices.Concat(workflow.Catalogue{
		simulate.Type,
		download.Any,
		download.BioGRID,
		download.STRING,
		download.GeneMANIA,
		download.GO,
		networks.Type,
		annotations.Type,
		gemini.RWR,
		gemini.Pooling,
		gemini.Clustering,
		gemini.Mixup,
		gemini.Embedding,
		gemini.Average,
		topology.NetMF,
		topology.Node2vec,
		neural.Autoencoder,
		neural.ETNA,
		neural.BIONIC,
	}, workflow.Catalogue{
		predict.Type,
		predict.Annotate,
		andes.Compare,
		andes.Ranked,
		benchmark.Matching,
		benchmark.Enrichment,
		benchmark.Terms,
		benchmark.Resnik,
		summary.Type,
		report.Type,
	})
}

// Pace times a small matrix product, and returns how many times longer that took than on
// the processor that the stages' estimates are for.
func Pace() float64 {
	const size, reference = 384, 230e9 // operations a second, on one core
	a, product, best := linalg.New(size, size), linalg.New(size, size), time.Hour
	for range 5 {
		started := time.Now()
		linalg.Mul(product, a, a)
		best = min(best, time.Since(started))
	}
	pace := best.Seconds() * reference / (2 * size * size * size)
	if !simd.CanNarrow() { // which doubles the speed of about a third of the work
		pace *= 1.3
	}
	return pace
}

// Kernels names the instruction set that the stages use on this processor.
func Kernels() string { return simd.Name() }
