package cuda

import (
	"runtime"
	"unsafe"

	"github.com/pollux/pollux/stages/internal/linalg"
)

// A stream runs its work in order. It has a cuBLAS handle of its own, without which cuBLAS does not promise the same bits each time.
type stream struct {
	handle, blas uintptr
	// Index lists go through a ring of pinned memory to its twin on the card, so that the host need not wait for them.
	ring []byte
	twin pointer
	used int
}

// A pointer is an address on the card.
type pointer = unsafe.Pointer

const ringBytes = 16 << 20

func newStream() *stream {
	s := &stream{}
	driver.call("cuStreamCreate", uintptr(unsafe.Pointer(&s.handle)), streamNonBlocking)
	blas.call("cublasCreate_v2", uintptr(unsafe.Pointer(&s.blas)))
	blas.call("cublasSetStream_v2", s.blas, s.handle)
	s.makeRing(ringBytes)
	return s
}

func (s *stream) makeRing(size int) {
	var ring *byte
	driver.call("cuMemAllocHost_v2", uintptr(unsafe.Pointer(&ring)), uintptr(size))
	twin := s.allocate(size)
	if s.ring != nil {
		driver.call("cuMemFreeHost", uintptr(unsafe.Pointer(&s.ring[0])))
		s.free(s.twin)
	}
	s.ring, s.twin = unsafe.Slice(ring, size), twin
}

func (s *stream) allocate(size int) (p pointer) {
	driver.call("cuMemAllocAsync", uintptr(unsafe.Pointer(&p)), uintptr(max(size, 1)), s.handle)
	return p
}

// free is often deferred, and must not hide the failure that is under way. A broken card fails the next call as well.
func (s *stream) free(p pointer) {
	_ = attempt(func() { driver.call("cuMemFreeAsync", uintptr(p), s.handle) })
}

func (s *stream) zero(p pointer, size int) {
	driver.call("cuMemsetD8Async", uintptr(p), 0, uintptr(size), s.handle)
}

func (s *stream) wait() {
	driver.call("cuStreamSynchronize", s.handle)
	s.used = 0
}

// send starts to copy one or two lists to the card. They last there until the next send.
func (s *stream) send(first, second []byte) (pointer, pointer) {
	const alignment = 256
	gap := linalg.RoundUp(len(first), alignment)
	size := linalg.RoundUp(gap+len(second)+1, alignment)
	if s.used+size > len(s.ring) {
		s.wait()
	}
	if size > len(s.ring) {
		s.makeRing(2 * size)
	}
	staged, at := s.ring[s.used:][:size], unsafe.Add(s.twin, s.used)
	copy(staged, first)
	copy(staged[gap:], second)
	s.used += size
	s.startUpload(at, staged)
	return at, unsafe.Add(at, gap)
}

func (s *stream) startUpload(to pointer, from []byte) {
	driver.call("cuMemcpyHtoDAsync_v2", uintptr(to), uintptr(unsafe.Pointer(unsafe.SliceData(from))), uintptr(len(from)), s.handle)
}

// upload and download wait first, rather than inside the driver, which other tasks need; and after, as Go may then reuse the memory.
func (s *stream) upload(to pointer, from []byte) {
	s.wait()
	s.startUpload(to, from)
	s.wait()
	runtime.KeepAlive(from)
}

func (s *stream) download(to []byte, from pointer) {
	s.wait()
	driver.call("cuMemcpyDtoHAsync_v2", uintptr(unsafe.Pointer(unsafe.SliceData(to))), uintptr(from), uintptr(len(to)), s.handle)
	s.wait()
}
