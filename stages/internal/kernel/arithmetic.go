package kernel

import "math"

func log(x float32) float32 { return float32(math.Log(float64(x))) }

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

func fill(x []float32, v float32) {
	for j := range x {
		x[j] = v
	}
}

func multiply(y, x []float32) {
	for j, v := range x[:len(y)] {
		y[j] *= v
	}
}
