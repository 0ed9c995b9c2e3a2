package stages

import (
	"errors"

	"github.com/pollux/pollux/workflow"
)

// OpenGPU loads the driver and cuBLAS.
func OpenGPU() (workflow.GPU, error) {
	return workflow.GPU{}, errors.New("this program has no GPU back end")
}

// GPUName names this machine's GPU, or is "" if it has none.
func GPUName() string { return "" }
