package workflow

import (
	"cmp"
	"slices"

	"github.com/pollux/pollux/artifacts"
)

// An Estimate is what some work should take on this machine.
type Estimate struct {
	// Seconds is the time with the machine to itself.
	Seconds float64 `json:"seconds"`
	// Memory and Disk are the most bytes held at once. Disk counts only new ones. Memory is 0 if it is unknown.
	Memory int64 `json:"memory"`
	Disk   int64 `json:"disk"`
	// GPUMemory is what the largest task on the GPU needs.
	GPUMemory int64 `json:"gpu_memory,omitempty"`
}

const (
	// taskSeconds is what it costs to key, start and store any task.
	taskSeconds = 0.002
	// ownMemory is the process's before any task.
	ownMemory = 30 << 20
)

// An estimator adds up the stages of a plan, in an order in which they could run.
type estimator struct {
	*Options
	// Stand-ins may be equal where the results will not be, so equal tasks are one only if
	// they have one ancestry: a digest of the keys of all the stages before.
	counted  map[[2]artifacts.Key]bool
	ancestry map[*node]artifacts.Key
	// ends has the earliest time at which each stage could end.
	ends map[*node]float64
	// sideBySide has the tasks that could run together, by stage name and step.
	sideBySide map[[2]string][]Needs
	// work is in seconds of one core, gpuWork in those of the card, and stored the bytes that the stages so far leave on disk.
	work, gpuWork float64
	stored        int64
	whole         Estimate
}

func newEstimator(options *Options) *estimator {
	return &estimator{
		Options: options, counted: map[[2]artifacts.Key]bool{}, ancestry: map[*node]artifacts.Key{},
		ends: map[*node]float64{}, sideBySide: map[[2]string][]Needs{},
	}
}

// add counts the tasks of a stage that are neither cached nor another stage's too.
func (e *estimator) add(root *piece) *Estimate {
	var before Task
	for _, up := range root.stage.upstream() {
		if key, ok := e.ancestry[up]; ok {
			before.Parts = append(before.Parts, key)
		}
	}
	ancestry, steps := before.Key(), map[string][]Needs{}
	e.ancestry[root.stage.node] = (&Task{Parts: []artifacts.Key{ancestry, root.key}}).Key()
	var work, gpuWork float64
	var chain func(p *piece) float64 // the longest, with every core to help
	chain = func(p *piece) (seconds float64) {
		id := [2]artifacts.Key{ancestry, p.key}
		if p.record != nil || e.counted[id] {
			p.record = cmp.Or(p.record, &artifacts.Record{})
			return 0
		}
		for _, part := range p.parts {
			seconds = max(seconds, chain(part))
		}
		own := p.needs.Seconds*cmp.Or(e.Pace, 1) + taskSeconds
		if p.onGPU() {
			own = p.needs.Seconds + taskSeconds
			gpuWork += own
		}
		e.counted[id], steps[p.task.Step], work = true, append(steps[p.task.Step], p.needs), work+own
		if !p.needs.Serial && !p.onGPU() {
			own /= float64(e.Jobs)
		}
		return seconds + own
	}
	stage := Estimate{Seconds: chain(root), Memory: ownMemory}
	stage.Seconds = max(stage.Seconds, work/float64(e.Jobs), gpuWork)
	stage.GPUMemory, _ = root.gpuMemory()
	e.gpuWork, e.whole.GPUMemory = e.gpuWork+gpuWork, max(e.whole.GPUMemory, stage.GPUMemory)
	for step, tasks := range steps {
		key := [2]string{root.stage.name, step}
		e.sideBySide[key] = e.heaviest(append(e.sideBySide[key], tasks...))
		stage.Memory = max(stage.Memory, e.memory(e.heaviest(tasks)))
		e.whole.Memory = max(e.whole.Memory, e.memory(e.sideBySide[key]))
	}
	var stays int64
	stage.Disk, stays = root.peakDisk()
	e.whole.Disk, e.stored = max(e.whole.Disk, e.stored+stage.Disk), e.stored+stays
	e.place(root.stage.node, stage.Seconds, work)
	return &stage
}

// recall counts a stage that cannot say what it needs, such as a command, as it last ran.
func (e *estimator) recall(n *node, past *Entry) *Estimate {
	seconds := past.Seconds
	if past.Jobs != nil { // then that includes the time in a queue
		seconds = past.TaskSeconds
	}
	stage := Estimate{Seconds: seconds, Memory: cmp.Or(past.Memory, n.needs.Memory)}
	e.whole.Memory = max(e.whole.Memory, stage.Memory)
	e.place(n, seconds, seconds*float64(min(e.Jobs, max(1, n.needs.CPUs))))
	return &stage
}

func (e *estimator) place(n *node, seconds, work float64) {
	for _, up := range n.upstream() {
		e.ends[n] = max(e.ends[n], e.ends[up])
	}
	e.ends[n], e.work = e.ends[n]+seconds, e.work+work
	e.whole.Seconds = max(e.whole.Seconds, e.ends[n], e.work/float64(e.Jobs), e.gpuWork)
}

// heaviest returns the largest of the tasks that the cores and the GPU would let run at once.
func (e *estimator) heaviest(tasks []Needs) []Needs {
	slices.SortFunc(tasks, func(a, b Needs) int { return cmp.Compare(b.Memory, a.Memory) })
	cores, card := e.Jobs, int64(mostShared)
	for i, task := range tasks {
		cores, card = cores-min(task.CPUs, e.Jobs), card-min(task.GPUMemory, mostShared)
		if cores < 0 || card < 0 {
			return tasks[:i]
		}
	}
	return tasks
}

func (e *estimator) memory(together []Needs) (sum int64) {
	for _, task := range together {
		if sum == 0 || sum+task.Memory <= e.Memory {
			sum += task.Memory
		}
	}
	return ownMemory + sum
}
