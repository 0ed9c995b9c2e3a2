package networks

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/network"
	"github.com/pollux/pollux/workflow"
)

// A unifier brings networks onto one type of id, several at once.
type unifier struct {
	minEdges int

	mu     sync.RWMutex
	mapper *geneid.Mapper
	// Genes are numbered in the order that they come, which differs from run to run, so no result may depend on it.
	genes   []string
	numbers map[string]int32 // by gene
	targets map[string]int32 // by an id as it was read, or lost
}

const lost = -1

// A unified network is a candidate whose Entry is that after mapping.
type unified struct {
	candidate
	// mapped has the genes that its ids became, and kept those of them that still have an edge, unless it is too small.
	mapped, kept []int32
	lost         []string
	shape        string
	changed      *network.Network // until it is stored
}

// batchBytes bounds the stored size of the networks that are in memory together. Renaming one takes three copies.
const batchBytes, batchMemory = 128 << 20, 3 * batchBytes

// unify maps the candidates' genes, and stores those networks that have changed and are large enough.
func (u *unifier) unify(job *workflow.Job, candidates []candidate) ([]unified, error) {
	u.numbers, u.targets = map[string]int32{}, map[string]int32{}
	all, large := make([]unified, len(candidates)), 0
	for from := 0; from < len(all); {
		batch := all[from : from+batchLength(candidates[from:])]
		err := inParallel(job, len(batch), func(i int) (err error) {
			batch[i], err = u.rename(job, candidates[from+i])
			return err
		})
		if err != nil {
			return nil, err
		}
		places := make([]int, len(batch)) // in the collection
		for i, n := range batch {
			places[i] = large
			if n.Edges >= u.minEdges {
				large++
			}
		}
		if err := inParallel(job, len(batch), func(i int) error { return batch[i].store(job, places[i]) }); err != nil {
			return nil, err
		}
		from += len(batch)
		job.Progress(float64(from) / float64(len(all)))
	}
	return all, nil
}

func batchLength(candidates []candidate) int {
	var size int64
	for i, n := range candidates {
		if size += n.File.Size; size > batchBytes {
			return max(i, 1)
		}
	}
	return len(candidates)
}

func inParallel(job *workflow.Job, n int, body func(i int) error) error {
	errs := make([]error, n)
	err := job.Parallel(n, func(i int) { errs[i] = body(i) })
	return cmp.Or(err, cmp.Or(errs...))
}

func (u *unifier) rename(job *workflow.Job, from candidate) (unified, error) {
	before, err := Load(job, from.File)
	if err != nil {
		return unified{}, err
	}
	n, changes := unified{candidate: from}, map[string]string{}
	numbers, genes := u.lookUp(before.Genes)
	for i, id := range before.Genes {
		if numbers[i] == lost {
			changes[id], n.lost = "", append(n.lost, id)
		} else if gene := genes[numbers[i]]; gene != id {
			changes[id] = gene
		}
	}
	n.mapped = slices.DeleteFunc(numbers, func(number int32) bool { return number == lost })
	net := before
	if len(changes) > 0 {
		net = before.Rename(func(id string) string {
			if gene, changed := changes[id]; changed {
				return gene
			}
			return id
		})
	}
	n.Edges = len(net.Edges)
	if n.Edges < u.minEdges {
		return n, nil
	}
	n.kept, n.shape = n.mapped, shapeOf(net.Genes)
	if net != before {
		n.changed = net
		n.kept = slices.DeleteFunc(slices.Clone(n.mapped), func(number int32) bool {
			_, hasEdge := slices.BinarySearch(net.Genes, genes[number])
			return !hasEdge
		})
	}
	return n, nil
}

func (n *unified) store(job *workflow.Job, place int) (err error) {
	if n.changed != nil {
		n.Entry, err = Store(job, place, n.Name, n.Evidence, n.changed)
		n.changed = nil
	}
	return err
}

// lookUp returns the number of each id's gene, and the genes by number. Most networks bring no new id, and so wait for no other.
func (u *unifier) lookUp(ids []string) (numbers []int32, genes []string) {
	numbers = make([]int32, len(ids))
	var unknown []int
	u.mu.RLock()
	for i, id := range ids {
		number, known := u.targets[id]
		if numbers[i] = number; !known {
			unknown = append(unknown, i)
		}
	}
	genes = u.genes
	u.mu.RUnlock()
	if unknown == nil {
		return numbers, genes
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, i := range unknown {
		numbers[i] = u.number(u.mapper.Map(ids[i]))
		u.targets[strings.Clone(ids[i])] = numbers[i]
	}
	return numbers, u.genes
}

func (u *unifier) number(gene string) int32 {
	if gene == "" {
		return lost
	}
	number, known := u.numbers[gene]
	if !known {
		number = int32(len(u.genes))
		u.numbers[gene], u.genes = number, append(u.genes, gene)
	}
	return number
}

// union returns the genes in the lists that pick takes from the networks.
func (u *unifier) union(networks []unified, pick func(unified) []int32) map[string]bool {
	union, seen := map[string]bool{}, make([]bool, len(u.genes))
	for _, n := range networks {
		for _, number := range pick(n) {
			if !seen[number] {
				seen[number], union[u.genes[number]] = true, true
			}
		}
	}
	return union
}

func keptGenes(n unified) []int32   { return n.kept }
func mappedGenes(n unified) []int32 { return n.mapped }
