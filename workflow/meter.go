package workflow

import (
	"sync"
	"time"
)

// A meter adds up the progress of a stage's tasks, by their estimated times.
type meter struct {
	mu          sync.Mutex
	started     time.Time
	done, total float64
}

// estimate is the stage's time if its tasks fill the cores. It is for use before they start.
func (m *meter) estimate(cores int) time.Duration {
	return time.Duration(min(m.total/float64(cores), 1e9) * float64(time.Second))
}

func (m *meter) elapsed() time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.started.IsZero() {
		return 0
	}
	return time.Since(m.started)
}

// advance sets how much of a piece is done.
func (r *runner) advance(p *piece, fraction float64) {
	m := &p.stage.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.started.IsZero() {
		m.started = time.Now()
		r.Observer.Progress(p.stage.id, 0)
	}
	fraction = min(fraction, 1)
	if fraction > p.progress {
		m.done, p.progress = m.done+(fraction-p.progress)*p.weight(), fraction
		r.Observer.Progress(p.stage.id, min(1, m.done/m.total))
	}
}
