package simd

import "math"

// plain serves other processors, and is what the vector sets are tested against.
var plain = kernelSet{
	name: "go", tile: tilePlain, sweep: sweepPlain, axpy: axpyPlain, raise: raisePlain, walk: walkPlain,
	log1p: log1pPlain, exp: expPlain, sigmoid: sigmoidPlain, adam: adamPlain,
	dots: plainPairs(dotsPlain), attract: plainPairs(attractPlain),
}

func tilePlain(depth, cols int, a []float32, aRow, aCol int, b []float32, bRow int, c []float32, cRow int, scale float32, add bool) {
	for i := range TileRows {
		for j := 0; j < cols; j += 4 {
			var s0, s1, s2, s3 float32
			for k := range depth {
				v, row := a[i*aRow+k*aCol], b[k*bRow+j:][:4]
				s0, s1, s2, s3 = s0+v*row[0], s1+v*row[1], s2+v*row[2], s3+v*row[3]
			}
			out := c[i*cRow+j:][:4]
			if !add {
				clear(out)
			}
			axpyPlain(out, []float32{s0, s1, s2, s3}, scale)
		}
	}
}

func sweepPlain(x []float32, first int, starts, offsets []int32, weights, source []float32, keep, slack float32) (change float32) {
	sum := [PanelCols]float32(source)
	for r := range len(starts) - 1 {
		for e := starts[r]; e < starts[r+1]; e++ {
			axpyPlain(sum[:], x[offsets[e]:], weights[e])
		}
		row := x[(first+r)*PanelCols:][:PanelCols]
		for j, old := range row {
			row[j] = sum[j] + keep*old
			change = max(change, max(row[j]-old, old-row[j])-slack*row[j])
		}
		clear(sum[:])
	}
	return change
}

func axpyPlain(y, x []float32, a float32) {
	for i, v := range x[:len(y)] {
		y[i] += a * v
	}
}

func raisePlain(y, x, _ []float32) float32 {
	var sum float64
	for i, v := range x[:len(y)] {
		y[i] = max(y[i], v)
		sum += float64(y[i])
	}
	return float32(sum)
}

func walkPlain(x, extremes []float32, mean float32) {
	clear(extremes)
	for i, v := range x {
		at := extremes[i%Lanes:]
		at[0] += v - mean
		at[Lanes], at[2*Lanes] = min(at[Lanes], at[0]), max(at[2*Lanes], at[0])
	}
}

func log1pPlain(x []float32) float32 {
	var sum float64
	for i, v := range x {
		x[i] = float32(math.Log1p(float64(v)))
		sum += float64(x[i])
	}
	return float32(sum)
}

func limitedExp(x float32) float32 {
	return float32(math.Exp(float64(min(max(x, -ExpLimit), ExpLimit))))
}

func expPlain(x []float32) {
	for i, v := range x {
		x[i] = limitedExp(v)
	}
}

func sigmoidPlain(x []float32) {
	for i, v := range x {
		x[i] = 1 / (1 + limitedExp(-v))
	}
}

func adamPlain(w, m, v, g []float32, rate, epsilon float32) {
	// Adding and subtracting flush rounds a vanishing m to zero; floor holds v up.
	const flush, floor = 1e-20, 1e-32
	for i := range w {
		m[i] = float32(AdamBeta1*m[i]+(1-AdamBeta1)*g[i]+flush) - flush
		v[i] = AdamBeta2*v[i] + floor + (1-AdamBeta2)*g[i]*g[i]
		w[i] -= rate * m[i] / (float32(math.Sqrt(float64(v[i]))) + epsilon)
	}
}
