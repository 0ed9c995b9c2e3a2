package gemini

import (
	"cmp"
	"io"
	"slices"

	"github.com/pollux/pollux/stages/devices"
	"github.com/pollux/pollux/stages/embeddings"
	"github.com/pollux/pollux/stages/internal/diffusion"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/networks"
	"github.com/pollux/pollux/workflow"
)

const (
	gramFile = "gram.bin"
	// fanIn is how many shards add up at once, and so about how many wait on disk at each level.
	fanIn = 4
)

// gramWork splits G into shards of equal work, which add up in a tree.
func gramWork(job *workflow.Job, c networks.Collection, w walks) *workflow.Work {
	price := pricesFor(job)
	members := orderedMembers(price, c, w)
	var total cost
	for _, m := range members {
		total += price.mixture(c, m)
	}
	each := total / (total/price.shard(c.Size) + 1)
	var level []*workflow.Work
	from, done := 0, cost(0)
	for i, m := range members {
		done += price.mixture(c, m)
		if done >= each*cost(len(level)+1) || i == len(members)-1 {
			level, from = append(level, shardWork(job, c, w.Restart, members[from:i+1])), i+1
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
func orderedMembers(price prices, c networks.Collection, w walks) []mixture {
	members := slices.Clone(w.Mixtures)
	if members == nil {
		for i := range c.Networks {
			members = append(members, mixture{i, i, 1})
		}
	}
	for i, m := range members {
		if price.walk(c.Networks[m.Second]) > price.walk(c.Networks[m.First]) {
			members[i] = mixture{m.Second, m.First, 1 - m.Lambda}
		}
	}
	slices.SortStableFunc(members, func(a, b mixture) int { return cmp.Or(a.First-b.First, a.Second-b.Second) })
	return members
}

// A shard is the Gram matrix of some members. Its mixtures number its own networks.
type shard struct {
	Genes    workflow.File  `in:"genes"`
	Networks workflow.Input `in:"networks"`
	Restart  float64        `with:"restart"`
	Mixtures []mixture      `with:"mixtures"`
}

func shardWork(job *workflow.Job, c networks.Collection, restart float64, members []mixture) *workflow.Work {
	price := pricesFor(job)
	var files []workflow.File
	var walkBytes int64
	var mostGenes int
	numbers := map[int]int{}
	own := func(network int) int {
		if _, ok := numbers[network]; !ok {
			e := c.Networks[network]
			numbers[network], files = len(files), append(files, workflow.File{Blob: e.File.Blob})
			walkBytes, mostGenes = max(walkBytes, price.walkBytes(e)), max(mostGenes, e.Genes)
		}
		return numbers[network]
	}
	step, needs := shard{Genes: c.Genes, Restart: restart}, workflow.Needs{Disk: diffusion.GramBytes(c.Size)}
	for _, m := range members {
		step.Mixtures = append(step.Mixtures, mixture{own(m.First), own(m.Second), m.Lambda})
		needs.Seconds += price.mixture(c, m).seconds()
	}
	step.Networks = workflow.InputOf(files...)
	needs.Memory = diffusion.GramBytes(c.Size) + 2*walkBytes
	if !job.OnGPU() {
		needs.Memory += diffusion.AddBytes(c.Size)
		needs = embeddings.WithCores(needs)
	}
	return &workflow.Work{Step: step, Needs: devices.OnGPU(job, needs, sumOnGPUBytes(c.Size, 2, mostGenes), needs.Seconds), Transient: true}
}

func (s shard) Run(job *workflow.Job) error {
	genes, err := networks.ReadGenes(job, s.Genes)
	if err != nil {
		return err
	}
	gram, err := devices.Compute(job, func(dev linalg.Device) (*diffusion.Gram, error) { return s.addUp(job, dev, genes) })
	if err != nil {
		return err
	}
	return job.Write(gramFile, gram.Write)
}

func (s shard) addUp(job *workflow.Job, dev linalg.Device, genes []string) (_ *diffusion.Gram, err error) {
	total := diffusion.NewSum(dev, len(genes))
	loaded := map[int]diffusion.Part{} // the last mixture's
	for i, m := range s.Mixtures {
		for network, part := range loaded {
			if network != m.First && network != m.Second {
				part.Walk.Free()
				delete(loaded, network)
			}
		}
		var parts []diffusion.Part
		for _, network := range slices.Compact([]int{m.First, m.Second}) {
			if _, ok := loaded[network]; !ok {
				if loaded[network], err = loadPart(job, dev, s.Networks[0].Files[network], genes, s.Restart); err != nil {
					return nil, err
				}
			}
			parts = append(parts, loaded[network])
		}
		if len(parts) == 2 {
			parts[0].Share, parts[1].Share = m.Lambda, 1-m.Lambda
		}
		if err := total.Add(parts...); err != nil {
			return nil, err
		}
		job.Progress(float64(i+1) / float64(len(s.Mixtures)+1))
	}
	return total.Finish(), nil
}

func loadPart(job *workflow.Job, dev linalg.Device, file workflow.File, genes []string, restart float64) (diffusion.Part, error) {
	net, err := networks.Load(job, file)
	if err != nil {
		return diffusion.Part{}, err
	}
	walk, err := diffusion.NewWalk(dev, net, len(genes), restart)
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
