package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
)

// A Device is where a stage's arithmetic is done. The CPU's is empty, and so in no key.
type Device string

// The devices.
const (
	CPU  Device = ""
	CUDA Device = "cuda"
)

func (d Device) String() string {
	if d == CPU {
		return "cpu"
	}
	return string(d)
}

// A GPU is a card that is ready for use.
type GPU struct {
	Name string
	// Memory is the bytes that are free for tasks.
	Memory int64
}

// mostShared is the GPU memory that tasks may need side by side. A couple of large ones
// already fill a card's processors, so the rest of its memory is left to others.
const mostShared = 12 << 30

// A card is this process's GPU, which is opened when first needed.
type card struct {
	once sync.Once
	GPU
	err error
}

// provide opens the card, and checks that it has so much memory.
func (c *card) provide(open func() (GPU, error), memory int64) error {
	c.once.Do(func() {
		if open == nil {
			c.err = errors.New("this program cannot use a GPU")
		} else {
			c.GPU, c.err = open()
		}
	})
	if c.err == nil && memory > c.Memory {
		return fmt.Errorf("it needs %s of GPU memory, and the %s has %s free; free some, use a larger GPU, or run with --device cpu",
			humanize.Bytes(uint64(memory)), c.Name, humanize.Bytes(uint64(c.Memory)))
	}
	return c.err
}

// share is the part of the card, up to 1, that a task holds. One that declares no memory has it alone.
func (c *card) share(memory int64) float64 {
	if memory == 0 {
		return 1
	}
	return min(1, float64(memory)/float64(min(mostShared, c.Memory)))
}

func (p *piece) onGPU() bool { return p.task.Device == CUDA }

// gpuMemory is the most that one of a tree's uncached tasks needs, and whether any needs the GPU at all.
func (p *piece) gpuMemory() (most int64, needed bool) {
	for part := range p.reached() {
		if part.record == nil && part.onGPU() {
			most, needed = max(most, part.needs.GPUMemory), true
		}
	}
	return most, needed
}

// admitToGPU refuses a stage whose tasks this machine's GPU cannot run.
func (r *runner) admitToGPU(root *piece) error {
	if memory, needed := root.gpuMemory(); needed && r.confined(root.stage.node) {
		return r.card.provide(r.OpenGPU, memory)
	}
	return nil
}

// hintAtGPU speaks once in a run, and looks for a GPU only when a stage is long enough to gain by one.
func (r *runner) hintAtGPU(s *stage) {
	long := s.meter.estimate(r.Jobs) >= time.Minute
	if !long || !s.typ.GPU || r.Device != CPU || r.GPUName == nil || !r.confined(s.node) {
		return
	}
	r.hinted.Do(func() {
		if name := r.GPUName(); name != "" {
			r.Log.Info("this stage is long, and --device cuda would run it on the GPU", "stage", s.id, "gpu", name)
		}
	})
}

// sketchPatience is how long a run's start waits for the plan that tells the GPU memory, once the card is open.
const sketchPatience = 750 * time.Millisecond

// checkGPU refuses, before any work, a run that needs a GPU which this machine lacks, or more memory than that has.
func (r *runner) checkGPU(ctx context.Context) error {
	wantsGPU := func(n *node) bool { return n.device(r.Device) == CUDA && r.confined(n) }
	nodes := r.graph.withUpstream(wantsGPU)
	if len(nodes) == 0 {
		return nil
	}
	p := r.newPlanner(true)
	var unfinished []*stage
	for _, n := range nodes {
		s := &stage{node: n, entry: newEntry(n)}
		if err := p.findCached(ctx, s); err != nil {
			return nil // the run will say what is wrong
		}
		if p.records[n] == nil {
			unfinished = append(unfinished, s)
		}
	}
	first := slices.IndexFunc(unfinished, func(s *stage) bool { return wantsGPU(s.node) })
	if first < 0 {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	roots := make(chan *piece, len(unfinished))
	go func() {
		defer close(roots)
		for _, s := range unfinished {
			if root, _ := p.foresee(ctx, s); root != nil {
				roots <- root
			}
		}
	}()
	if err := r.card.provide(r.OpenGPU, 0); err != nil {
		return fmt.Errorf("stage %s cannot run with --device cuda: %w", unfinished[first].id, err)
	}
	for patience := time.After(sketchPatience); ; {
		select {
		case <-patience:
			return nil
		case root, more := <-roots:
			if !more {
				return nil
			}
			if err := r.admitToGPU(root); err != nil {
				return fmt.Errorf("stage %s cannot run with --device cuda: %w", root.stage.id, err)
			}
		}
	}
}
