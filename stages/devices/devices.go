// Package devices gives a task the device that its key names.
package devices

import (
	"github.com/pollux/pollux/stages/internal/cuda"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/workflow"
)

// Compute runs work on the task's GPU or on its cores. What it returns must be on the host.
func Compute[T any](job *workflow.Job, work func(dev linalg.Device) (T, error)) (result T, err error) {
	cpu := linalg.NewCPU(job.Parallel)
	if !job.OnGPU() {
		return work(cpu)
	}
	card, err := cuda.Open()
	if err != nil {
		return result, err
	}
	err = card.Use(job.Context, cpu, func(gpu *cuda.GPU) (err error) {
		result, err = work(gpu)
		job.Log.Debug("done with the GPU", "peak_bytes", gpu.Peak())
		return err
	})
	return result, err
}

// streamBytes is what any task holds of a GPU, for cuBLAS and its own lists.
const streamBytes = 64 << 20

// OnGPU moves a task to the GPU if its stage is to use one. There its matrices take so many bytes, and it takes so long.
func OnGPU(job *workflow.Job, needs workflow.Needs, bytes int64, seconds float64) workflow.Needs {
	if job.OnGPU() {
		needs.GPUMemory, needs.Seconds = bytes+streamBytes, seconds
	}
	return needs
}
