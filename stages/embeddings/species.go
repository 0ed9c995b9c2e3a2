package embeddings

import (
	"slices"
	"strings"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/table"
	"github.com/pollux/pollux/workflow"
)

// OriginsFile lies beside an embedding of two species, and has the columns gene, id and input.
const OriginsFile = "genes.tsv"

// Species are the values of its column input. One of them and a colon go before an id that both species have.
var Species = [2]string{"networks", "other"}

// jointDimension heads the columns of an embedding of two species, so that the file still says so when it is parted from its OriginsFile.
const jointDimension = "joint"

// JointResult is the file that WriteJoint writes.
var JointResult = workflow.Result{Name: Result.Name, Help: "gene, joint1, joint2, ..."}

// WriteJoint is Write for two species.
func WriteJoint(job *workflow.Job, genes []string, values linalg.Matrix) error {
	return write(job, genes, values, jointDimension)
}

// IsJoint reports whether an embedding's columns, or the names of its genes, show it to have two species.
func IsJoint(m table.Matrix) bool {
	return slices.Contains(m.ColNames, jointDimension+"1") || slices.ContainsFunc(m.RowNames, func(gene string) bool {
		prefix, _, found := strings.Cut(gene, ":")
		return found && slices.Contains(Species[:], prefix)
	})
}
