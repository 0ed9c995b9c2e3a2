package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/pollux/pollux/workflow"
)

// A display follows a run: with bars on a terminal, and with log lines elsewhere.
type display struct {
	log  hclog.Logger
	bars *mpb.Progress // nil without a terminal

	mu      sync.Mutex
	running map[string]*progress
}

type progress struct {
	started, logged time.Time
	bar             *mpb.Bar
}

const (
	barSteps = 10_000
	// A stage gets its bar once it has run for barAfter, so that quick ones do not flicker.
	barAfter = 200 * time.Millisecond
	logEvery = 30 * time.Second
)

func (a *app) logger(out io.Writer) hclog.Logger {
	options := &hclog.LoggerOptions{Output: out, Level: hclog.Info}
	if a.verbose {
		options.Level = hclog.Debug
	}
	return hclog.New(options)
}

func (a *app) newDisplay() *display {
	d := &display{log: a.logger(a.stderr), running: map[string]*progress{}}
	if term.IsTerminal(int(a.stderr.Fd())) && os.Getenv("TERM") != "dumb" {
		d.bars = mpb.New(mpb.WithOutput(a.stderr), mpb.WithWidth(30), mpb.WithRefreshRate(100*time.Millisecond))
		d.log = a.logger(d.bars)
	}
	return d
}

func remaining(started time.Time, fraction float64) string {
	if fraction < 0.01 {
		return "unknown"
	}
	return time.Duration(float64(time.Since(started)) * (1 - fraction) / fraction).Round(time.Second).String()
}

func (d *display) Progress(id string, fraction float64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	p := d.running[id]
	switch {
	case p == nil && fraction == 0:
		d.start(id)
	case p == nil:
	case p.bar != nil:
		p.bar.SetCurrent(int64(fraction * (barSteps - 1)))
	case d.bars == nil && time.Since(p.logged) > logEvery:
		p.logged = time.Now()
		d.log.Info("running", "stage", id, "percent", int(100*fraction), "remaining", remaining(p.started, fraction))
	}
}

func (d *display) start(id string) {
	p := &progress{started: time.Now(), logged: time.Now()}
	d.running[id] = p
	if d.bars == nil {
		d.log.Info("started", "stage", id)
		return
	}
	time.AfterFunc(barAfter, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.running[id] == p {
			p.bar = d.bars.AddBar(barSteps,
				mpb.PrependDecorators(decor.Name(id, decor.WCSyncSpaceR)),
				mpb.AppendDecorators(decor.Percentage(decor.WC{W: 5}), decor.Any(func(s decor.Statistics) string {
					return "  " + time.Since(p.started).Round(time.Second).String() + " so far, remaining " + remaining(p.started, float64(s.Current)/barSteps)
				})))
		}
	})
}

func (d *display) Finished(e *workflow.Entry) {
	d.mu.Lock()
	defer d.mu.Unlock()
	p := d.running[e.ID]
	delete(d.running, e.ID)
	switch {
	case p != nil && p.bar != nil:
		p.bar.Abort(true)
		if e.Status == workflow.Ran {
			fmt.Fprintf(d.bars, "%s: ran in %s\n", e.ID, duration(e.Seconds))
		}
	case d.bars != nil || e.Status == workflow.Skipped:
	case e.Status == workflow.Failed:
		d.log.Error("failed", "stage", e.ID)
	case e.Status == workflow.Cached:
		d.log.Info("cached", "stage", e.ID)
	default:
		d.log.Info("ran", "stage", e.ID, "time", duration(e.Seconds), "tasks", e.Tasks.Ran, "cached_tasks", e.Tasks.Cached)
	}
}

func (d *display) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, p := range d.running {
		if p.bar != nil {
			p.bar.Abort(true)
		}
	}
	clear(d.running)
	if d.bars != nil {
		d.bars.Wait()
	}
}
