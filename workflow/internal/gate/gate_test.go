package gate

import (
	"sync"
	"testing"
	"testing/synctest"
)

func TestWaitingForTheGPUHoldsUpNoOtherWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		enter := func(g *Gate, r Request) {
			if err := g.Enter(r); err != nil {
				t.Error(err)
			}
		}
		g, onGPU, onCPU := New(4, 0), Request{Cores: 1, GPU: 1}, Request{Cores: 1, Rank: [2]int{1, 0}}
		enter(g, onGPU)
		var second sync.WaitGroup
		second.Go(func() { enter(g, onGPU) })
		synctest.Wait()
		enter(g, onCPU) // the bubble fails on a deadlock
		var together sync.WaitGroup
		together.Add(3)
		if err := g.Loop(t.Context(), 1, 3, func(int) { together.Done(); together.Wait() }); err != nil {
			t.Error(err)
		}
		g.Leave(onGPU)
		second.Wait()
	})
}
