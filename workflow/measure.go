package workflow

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"
)

// alone lets a measured stage run with no other, and returns the function to call when the stage is done.
func (r *runner) alone(s *stage) (done func()) {
	if !r.measured[s.node] {
		r.turns.RLock()
		return r.turns.RUnlock
	}
	r.turns.Lock()
	peak := startMeasuring()
	return func() {
		if own := peak(); s.entry.Memory == 0 && s.err == nil && s.entry.Tasks.Ran > 0 {
			s.entry.Memory = own
		}
		r.turns.Unlock()
	}
}

// startMeasuring returns the function that stops it, and gives this process's peak memory since.
func startMeasuring() func() int64 {
	debug.FreeOSMemory()
	// Linux starts a child's peak at its parent's, so ours is reset. Other systems have neither the file nor the need.
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
	stop, peak := make(chan struct{}), make(chan int64)
	go func() { peak <- watchMemory(stop) }()
	return func() int64 {
		close(stop)
		return <-peak
	}
}

// watchMemory returns the most memory that this process held until stopped.
func watchMemory(stop <-chan struct{}) (peak int64) {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for stopped := false; !stopped; {
		select {
		case <-stop:
			stopped = true
		case <-time.After(5 * time.Millisecond):
		}
		metrics.Read(samples)
		peak = max(peak, int64(samples[0].Value.Uint64()-samples[1].Value.Uint64()))
	}
	return peak
}

// PeakMemory returns the most memory that one of an ended command's processes held.
func PeakMemory(state *os.ProcessState) int64 {
	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		peak *= 1024
	}
	return peak
}
