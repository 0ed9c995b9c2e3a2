package simd

// Every arm64 processor has NEON.
func vectorSets() []kernelSet {
	return []kernelSet{{
		name: "neon", tile: tileNEON, sweep: sweepNEON, axpy: axpyNEON, raise: raiseNEON, walk: walkNEON,
		log1p: log1pNEON, exp: expNEON, sigmoid: sigmoidNEON, adam: adamNEON,
		dots: pairKernels{dotsSingleNEON, dotsGroupNEON}, attract: pairKernels{attractSingleNEON, attractGroupNEON},
	}}
}

func tileNEON(depth, cols int, a []float32, aRow, aCol int, b []float32, bRow int, c []float32, cRow int, scale float32, add bool)
func sweepNEON(x []float32, first int, starts, offsets []int32, weights, source []float32, keep, slack float32) float32
func axpyNEON(y, x []float32, a float32)
func raiseNEON(y, x, next []float32) float32
func walkNEON(x, extremes []float32, mean float32)
func log1pNEON(x []float32) float32
func expNEON(x []float32)
func sigmoidNEON(x []float32)
func adamNEON(w, m, v, g []float32, rate, epsilon float32)
func dotsSingleNEON(values, x, y []float32, xs, ys []int32, width int)
func dotsGroupNEON(values, x, y []float32, xs, ys []int32, width int)
func attractSingleNEON(values, x, y []float32, xs, ys []int32, width int)
func attractGroupNEON(values, x, y []float32, xs, ys []int32, width int)
