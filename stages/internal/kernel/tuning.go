package kernel

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/simd"
)

const (
	// Each step of the tuning looks at a window of the training genes, as its work is the cube of their number.
	tuningSteps, windowGenes = 8, 2560
	// tuningRate is the most that a weight's logarithm moves in a step.
	tuningRate = 0.6
	// A slope below calm moves a weight less, so that a few labels cannot scatter many weights. The loss is about 1 for each label.
	calm = 0.03
	// poolEntries bounds the profiles that are held during the tuning.
	poolEntries = 50_000_000
	// The terms' mean diagonal starts at firstScale. Past maxScale, float32 would lose the ridge.
	firstScale, maxScale = 3, 100
)

// poolSize is the number of genes that the windows slide over. Unlabelled ones only fill up the first window.
func poolSize(genes, trained, labelled, edges int) int {
	return min(trained, max(labelled, windowGenes), max(windowGenes/4, poolEntries*genes/(2*edges+1)))
}

// tune returns the weights of each source's terms, after some steps of Adam on their logarithms.
func (m *Model) tune(dev linalg.Device, t terms, progress func(float64)) ([][]float64, error) {
	pool := poolSize(len(m.order), m.trained, m.labelled, t.Edges)
	var sources []source
	var diagonals []float64
	err := t.each(pool, func(i int, s source) error {
		genes := pool
		if i == t.Networks {
			genes = len(m.order)
		}
		for _, trace := range s.traces() {
			diagonals = append(diagonals, trace/float64(genes))
		}
		sources = append(sources, s)
		return nil
	})
	if err != nil {
		return nil, err
	}
	all := slices.Repeat([]float64{firstScale / max(1, floats.Sum(diagonals))}, len(diagonals))
	var weights [][]float64
	for rest := all; len(rest) > 0; {
		count := len(sources[len(weights)].traces())
		weights, rest = append(weights, rest[:count]), rest[count:]
	}
	w, steppers := newWindow(min(pool, windowGenes)), make([]stepper, len(all)+1)
	for step := range tuningSteps {
		// Successive windows lie far apart.
		_, part := math.Modf(float64(step) * math.Phi)
		slopes, err := w.slopes(dev, sources, weights, m.members, int(part*float64(pool-w.k.N+1)))
		if err != nil {
			return nil, err
		}
		floats.Mul(slopes, all)
		// All weights move together too, which is to move the ridge.
		together := steppers[len(all)].next(floats.Sum(slopes), step)
		for i, slope := range slopes {
			all[i] *= math.Exp(together + steppers[i].next(slope, step))
		}
		floats.Scale(min(1, maxScale/floats.Dot(all, diagonals)), all)
		progress(float64(step+1) / tuningSteps)
	}
	return weights, nil
}

// A stepper is Adam for one number, with a short memory and a rate that falls over the second half.
type stepper struct{ mean, square float64 }

func (s *stepper) next(slope float64, step int) float64 {
	const meanDecay, squareDecay = 0.5, 0.8
	s.mean, s.square = meanDecay*s.mean+(1-meanDecay)*slope, squareDecay*s.square+(1-squareDecay)*slope*slope
	mean, square := s.mean/(1-math.Pow(meanDecay, float64(step+1))), s.square/(1-math.Pow(squareDecay, float64(step+1)))
	return -tuningRate * min(1, 2*(1-float64(step)/tuningSteps)) * mean / (math.Sqrt(square) + calm)
}

// A window is the room for one step.
type window struct {
	k             *linalg.Symmetric
	inverse, x, y linalg.Matrix
}

func newWindow(n int) window {
	return window{linalg.NewSymmetric(n), linalg.New(n, n), linalg.New(n, n), linalg.New(n, n)}
}

// slopes returns the loss's derivative by each weight. The loss is the squared leave-one-out error of
// the window's genes, with each label's divided by its number of genes, as macro-AUPRC would have it.
//
// With P = K⁻¹, p its diagonal, and T = Σ y·yᵀ/|y| over the labels, it is Σ (PTP)ᵢᵢ/pᵢ². Its derivative
// by K is P·N·P, where N = 2·diag((PTP)ᵢᵢ/pᵢ³) − X − Xᵀ and X = T·P·diag(1/p²).
func (w window) slopes(dev linalg.Device, sources []source, weights [][]float64, members [][]int32, from int) (slopes []float64, err error) {
	loop := dev.Host().Loop
	reset(w.k)
	for i, s := range sources {
		if err := s.add(loop, w.k, from, weights[i]); err != nil {
			return nil, err
		}
	}
	if err := w.k.Sweep(dev, w.k.N); err != nil {
		return nil, err
	}
	if err := w.setMiddle(loop, within(members, from, w.k.N)); err != nil {
		return nil, err
	}
	err = w.setDerivative(dev)
	for i := 0; i < len(sources) && err == nil; i++ {
		var dots []float64
		dots, err = sources[i].dots(loop, w.k, from)
		slopes = append(slopes, dots...)
	}
	floats.Scale(2, slopes)
	return slopes, err
}

// setDerivative sets k to P·N·P, with half its diagonal, as the triangle will count twice.
func (w window) setDerivative(dev linalg.Device) error {
	inverse, middle, product := dev.Put(w.inverse), dev.Put(w.y), dev.Put(w.x)
	defer dev.Free(inverse, middle, product)
	dev.Mul(product, middle, inverse)
	w.k.MoveTo(dev)
	w.k.EachBand(dev, func(own linalg.Device, first int, band linalg.Matrix) {
		own.Mul(band, inverse.RowRange(first, band.Cols), product.ColRange(0, band.Cols))
	})
	w.k.MoveFrom(dev)
	for i := range w.k.N {
		w.k.Row(i)[i] /= 2
	}
	return dev.Err()
}

// setMiddle sets inverse to −P, as the sweep leaves it, and y to N.
func (w window) setMiddle(loop linalg.Loop, members [][]int32) error {
	n, errs := w.k.N, make([]float32, w.k.N)
	err := linalg.Blocks(loop, n, blockGenes, func(from, to int) {
		// Compact copies stay in cache.
		inverse, x, room := linalg.New(n, to-from), linalg.New(n, to-from), make([]float32, 2*(to-from))
		sum, scales := room[:to-from], room[to-from:]
		w.k.Columns(inverse, from)
		for _, genes := range members {
			clear(sum)
			for _, gene := range genes {
				simd.Axpy(sum, inverse.Row(int(gene)), 1)
			}
			for _, gene := range genes {
				simd.Axpy(x.Row(int(gene)), sum, 1/float32(len(genes)))
			}
		}
		for j := range scales {
			scales[j] = 1 / (inverse.At(from+j, j) * inverse.At(from+j, j))
		}
		for i := range n {
			row, out := inverse.Row(i), w.x.Row(i)[from:to]
			for j, v := range x.Row(i) {
				out[j] = v * scales[j]
				errs[from+j] += out[j] * row[j]
			}
		}
		w.inverse.ColRange(from, to).CopyFrom(inverse)
	})
	return cmp.Or(err, linalg.Blocks(loop, n, blockGenes, func(from, to int) {
		w.y.RowRange(from, to).CopyFrom(w.x.ColRange(from, to).T())
		for i := from; i < to; i++ {
			simd.Axpy(w.y.Row(i), w.x.Row(i), 1)
			w.y.Row(i)[i] -= 2 * errs[i] / w.inverse.At(i, i)
		}
	}))
}

// within cuts the labels down to n places, and drops those that leave a gene nothing to be predicted from.
func within(members [][]int32, from, n int) (kept [][]int32) {
	for _, places := range members {
		first, _ := slices.BinarySearch(places, int32(from))
		end, _ := slices.BinarySearch(places, int32(from+n))
		if end-first > 1 {
			genes := slices.Clone(places[first:end])
			for i := range genes {
				genes[i] -= int32(from)
			}
			kept = append(kept, genes)
		}
	}
	return kept
}
