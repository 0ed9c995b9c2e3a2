// Package cudatest runs tests on a GPU. Without one they skip, unless POLLUX_TEST_GPU is set.
package cudatest

import (
	"os"
	"testing"

	"github.com/pollux/pollux/stages/internal/cuda"
	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/stages/internal/linalg"
)

// Card returns the card, or ends the test.
func Card(t testing.TB) *cuda.Card {
	t.Helper()
	card, err := cuda.Open()
	if err != nil && os.Getenv("POLLUX_TEST_GPU") == "" {
		t.Skip(err)
	}
	golden.Must(t, err)
	return card
}

// OnGPU runs test, which must start no subtests.
func OnGPU(t testing.TB, test func(gpu *cuda.GPU)) {
	t.Helper()
	golden.Must(t, Card(t).Use(t.Context(), linalg.Core, func(gpu *cuda.GPU) error {
		test(gpu)
		return nil
	}))
}

// OnEach runs test on the CPU, and then on the GPU.
func OnEach(t *testing.T, name string, test func(t *testing.T, dev linalg.Device)) {
	t.Run(name+"/cpu", func(t *testing.T) { test(t, linalg.Core) })
	t.Run(name+"/cuda", func(t *testing.T) { OnGPU(t, func(gpu *cuda.GPU) { test(t, gpu) }) })
}
