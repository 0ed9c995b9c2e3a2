package stages

import (
	"github.com/pollux/pollux/stages/internal/cuda"
	"github.com/pollux/pollux/workflow"
)

// OpenGPU loads the driver and cuBLAS. Its error says what is missing.
func OpenGPU() (workflow.GPU, error) {
	card, err := cuda.Open()
	if err != nil {
		return workflow.GPU{}, err
	}
	return workflow.GPU{Name: card.Name, Memory: card.Free}, nil
}

// GPUName names this machine's GPU, or is "" if it has none.
func GPUName() string { return cuda.Name() }
