package workflow

import (
	"fmt"

	"github.com/dustin/go-humanize"
)

// admit refuses a stage that cannot fit, before any of it starts.
func (r *runner) admit(root *piece) error {
	var memory int64
	for p := range root.reached() {
		if p.record != nil {
			root.stage.entry.Tasks.Cached++
			continue
		}
		root.stage.meter.total += p.weight()
		if p.needs.Seconds < r.Tiny.Seconds() && !p.onGPU() {
			root.stage.crowd += p.needs.Seconds
		}
		memory = max(memory, p.needs.Memory)
	}
	if memory > r.Memory && r.confined(root.stage.node) {
		return fmt.Errorf("it needs %s of memory, and the limit is %s; raise --memory, or use a larger machine", humanize.Bytes(uint64(memory)), humanize.Bytes(uint64(r.Memory)))
	}
	disk, _ := root.peakDisk()
	if free, err := r.Cache.FreeSpace(); err == nil && disk > free && (r.away == nil || r.away.exchange.IsCache() || r.confined(root.stage.node)) {
		return fmt.Errorf("it needs %s of disk, and the cache's has %s free; free some with pollux cache gc, or choose another with --cache",
			humanize.Bytes(uint64(disk)), humanize.Bytes(uint64(free)))
	}
	return nil
}

// peakDisk is the most bytes that computing p holds on disk at once, and what stays after it.
func (p *piece) peakDisk() (peak, stays int64) {
	if p.record != nil {
		return 0, 0
	}
	var dropped int64
	for _, part := range p.parts {
		partPeak, partStays := part.peakDisk()
		peak, stays = max(peak, stays+partPeak), stays+partStays
		if part.transient && part.record == nil {
			dropped += part.needs.Disk
		}
	}
	return max(peak, stays+p.needs.Disk), stays + p.needs.Disk - dropped
}
