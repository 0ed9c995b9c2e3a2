package slurm

import (
	"fmt"
	"math"
	"math/bits"
	"strings"
	"time"

	"github.com/pollux/pollux/workflow"
)

// A request is what a job asks for. Zero leaves it to the cluster.
type request struct{ cpus, gpus, megabytes, minutes int64 }

// forever is the minutes of a partition without a limit.
const forever = math.MaxInt32

func (r request) flags() []string {
	flags := []string{fmt.Sprint("--cpus-per-task=", r.cpus)}
	if r.megabytes > 0 {
		flags = append(flags, fmt.Sprintf("--mem=%dM", r.megabytes))
	}
	if r.minutes > 0 {
		flags = append(flags, fmt.Sprint("--time=", r.minutes))
	}
	if r.gpus > 0 {
		flags = append(flags, fmt.Sprint("--gres=gpu:", r.gpus))
	}
	return flags
}

// limits are the most that the partition gives a job, where that is known, and the most jobs in an array.
type limits struct {
	request
	array int
}

func (l *limits) include(node request) {
	l.cpus, l.megabytes, l.minutes = max(l.cpus, node.cpus), max(l.megabytes, node.megabytes), max(l.minutes, node.minutes)
}

// String continues a sentence.
func (l limits) String() string {
	if l.minutes == forever {
		l.minutes = 0
	}
	if l.cpus == 0 {
		return ""
	}
	return " (the partition gives at most " + strings.Join(l.flags(), " ") + ")"
}

func within(value, limit int64) int64 {
	if limit == 0 {
		return value
	}
	return min(value, limit)
}

func megabytes(bytes int64) int64 { return (bytes + 1<<20 - 1) >> 20 }

func wholeMinutes(d time.Duration) int64 { return int64(math.Ceil(d.Minutes())) }

// roundUp returns the next of 2, 3, 4, 6, 8, 12 and so on, so that similar tasks can share an array.
func roundUp(n int64) int64 {
	step := int64(1) << max(0, bits.Len64(uint64(n))-2)
	return (n + step - 1) / step * step
}

// Estimates hold within a factor of two. A node may be half as fast again, and a worker has to start and to fetch its inputs.
const (
	memoryFactor, spareMegabytes = 2, 256
	timeFactor, spareMinutes     = 4, 10
)

// requestFor takes what the workflow asks as it is. An estimate gets a margin, as far as the partition has room.
func (l limits) requestFor(o *workflow.Order) request {
	r := request{int64(o.Asked.CPUs), int64(o.Asked.GPUs), megabytes(o.Asked.Memory), wholeMinutes(o.Asked.Time)}
	if r.cpus == 0 {
		r.cpus = within(int64(max(1, o.Needs.CPUs)), l.cpus)
	}
	if need := megabytes(o.Needs.Memory); r.megabytes == 0 && need > 0 {
		r.megabytes = max(need, within(roundUp(memoryFactor*need+spareMegabytes), l.megabytes))
	}
	if r.minutes == 0 && o.Needs.Seconds > 0 {
		r.minutes = within(roundUp(int64(min(timeFactor*o.Needs.Seconds/60, forever))+1+spareMinutes), l.minutes)
	}
	return r
}

// raise doubles what a job ran out of. It reports false if the partition has no more.
func (l limits) raise(r *request, s status) bool {
	double := func(asked *int64, had, least, limit int64) bool {
		*asked = within(max(2*had, least), limit)
		return *asked > had
	}
	switch s.state {
	case outOfMemory:
		if r.megabytes == 0 { // squeue shows a default for each core like one for the node
			double(&r.megabytes, s.granted.megabytes*r.cpus, 1024, l.megabytes)
			return r.megabytes > s.granted.megabytes
		}
		return double(&r.megabytes, r.megabytes, 0, l.megabytes)
	case timeout:
		return double(&r.minutes, max(r.minutes, s.granted.minutes), 2, l.minutes)
	}
	return true
}
