package cuda

import (
	"fmt"
	"strings"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// A library is the driver or cuBLAS. All the functions that we call take integers and pointers, and return a status.
type library struct {
	functions map[string]uintptr
	explain   func(status int32) string
}

var driver, blas library

// A failure is a call's error. It travels as a panic up to attempt, so that the algorithms need not check each step.
type failure struct{ error }

func fail(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

// call keeps what its arguments point to in place, if they are converted to uintptr in the call itself.
//
//go:uintptrescapes
func (l *library) call(name string, args ...uintptr) {
	if result, _, _ := purego.SyscallN(l.functions[name], args...); int32(result) != 0 {
		fail("%s: %s", name, l.explain(int32(result)))
	}
}

func symbol(handle uintptr, name string) uintptr {
	address, err := purego.Dlsym(handle, name)
	if err != nil {
		fail("the NVIDIA driver or cuBLAS is older than CUDA %d: %w", oldestCUDA, err)
	}
	return address
}

func (l *library) bind(handle uintptr, names ...string) {
	l.functions = map[string]uintptr{}
	for _, name := range names {
		l.functions[name] = symbol(handle, name)
	}
}

const oldestCUDA = 12

func loadDriver() {
	handle, err := purego.Dlopen("libcuda.so.1", purego.RTLD_NOW)
	if err != nil {
		fail("this machine has no driver for an NVIDIA GPU (%w)", err)
	}
	driver.bind(handle, "cuInit", "cuDriverGetVersion", "cuDeviceGet", "cuDeviceGetName", "cuDeviceGetAttribute",
		"cuDevicePrimaryCtxRetain", "cuCtxSetCurrent", "cuModuleLoadData", "cuModuleGetFunction", "cuLaunchKernel",
		"cuStreamCreate", "cuStreamSynchronize", "cuMemGetInfo_v2", "cuDeviceGetDefaultMemPool", "cuMemPoolSetAttribute", "cuMemPoolTrimTo",
		"cuMemAllocAsync", "cuMemFreeAsync", "cuMemAllocHost_v2", "cuMemFreeHost", "cuMemsetD8Async", "cuMemcpyHtoDAsync_v2", "cuMemcpyDtoHAsync_v2")
	var errorString func(status int32, text **byte) int32
	purego.RegisterFunc(&errorString, symbol(handle, "cuGetErrorString"))
	driver.explain = func(status int32) string {
		var text *byte
		if errorString(status, &text) != 0 {
			return fmt.Sprint("error ", status)
		}
		return unix.BytePtrToString(text)
	}
}

// loadBLAS takes the newest cuBLAS that a driver for that version of CUDA can run.
func loadBLAS(newest int) {
	var problems []string
	for version := newest; version >= oldestCUDA; version-- {
		handle, err := purego.Dlopen(fmt.Sprint("libcublas.so.", version), purego.RTLD_NOW)
		if err == nil {
			blas.bind(handle, "cublasCreate_v2", "cublasSetStream_v2", "cublasSetPointerMode_v2", "cublasGemmEx")
			purego.RegisterFunc(&blas.explain, symbol(handle, "cublasGetStatusString"))
			return
		}
		problems = append(problems, err.Error())
	}
	fail("cuBLAS cannot be loaded (%s); install it, or put its folder on LD_LIBRARY_PATH", strings.Join(problems, "; "))
}
