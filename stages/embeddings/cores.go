package embeddings

import "github.com/pollux/pollux/workflow"

// WithCores asks for a core for every 256 MB, up to 16. So large tasks share the cores of a
// machine rather than each holding a matrix of their own, and get several on a cluster.
func WithCores(needs workflow.Needs) workflow.Needs {
	needs.CPUs = min(16, int(needs.Memory>>28)+1)
	return needs
}
