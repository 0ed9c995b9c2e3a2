package gemini

import (
	"slices"

	"github.com/pollux/pollux/stages/internal/diffusion"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/random"
	"github.com/pollux/pollux/stages/networks"
	"github.com/pollux/pollux/workflow"
)

// SampleDistances compares the networks within a few random batches, as a batch's walks are held at once.
const batchSize, batches = 16, 8

// SampledColumns is about the fewest columns of a network that SampleDistances takes, if it has so many.
const SampledColumns = 256

// DistancesBytes is the memory that SampleDistances needs.
func DistancesBytes(c networks.Collection) int64 {
	var sizes []int64
	for _, e := range c.Networks {
		sizes = append(sizes, diffusion.WalkBytes(e.Genes, e.Edges))
	}
	slices.Sort(sizes)
	total := diffusion.DistancesBytes(batchSize, c.Size)
	for _, size := range sizes[max(0, len(sizes)-batchSize):] {
		total += size
	}
	return total
}

// SampleDistances calls visit with some pairs of a diffusion's networks, by number, and the distance between their walks.
func SampleDistances(job *workflow.Job, member workflow.Member, seed int, visit func(first, second int, distance float64)) error {
	c, w, err := openDiffusion(job, workflow.Input{member})
	if err != nil {
		return err
	}
	genes, err := networks.ReadGenes(job, c.Genes)
	if err != nil {
		return err
	}
	rng := random.Stream(seed, "distances", 0)
	for batch := range slices.Chunk(rng.Perm(len(c.Networks))[:min(len(c.Networks), batchSize*batches)], batchSize) {
		slices.Sort(batch)
		parts := make([]diffusion.Part, len(batch))
		for i, network := range batch {
			if parts[i], err = loadPart(job, linalg.NewCPU(job.Parallel), c.Networks[network].File, genes, w.Restart); err != nil {
				return err
			}
		}
		distances, err := diffusion.Distances(job.Parallel, parts, len(genes), SampledColumns, rng)
		if err != nil {
			return err
		}
		for k, second := range batch {
			for i, first := range batch[:k] {
				visit(first, second, distances[i][k])
			}
		}
	}
	return nil
}
