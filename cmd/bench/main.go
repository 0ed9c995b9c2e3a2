// Bench measures the figures in docs/performance.md, each beside its peer if that is
// at hand. Run it from the top of the repository on a quiet machine:
//
//	go run ./cmd/bench [SUITE...]
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/pollux/pollux/workflow"
)

var suites = []struct {
	name string
	run  func(*bench)
}{
	{"product", product},
	{"gemini", gemini},
	{"runner", runner},
	{"formats", formats},
	{"andes", andes},
	{"prediction", prediction},
	{"topology", topology},
	{"neural", neural},
	{"awkward", awkward},
	{"human", human},
	{"cluster", cluster},
	{"gpu", gpu},
}

// A bench is a scratch folder and the settings from the environment.
type bench struct {
	folder, binary         string
	data, baseline, python string
}

func main() {
	top, err := os.MkdirTemp("", "pollux-bench")
	check(err)
	b := bench{binary: os.Getenv("POLLUX_BINARY"), data: os.Getenv("POLLUX_DATA"), baseline: os.Getenv("POLLUX_BASELINE"), python: cmp.Or(os.Getenv("POLLUX_PYTHON"), "python3")}
	if b.binary == "" {
		b.binary = filepath.Join(top, "pollux")
		measure("go", "build", "-o", b.binary, "./cmd/pollux")
	}
	fmt.Printf("%s%d cores\n\n| Work | Pollux | Peer | Ratio |\n|---|---|---|---|\n", measure(b.binary, "version").output, runtime.NumCPU())
	for _, suite := range suites {
		if len(os.Args) == 1 || slices.Contains(os.Args[1:], suite.name) {
			b.folder = filepath.Join(top, suite.name)
			check(os.Mkdir(b.folder, 0o777))
			suite.run(&b)
			check(os.RemoveAll(b.folder))
		}
	}
	check(os.RemoveAll(top))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func (b *bench) path(name string) string { return filepath.Join(b.folder, name) }

// A measurement is of a whole process.
type measurement struct {
	seconds, megabytes float64
	output             []byte
}

func (m measurement) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%.3g s, %.0f MB", m.seconds, m.megabytes), ", 0 MB")
}

func measure(program string, args ...string) measurement {
	// On Linux a child's peak memory starts from its parent's.
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
	var messages bytes.Buffer
	cmd, started := exec.Command(program, args...), time.Now()
	// Settings that pin OpenBLAS to an older processor would hold a peer back.
	cmd.Env, cmd.Stderr = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "OPENBLAS_") }), &messages
	output, err := cmd.Output()
	if err != nil {
		log.Fatalf("%s: %v\n%s", cmd, err, &messages)
	}
	return measurement{time.Since(started).Seconds(), float64(workflow.PeakMemory(cmd.ProcessState)) / 1e6, output}
}

// watch returns the highest reading during a run.
func watch(run func() measurement, interval time.Duration, read func() float64) (_ measurement, peak float64) {
	done := make(chan measurement)
	go func() { done <- run() }()
	for {
		select {
		case m := <-done:
			return m, peak
		case <-time.After(interval):
			peak = max(peak, read())
		}
	}
}

// median measures a quick command five times.
func median(once func() measurement) measurement {
	var all []measurement
	for range 5 {
		all = append(all, once())
	}
	slices.SortFunc(all, func(a, b measurement) int { return cmp.Compare(a.seconds, b.seconds) })
	return all[len(all)/2]
}

func (b *bench) pollux(args ...string) measurement {
	return measure(b.binary, append(args, "--cache", b.path("cache"), "--out", b.path("results"), "--json")...)
}

// fresh is the median on an empty cache.
func (b *bench) fresh(args ...string) measurement {
	return median(func() measurement {
		check(errors.Join(os.RemoveAll(b.path("cache")), os.RemoveAll(b.path("results"))))
		return b.pollux(args...)
	})
}

func (m measurement) decode(outlook *workflow.Outlook) { check(json.Unmarshal(m.output, outlook)) }

func (m measurement) stage(id string) *workflow.Entry {
	record, err := workflow.ReadRunRecord(m.output)
	check(err)
	return record.Stages[slices.IndexFunc(record.Stages, func(e *workflow.Entry) bool { return e.ID == id })]
}

// A report is the line of JSON that a baseline prints.
type report struct {
	Projected float64 `json:"projected_seconds"`
	Total     float64 `json:"total_seconds"`
	Epochs    int     `json:"epochs"`
	// Seconds is a number for ANDES, and the steps' times for Gemini.
	Seconds json.RawMessage `json:"seconds"`
}

// peer runs a baseline script. Without baselines, it reports zeros.
func (b *bench) peer(script string, args ...string) (r report) {
	if b.baseline != "" {
		check(json.Unmarshal(measure(b.python, append([]string{"-B", filepath.Join(b.baseline, script)}, args...)...).output, &r))
	}
	return r
}

// row prints a figure. A peer that took no time was not run.
func row(work string, ours measurement, peer string, theirs float64) {
	if theirs == 0 {
		fmt.Printf("| %s | %s | | |\n", work, ours)
	} else {
		fmt.Printf("| %s | %s | %s: %.4g s | %.3g |\n", work, ours, peer, theirs, theirs/ours.seconds)
	}
}
