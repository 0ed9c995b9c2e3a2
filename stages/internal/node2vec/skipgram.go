package node2vec

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/random"
	"github.com/pollux/pollux/stages/internal/simd"
)

// SkipGram is skip-gram with negative sampling (Mikolov et al. 2013).
//
// Threads that share vectors without locks give other results on each run. So the genes are
// dealt into parts, and a round's pairs are sorted into blocks by the parts of their two genes.
// The blocks of one diagonal share no vector, so they train side by side, each within its
// core's cache. A block's negative samples come from its own part, but are for the genes of
// a random block of its row: for its own genes, they would fall most on true neighbours.
type SkipGram struct {
	Dim, Window, Negatives, Epochs, Seed int
	// Rate is the first learning rate. Subsample thins the genes with more than this share of all steps; 0 keeps all.
	Rate, Subsample float64
}

const (
	// roundSteps is how often the average gene occurs in a round.
	roundSteps = 16
	// batchPairs and their negative samples fit the first-level cache.
	batchPairs = 16
	// A batch's gradients are taken at once, so they overshoot if many more than maxHits fall on one vector.
	maxHits  = 10
	lastRate = 1e-4
	// No sound vector has a value near wild: products beyond ten or so have no gradient.
	wild = 1000
)

// Bytes is the memory of training on walks of so many steps from each gene, with the walks.
func (s SkipGram) Bytes(genes, steps int) int64 {
	return int64(genes) * int64(4*steps+12*linalg.RoundUp(s.Dim, simd.Lanes)+5*noiseSlots+12*roundSteps*(s.Window+3))
}

// Seconds is about how long that takes on one core, with the walks.
func (s SkipGram) Seconds(genes, steps int) float64 {
	const walking = 200e-9 // a step
	training := float64(s.Epochs*(s.Window+1)*(s.Negatives+1)) * float64(s.Dim+32) / 20e9
	return float64(genes) * float64(steps) * (walking + training)
}

// A pair is the rows of a gene's input vector and of a nearby gene's output vector.
type pair struct{ in, out int32 }

// A window is a range of a round's steps, around one of them.
type window struct{ from, centre, to int32 }

type trainer struct {
	SkipGram
	*vocabulary
	width           int
	inputs, outputs []float32

	// These are of the current round; windows and blocks are by their inputs' part.
	steps   []int32
	windows [][]window
	blocks  [][][]pair
}

// Train returns the genes' input vectors.
func (s SkipGram) Train(loop linalg.Loop, walks Walks, progress func(fraction float64)) (linalg.Matrix, error) {
	v, err := newVocabulary(loop, walks, s.Subsample, s.Seed)
	if err != nil {
		return linalg.Matrix{}, err
	}
	t, vectors := s.newTrainer(v), linalg.New(walks.Genes, s.Dim)
	err = t.run(loop, walks, progress)
	for gene, row := range v.rowOf {
		copy(vectors.Row(gene), t.inputs[int(row)*t.width:])
	}
	return vectors, err
}

func (s SkipGram) newTrainer(v *vocabulary) *trainer {
	n, parts, width := len(v.rowOf), len(v.noise), linalg.RoundUp(s.Dim, simd.Lanes)
	t := &trainer{
		SkipGram: s, vocabulary: v, width: width, inputs: linalg.New(1, n*width).Data, outputs: linalg.New(1, n*width).Data,
		windows: make([][]window, parts), blocks: make([][][]pair, parts),
	}
	for part := range parts {
		t.blocks[part] = make([][]pair, parts)
	}
	rng := random.Stream(s.Seed, "node2vec vectors", 0)
	for row := range n {
		for k := range s.Dim {
			t.inputs[row*width+k] = (2*rng.Float32() - 1) / float32(s.Dim)
		}
	}
	return t
}

func (t *trainer) run(loop linalg.Loop, walks Walks, progress func(fraction float64)) error {
	chunks := slices.Collect(slices.Chunk(walks.Steps, linalg.RoundUp(roundSteps*walks.Genes, walks.Length)))
	parts, rounds := len(t.blocks), t.Epochs*len(chunks)
	for round := range rounds {
		rng := random.Stream(t.Seed, "node2vec round", round)
		t.cutWindows(rng, chunks[round%len(chunks)], walks.Length)
		if err := loop(parts, t.sortPairs); err != nil {
			return err
		}
		shifts := rng.Perm(parts)
		for i, diagonal := range rng.Perm(parts) {
			done := (float64(round) + float64(i)/float64(parts)) / float64(rounds)
			rate := float32(t.Rate - done*(t.Rate-lastRate))
			if err := loop(parts, func(in int) { t.trainBlock(in, (in+diagonal)%parts, shifts[in], rate) }); err != nil {
				return err
			}
		}
		progress(float64(round+1) / float64(rounds))
	}
	if slices.ContainsFunc(t.inputs, func(v float32) bool { return !(v*v < wild*wild) }) {
		return errors.New("training diverged; lower rate or negatives")
	}
	return nil
}

// cutWindows subsamples the walks, and gives each step that is left a window of random reach.
func (t *trainer) cutWindows(rng *rand.Rand, walks []int32, length int) {
	t.steps = t.steps[:0]
	for part := range t.windows {
		t.windows[part] = t.windows[part][:0]
	}
	for walk := range slices.Chunk(walks, length) {
		first := int32(len(t.steps))
		for _, gene := range walk {
			if keep := t.keep[gene]; keep >= 1 || rng.Float32() < keep {
				t.steps = append(t.steps, t.rowOf[gene])
			}
		}
		for at, end := first, int32(len(t.steps)); at < end; at++ {
			reach, part := 1+rng.Int32N(int32(t.Window)), t.partOf[t.steps[at]]
			t.windows[part] = append(t.windows[part], window{max(first, at-reach), at, min(end, at+reach+1)})
		}
	}
}

// sortPairs fills one row of blocks.
func (t *trainer) sortPairs(in int) {
	blocks := t.blocks[in]
	for out := range blocks {
		blocks[out] = blocks[out][:0]
	}
	for _, w := range t.windows[in] {
		centre := t.steps[w.centre]
		for _, side := range [2][]int32{t.steps[w.from:w.centre], t.steps[w.centre+1 : w.to]} {
			for _, row := range side {
				out := t.partOf[row]
				blocks[out] = append(blocks[out], pair{centre, row})
			}
		}
	}
}

// trainBlock draws the pairs of one block together, and drives the
// inputs of another block, shift further on, away from noise.
func (t *trainer) trainBlock(in, out, shift int, rate float32) {
	near, others, z := t.blocks[in][out], t.blocks[in][(out+shift)%len(t.blocks)], t.noise[out]
	t.warm(t.inputs, in)
	t.warm(t.outputs, out)
	// Negative samples come in whole groups, weighted to count as many as were asked for.
	repeats := (t.Negatives + simd.GroupYs - 1) / simd.GroupYs
	push := rate * z.weight * float32(t.Negatives) / float32(repeats*simd.GroupYs)
	groups := len(others) / simd.GroupXs
	size := simd.GroupXs * max(1, min(batchPairs, int(maxHits/(simd.GroupYs*max(t.crowding[in], t.crowding[out]))))/simd.GroupXs)
	batches := (max(len(near), len(others)) + size - 1) / size
	xs, ys := make([]int32, batchPairs), make([]int32, batchPairs)
	values := make([]float32, linalg.RoundUp(batchPairs*simd.GroupYs, simd.Lanes))
	// step follows the gradient of the log likelihood of the label.
	step := func(p *simd.Pairs, label, rate float32) {
		p.Dots(values)
		simd.Sigmoid(values[:linalg.RoundUp(p.Len(), simd.Lanes)])
		for i, chance := range values[:p.Len()] {
			values[i] = rate * (label - chance)
		}
		p.Attract(values)
	}
	positives := simd.Pairs{X: t.inputs, Y: t.outputs, Width: t.width}
	negatives := positives
	negatives.Grouped = true
	for k := range batches { // neighbours in a list are often of one gene, so a batch takes its pairs from far apart
		positives.Xs, positives.Ys = xs[:0], ys[:0]
		for i := k; i < len(near); i += batches {
			positives.Xs, positives.Ys = append(positives.Xs, near[i].in), append(positives.Ys, near[i].out)
		}
		step(&positives, 1, rate)
		negatives.Xs = xs[:0]
		for g := k; g < groups; g += batches {
			for i := range simd.GroupXs {
				negatives.Xs = append(negatives.Xs, others[i*groups+g].in)
			}
		}
		for range repeats {
			negatives.Ys = z.take(negatives.Len() / simd.GroupXs)
			step(&negatives, 0, push)
		}
	}
	t.noise[out] = z // only now, as its neighbours in memory are other threads'
}

// warm reads a part's vectors in order, which brings them into cache far faster than training's random reads.
func (t *trainer) warm(vectors []float32, part int) {
	from, _ := slices.BinarySearch(t.partOf, uint8(part))
	to, _ := slices.BinarySearch(t.partOf, uint8(part+1))
	var sum float32
	for i := from * t.width; i < to*t.width; i += simd.Lanes {
		sum += vectors[i]
	}
	runtime.KeepAlive(sum)
}
