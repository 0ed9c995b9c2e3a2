// Package stages lists the built-in stage types.
package stages

import (
	"github.com/pollux/pollux/stages/andes"
	"github.com/pollux/pollux/stages/annotations"
	"github.com/pollux/pollux/stages/benchmark"
	"github.com/pollux/pollux/stages/download"
	"github.com/pollux/pollux/stages/gemini"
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
	return workflow.Catalogue{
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
	}
}
