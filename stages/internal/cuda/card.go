// Package cuda is the linalg.Device of an NVIDIA GPU. It loads the driver and cuBLAS
// at run time, without cgo, and hands the driver its own kernels as PTX.
package cuda

import (
	_ "embed"
	"fmt"
	"regexp"
	"runtime"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

//go:embed kernels.ptx
var ptx string

// These are from cuda.h.
const (
	attributeMajor, attributeMinor = 75, 76
	poolReleaseThreshold           = 4
	streamNonBlocking              = 1
)

const (
	// poolBytes is the memory that the pool may keep for reuse. By default it would give it back at every wait.
	poolBytes = 13 << 30
	// lateBytes is left for the kernels that cuBLAS loads when it first needs them.
	lateBytes = 512 << 20
)

// oldestCapability is that for which the kernels are compiled.
const oldestCapability = 7

// attempt keeps to one thread, as CUDA's context belongs to it, and turns a failure into an error.
func attempt(work func()) (err error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer func() {
		if cause := recover(); cause != nil {
			f, ok := cause.(failure)
			if !ok {
				panic(cause)
			}
			err = f.error
		}
	}()
	work()
	return nil
}

// A Card is the first GPU that the driver shows.
type Card struct {
	Name string
	// Free is the memory that was left for matrices when the card was opened.
	Free int64

	number        int32
	context, pool uintptr
	kernels       map[string]uintptr

	mu      sync.Mutex
	idle    []*stream
	busy    int
	trimmer *time.Timer
}

var find = sync.OnceValues(func() (*Card, error) {
	c := &Card{}
	if err := attempt(loadDriver); err != nil {
		return nil, err
	}
	err := attempt(func() {
		var name [256]byte
		driver.call("cuInit", 0)
		driver.call("cuDeviceGet", uintptr(unsafe.Pointer(&c.number)), 0)
		driver.call("cuDeviceGetName", uintptr(unsafe.Pointer(&name)), uintptr(len(name)), uintptr(c.number))
		c.Name = unix.ByteSliceToString(name[:])
	})
	if err != nil {
		return nil, fmt.Errorf("the NVIDIA driver finds no GPU to use (%w); check nvidia-smi and CUDA_VISIBLE_DEVICES", err)
	}
	return c, nil
})

// Name names the card without taking any of its memory, or is "" if there is none.
func Name() string {
	if c, err := find(); err == nil {
		return c.Name
	}
	return ""
}

// Open readies the card, once. Its error says what is missing.
var Open = sync.OnceValues(func() (*Card, error) {
	c, err := find()
	if err != nil {
		return nil, err
	}
	if err := attempt(c.open); err != nil {
		return nil, fmt.Errorf("the %s cannot be used: %w", c.Name, err)
	}
	return c, nil
})

func (c *Card) open() {
	var version, major, minor int32
	driver.call("cuDriverGetVersion", uintptr(unsafe.Pointer(&version)))
	if version/1000 < oldestCUDA {
		fail("its driver is for CUDA %d.%d, and Pollux needs %d or later", version/1000, version%1000/10, oldestCUDA)
	}
	driver.call("cuDeviceGetAttribute", uintptr(unsafe.Pointer(&major)), attributeMajor, uintptr(c.number))
	driver.call("cuDeviceGetAttribute", uintptr(unsafe.Pointer(&minor)), attributeMinor, uintptr(c.number))
	if major < oldestCapability {
		fail("it has compute capability %d.%d, and Pollux needs %d.0 or later", major, minor, oldestCapability)
	}
	if 10*major+minor < 75 { // CUDA 13 dropped these cards
		version = 12_000
	}
	loadBLAS(int(version / 1000))
	driver.call("cuDevicePrimaryCtxRetain", uintptr(unsafe.Pointer(&c.context)), uintptr(c.number))
	driver.call("cuCtxSetCurrent", c.context)
	c.loadKernels()
	keep := uint64(poolBytes)
	driver.call("cuDeviceGetDefaultMemPool", uintptr(unsafe.Pointer(&c.pool)), uintptr(c.number))
	driver.call("cuMemPoolSetAttribute", c.pool, poolReleaseThreshold, uintptr(unsafe.Pointer(&keep)))
	c.idle = []*stream{newStream()}
	var total int64
	driver.call("cuMemGetInfo_v2", uintptr(unsafe.Pointer(&c.Free)), uintptr(unsafe.Pointer(&total)))
	c.Free = max(0, c.Free-lateBytes)
	c.trimmer = time.AfterFunc(idleTime, c.trim)
}

func (c *Card) loadKernels() {
	cString := func(s string) unsafe.Pointer { return unsafe.Pointer(unsafe.StringData(s + "\x00")) }
	var module uintptr
	driver.call("cuModuleLoadData", uintptr(unsafe.Pointer(&module)), uintptr(cString(ptx)))
	c.kernels = map[string]uintptr{}
	for _, entry := range regexp.MustCompile(`\.entry (\w+)`).FindAllStringSubmatch(ptx, -1) {
		var kernel uintptr
		driver.call("cuModuleGetFunction", uintptr(unsafe.Pointer(&kernel)), module, uintptr(cString(entry[1])))
		c.kernels[entry[1]] = kernel
	}
}

// borrow returns a stream for one task. They are kept, as making one takes longer than a small task.
func (c *Card) borrow() (s *stream) {
	driver.call("cuCtxSetCurrent", c.context)
	c.mu.Lock()
	defer c.mu.Unlock()
	if last := len(c.idle) - 1; last >= 0 {
		s, c.idle = c.idle[last], c.idle[:last]
	} else {
		s = newStream()
	}
	c.busy++
	return s
}

func (c *Card) giveBack(s *stream) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = append(c.idle, s)
	c.busy--
	c.trimmer.Reset(idleTime)
}

const idleTime = time.Second

// trim leaves the card's memory to other programs, unless a task is running. Any failure will meet the next task too.
func (c *Card) trim() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.busy == 0 {
		_ = attempt(func() {
			driver.call("cuCtxSetCurrent", c.context)
			driver.call("cuMemPoolTrimTo", c.pool, 0)
		})
	}
}
