package linalg

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// adviseHugePages asks for 2 MB pages under a large matrix. With small ones,
// walking down a column misses the TLB at every row.
func adviseHugePages(data []float32) {
	if len(data) < 1<<20 {
		return
	}
	start := unsafe.Pointer(unsafe.SliceData(data))
	toPage := -uintptr(start) % uintptr(os.Getpagesize())
	_ = unix.Madvise(unsafe.Slice((*byte)(start), 4*len(data))[toPage:], unix.MADV_HUGEPAGE) // only advice
}
