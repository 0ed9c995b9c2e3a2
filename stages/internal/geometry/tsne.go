package geometry

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/pollux/pollux/stages/internal/linalg"
)

// Starting from the principal components, with a step that grows with the number of
// points (Belkina et al. 2019), t-SNE settles in far fewer than the customary 1,000 steps.
const (
	earlySteps, lateSteps = 100, 250
	earlyExaggeration     = 12
	maxMove               = 5
)

// Perplexity is the effective number of each point's neighbours in TSNE.
func Perplexity(points int) float64 { return max(1, min(30, math.Floor(float64(points-1)/3))) }

// TSNE places the rows so that near ones stay near, by Barnes-Hut t-SNE (van der Maaten 2014).
func TSNE(loop linalg.Loop, m linalg.Matrix, rng *rand.Rand) ([]Point, error) {
	if m.Rows < 2 {
		return make([]Point, m.Rows), nil
	}
	links, err := affinities(loop, m, Perplexity(m.Rows))
	if err != nil {
		return nil, err
	}
	points, err := start(loop, m, rng)
	if err != nil {
		return nil, err
	}
	n := len(points)
	pulls, pushes, moves, gains, kernels := make([]Point, n), make([]Point, n), make([]Point, n), make([]Point, n), make([]float64, n)
	var space cells
	for step := range earlySteps + lateSteps {
		exaggeration, momentum := 1.0, 0.8
		if step < earlySteps {
			exaggeration, momentum = earlyExaggeration, 0.5
		}
		space.build(points)
		if err := linalg.Blocks(loop, n, 256, func(from, to int) {
			for _, i := range space.order[from:to] { // neighbours in turn take the same branches
				pulls[i] = attraction(points, points[i], links[i])
				pushes[i], kernels[i] = space.repulsion(points[i])
			}
		}); err != nil {
			return nil, err
		}
		total, rate := floats.Sum(kernels), float64(n)/exaggeration
		for i := range points {
			for k := range 2 {
				gradient := exaggeration*pulls[i][k] - pushes[i][k]/total
				if gradient*moves[i][k] < 0 {
					gains[i][k] += 0.2
				} else {
					gains[i][k] = max(0.1, 0.8*gains[i][k])
				}
				moves[i][k] = max(-maxMove, min(maxMove, momentum*moves[i][k]-rate*gains[i][k]*gradient))
				points[i][k] += moves[i][k]
			}
		}
	}
	return points, nil
}

// start shrinks the principal components to a speck, with noise that parts equal rows.
func start(loop linalg.Loop, m linalg.Matrix, rng *rand.Rand) ([]Point, error) {
	points, _, err := PCA(loop, m)
	extent := math.SmallestNonzeroFloat32
	for _, p := range points {
		extent = max(extent, p[0])
	}
	for i, p := range points {
		points[i] = Point{1e-2*p[0]/extent + 1e-4*rng.NormFloat64(), 1e-2*p[1]/extent + 1e-4*rng.NormFloat64()}
	}
	return points, err
}

func attraction(points []Point, p Point, links []link) Point {
	var x, y float64
	for _, l := range links {
		dx, dy := p[0]-points[l.to][0], p[1]-points[l.to][1]
		weight := float64(l.value) / (1 + dx*dx + dy*dy)
		x, y = x+weight*dx, y+weight*dy
	}
	return Point{x, y}
}
