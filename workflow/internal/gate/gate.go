// Package gate shares cores, memory and a GPU among tasks.
package gate

import (
	"cmp"
	"container/heap"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// A Request is what a task needs. Lower ranks go first.
type Request struct {
	Cores  int
	Memory int64
	// GPU is the part of the card, from 0 to 1.
	GPU  float64
	Rank [2]int
}

// wholeCard is in whole numbers, so that what is given back adds up to it again.
const wholeCard = 1 << 40

func (r Request) card() int64 { return int64(r.GPU * wholeCard) }

// A Gate admits tasks in order of rank while their needs fit. It never lets a
// small task overtake a large one, which could then wait for ever. A task that needs
// the GPU first waits for that in a queue of its own, where it holds up no other kind.
type Gate struct {
	mu                      sync.Mutex
	cores                   int
	memory                  int64
	card                    int64
	waiting, waitingForCard queue
	closed                  bool
}

// New returns a gate with so much to give.
func New(cores int, memory int64) *Gate { return &Gate{cores: cores, memory: memory, card: wholeCard} }

// ErrClosed is what tasks get that wait at, or come to, a closed gate.
var ErrClosed = errors.New("the run is stopping")

type waiter struct {
	Request
	answer chan error
}

type queue []waiter

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q queue) Less(i, j int) bool {
	return cmp.Or(q[i].Rank[0]-q[j].Rank[0], q[i].Rank[1]-q[j].Rank[1]) < 0
}
func (q *queue) Push(w any) { *q = append(*q, w.(waiter)) }
func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

// change alters the gate, then answers all who can be answered.
func (g *Gate) change(alter func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	alter()
	for len(g.waitingForCard) > 0 && (g.closed || g.waitingForCard[0].card() <= g.card) {
		w := heap.Pop(&g.waitingForCard).(waiter)
		g.card -= w.card()
		heap.Push(&g.waiting, w)
	}
	for len(g.waiting) > 0 && (g.closed || g.waiting[0].Cores <= g.cores && g.waiting[0].Memory <= g.memory) {
		if w := heap.Pop(&g.waiting).(waiter); g.closed {
			w.answer <- ErrClosed
		} else {
			g.cores, g.memory = g.cores-w.Cores, g.memory-w.Memory
			w.answer <- nil
		}
	}
}

// Enter waits for what the request asks, which must be within what the gate has in all.
func (g *Gate) Enter(r Request) error {
	w := waiter{r, make(chan error, 1)}
	line := &g.waiting
	if r.GPU > 0 {
		line = &g.waitingForCard
	}
	g.change(func() { heap.Push(line, w) })
	return <-w.answer
}

// Leave gives back what Enter granted.
func (g *Gate) Leave(r Request) {
	g.change(func() { g.cores, g.memory, g.card = g.cores+r.Cores, g.memory+r.Memory, g.card+r.card() })
}

// Close admits nobody else.
func (g *Gate) Close() { g.change(func() { g.closed = true }) }

// borrow takes an idle core, unless a waiting task lacks only cores.
func (g *Gate) borrow() (ok bool) {
	g.change(func() {
		ok = g.cores > 0 && (len(g.waiting) == 0 || g.waiting[0].Memory > g.memory)
		if ok {
			g.cores--
		}
	})
	return ok
}

// Loop calls body(0) to body(n-1) on the cores that the caller holds, and on any
// that are or fall idle meanwhile. So a lone task uses the whole machine, and
// many tasks never overfill it. A panic in body comes back as an error.
func (g *Gate) Loop(ctx context.Context, held, n int, body func(i int)) error {
	var next atomic.Int64
	var helpers sync.WaitGroup
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var work func()
	work = func() {
		defer func() {
			if cause := recover(); cause != nil {
				stop(Panicked(cause))
			}
		}()
		for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
			if i < n-1 && g.borrow() {
				helpers.Go(func() {
					defer g.Leave(Request{Cores: 1})
					work()
				})
			}
			body(i)
		}
	}
	for range min(held, n) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	return context.Cause(ctx)
}

// Panicked describes a recovered panic.
func Panicked(cause any) error {
	return fmt.Errorf("internal error, please report it: %v\n%s", cause, debug.Stack())
}
