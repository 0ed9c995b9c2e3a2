package embeddings

import "github.com/pollux/pollux/workflow"

const maxCores = 16

// WithCores asks for a core for every 256 MB, up to maxCores. So large tasks share the cores of a
// machine rather than each holding a matrix of their own, and get several on a cluster.
func WithCores(needs workflow.Needs) workflow.Needs {
	needs.CPUs = min(maxCores, int(needs.Memory>>28)+1)
	return needs
}

// WithCoresForTime also asks for one for every half minute of work, as a task may be long though it is small.
func WithCoresForTime(needs workflow.Needs) workflow.Needs {
	needs.CPUs = max(WithCores(needs).CPUs, int(min(maxCores, needs.Seconds/30+1)))
	return needs
}
