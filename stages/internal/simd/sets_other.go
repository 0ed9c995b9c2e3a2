//go:build !amd64 && !arm64

package simd

func vectorSets() []kernelSet { return nil }
