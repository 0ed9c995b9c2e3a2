// Package topology has the stages that embed one network from its random walks: NetMF and node2vec.
package topology

import (
	"github.com/pollux/pollux/stages/benchmark"
	"github.com/pollux/pollux/workflow"
)

// Types are the family's stage types, and the benchmarks of an embedding of two species.
var Types = workflow.Catalogue{netMFType, node2vecType, benchmark.Terms, benchmark.Resnik}
