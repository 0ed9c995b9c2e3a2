package networks

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pollux/pollux/workflow"
)

// A sketch reads about sampleSeconds' worth of the files, and none that takes longer than sampleLimit.
const sampleSeconds, sampleLimit = 1, 10

// Sketch reads a sample of files of all sizes. Each other file is taken to be like the nearest of those.
func (s spec) Sketch(job *workflow.Job) error {
	whole, err := s.Split(job)
	if err != nil {
		return err
	}
	bySize, total := make([]int, len(whole.Parts)), 0.0
	for i, part := range whole.Parts {
		bySize[i], total = i, total+part.Needs.Seconds
		if part.Needs.Seconds > sampleLimit {
			return errors.New("a file is too large to read for an estimate")
		}
	}
	slices.SortStableFunc(bySize, func(a, b int) int { return cmp.Compare(whole.Parts[b].Needs.Seconds, whole.Parts[a].Needs.Seconds) })
	stride := min(int(total/sampleSeconds), len(bySize)/8) + 1
	if stride == 1 {
		_, err := job.Rehearse(whole)
		return err
	}
	sample, all := &workflow.Work{}, whole.Step.(collect)
	few := collect{IDs: all.IDs, IDType: all.IDType, MinEdges: all.MinEdges, Exclude: exclusion{Patterns: all.Exclude.Patterns}}
	for alike := range slices.Chunk(bySize, stride) {
		sample.Parts, few.Sources = append(sample.Parts, whole.Parts[alike[len(alike)/2]]), append(few.Sources, all.Sources[alike[len(alike)/2]])
	}
	sample.Step = few
	result, err := job.Rehearse(sample)
	if err != nil {
		return err
	}
	c, genes, err := OpenWithGenes(job, result)
	if err != nil {
		return err
	}
	return Sketch(job, genes, len(c.Networks)*len(bySize)/len(sample.Parts), func(i int) Entry { return c.Networks[i%len(c.Networks)] })
}

// Sketch makes the job's result the stand-in for a collection of networks with the given sizes.
func Sketch(job *workflow.Job, genes []string, count int, like func(i int) Entry) error {
	entries, union := make([]Entry, count), map[string]bool{}
	for i := range entries {
		entries[i] = like(i)
		entries[i].Name = fmt.Sprintf("%06d", i)
		// Their files must differ, or their tasks would count as one.
		copy(entries[i].File.Digest[:], entries[i].Name)
	}
	for _, gene := range genes {
		union[gene] = true
	}
	_, err := Save(job, entries, union)
	return err
}
