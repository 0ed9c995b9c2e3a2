package gemini

import (
	"cmp"
	"io"
	"maps"
	"slices"

	"github.com/pollux/pollux/stages/embeddings"
	"github.com/pollux/pollux/stages/internal/diffusion"
	"github.com/pollux/pollux/stages/networks"
	"github.com/pollux/pollux/workflow"
)

const (
	gramFile = "gram.bin"
	// shardCost is a shard's work for each entry of G. Storing and adding a shard
	// then takes a few percent of its time, and at 20,000 genes a kill loses two minutes.
	shardCost = 60_000
	// fanIn is how many shards add up at once, and so about how many wait on disk at each level.
	fanIn = 4
)

// gramWork splits G into shards of equal work, which add up in a tree.
func gramWork(c networks.Collection, w walks) *workflow.Work {
	members := orderedMembers(c, w)
	costs, total := make([]int64, len(members)), int64(0)
	for i, m := range members {
		costs[i] = mixtureCost(c, m)
		total += costs[i]
	}
	count := total/max(shardCost*int64(c.Size)*int64(c.Size), costPerSecond) + 1
	var level []*workflow.Work
	for from, to, done := 0, 0, int64(0); to < len(members); {
		if done, to = done+costs[to], to+1; done >= total/count*int64(len(level)+1) || to == len(members) {
			level, from = append(level, shardWork(c, w.Restart, members[from:to], costs[from:to])), to
		}
	}
	size := diffusion.GramBytes(c.Size)
	for len(level) > 1 {
		var sums []*workflow.Work
		for terms := range slices.Chunk(level, fanIn) {
			if len(terms) == 1 {
				sums = append(sums, terms[0])
				continue
			}
			needs := workflow.Needs{Disk: size, Seconds: float64(size) * float64(len(terms)+1) / 1e9, Serial: true}
			sums = append(sums, &workflow.Work{Step: sum{c.Size}, Parts: terms, Needs: needs, Transient: true})
		}
		level = sums
	}
	level[0].Transient = false
	return level[0]
}

// orderedMembers puts the costlier network of each mixture first, and mixtures that share it side by side.
func orderedMembers(c networks.Collection, w walks) []mixture {
	members := slices.Clone(w.Mixtures)
	if members == nil {
		for i := range c.Networks {
			members = append(members, mixture{i, i, 1})
		}
	}
	for i, m := range members {
		if walkCost(c.Networks[m.Second]) > walkCost(c.Networks[m.First]) {
			members[i] = mixture{m.Second, m.First, 1 - m.Lambda}
		}
	}
	slices.SortStableFunc(members, func(a, b mixture) int { return cmp.Or(a.First-b.First, a.Second-b.Second) })
	return members
}

func mixtureCost(c networks.Collection, m mixture) int64 {
	first, second := c.Networks[m.First], c.Networks[m.Second]
	genes, walks := int64(first.Genes), walkCost(first)
	if m.Second != m.First { // take them to overlap as random sets would
		genes, walks = genes+int64(second.Genes)*(int64(c.Size)-genes)/int64(c.Size), walks+walkCost(second)
	}
	genes = min(genes, 100_000) // past any memory, and short of overflow
	return genes*genes*genes*5/9 + walks + 10_000*int64(c.Size)
}

// A shard is the Gram matrix of some members. Its mixtures number its own networks.
type shard struct {
	Genes    workflow.File  `in:"genes"`
	Networks workflow.Input `in:"networks"`
	Restart  float64        `with:"restart"`
	Mixtures []mixture      `with:"mixtures"`
}

func shardWork(c networks.Collection, restart float64, members []mixture, costs []int64) *workflow.Work {
	var files []workflow.File
	var walkBytes int64
	numbers := map[int]int{}
	own := func(network int) int {
		if _, ok := numbers[network]; !ok {
			e := c.Networks[network]
			numbers[network], files = len(files), append(files, workflow.File{Blob: e.File.Blob})
			walkBytes = max(walkBytes, diffusion.WalkBytes(e.Genes, e.Edges))
		}
		return numbers[network]
	}
	step, needs := shard{Genes: c.Genes, Restart: restart}, workflow.Needs{Disk: diffusion.GramBytes(c.Size)}
	for i, m := range members {
		step.Mixtures = append(step.Mixtures, mixture{own(m.First), own(m.Second), m.Lambda})
		needs.Seconds += float64(costs[i]) / costPerSecond
	}
	step.Networks = workflow.InputOf(files...)
	needs.Memory = diffusion.GramBytes(c.Size) + diffusion.AddBytes(c.Size) + 2*walkBytes
	return &workflow.Work{Step: step, Needs: embeddings.WithCores(needs), Transient: true}
}

func (s shard) Run(job *workflow.Job) error {
	genes, err := networks.ReadGenes(job, s.Genes)
	if err != nil {
		return err
	}
	gram := diffusion.NewGram(len(genes))
	loaded := map[int]diffusion.Part{} // the last mixture's
	for i, m := range s.Mixtures {
		maps.DeleteFunc(loaded, func(network int, _ diffusion.Part) bool { return network != m.First && network != m.Second })
		var parts []diffusion.Part
		for _, network := range slices.Compact([]int{m.First, m.Second}) {
			if _, ok := loaded[network]; !ok {
				if loaded[network], err = loadPart(job, s.Networks[0].Files[network], genes, s.Restart); err != nil {
					return err
				}
			}
			parts = append(parts, loaded[network])
		}
		if len(parts) == 2 {
			parts[0].Share, parts[1].Share = m.Lambda, 1-m.Lambda
		}
		if err := gram.Add(job.Parallel, parts...); err != nil {
			return err
		}
		job.Progress(float64(i+1) / float64(len(s.Mixtures)+1))
	}
	return job.Write(gramFile, gram.Write)
}

func loadPart(job *workflow.Job, file workflow.File, genes []string, restart float64) (diffusion.Part, error) {
	net, err := networks.Load(job, file)
	if err != nil {
		return diffusion.Part{}, err
	}
	walk, err := diffusion.NewWalk(job.Parallel, net, len(genes), restart)
	return diffusion.Part{Walk: walk, Positions: net.Positions(genes), Share: 1}, err
}

type sum struct {
	Genes int `with:"genes"`
}

func (s sum) Run(job *workflow.Job) error { return s.addUp(job, nil) }

// addUp opens one more part, until all are open.
func (s sum) addUp(job *workflow.Job, open []io.Reader) error {
	if len(open) == len(job.Parts) {
		return job.Write(gramFile, func(w io.Writer) error { return diffusion.SumGrams(w, s.Genes, open) })
	}
	return job.Read(job.Parts[len(open)].File(gramFile), func(_ string, r io.Reader) error { return s.addUp(job, append(open, r)) })
}
