// Package affinity clusters points by affinity propagation (Frey and Dueck 2007),
// with scikit-learn's conventions.
package affinity

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/pollux/pollux/stages/internal/linalg"
)

// settled is for how many iterations the exemplars must stay the same.
const settled = 15

// A Result numbers the clusters from 0, in the order of their first points.
type Result struct {
	Cluster    []int
	Clusters   int // 0 if no exemplar emerged
	Iterations int
	Converged  bool
}

// Bytes is the memory that Cluster needs for a matrix of the given size, beside the matrix.
func Bytes(points, dims int) int64 {
	return 4*8*int64(points)*int64(points) + 12*int64(points)*int64(dims)
}

// Cluster groups the rows of points. Similarity is the negative squared distance,
// and each point's preference is the median similarity.
func Cluster(loop linalg.Loop, points linalg.Matrix, damping float64, iterations int) (Result, error) {
	// Identical points would each wait for the other to become the exemplar.
	var distinct [][]float32
	same, seen := make([]int, points.Rows), map[string]int{}
	for i := range same {
		row := string(linalg.Bytes(points.Row(i)))
		if _, ok := seen[row]; !ok {
			seen[row], distinct = len(distinct), append(distinct, points.Row(i))
		}
		same[i] = seen[row]
	}
	if len(distinct) == 1 {
		return Result{Cluster: same, Clusters: 1, Converged: true}, nil
	}
	similar, err := similarities(loop, distinct)
	if err != nil {
		return Result{}, err
	}
	exemplars, result, err := propagate(loop, similar, damping, iterations)
	if err != nil || len(exemplars) == 0 {
		return result, err
	}
	assigned := assign(similar, medoids(similar, assign(similar, exemplars), len(exemplars)))
	numbers := map[int]int{}
	for _, i := range same {
		if _, ok := numbers[assigned[i]]; !ok {
			numbers[assigned[i]] = len(numbers)
		}
		result.Cluster = append(result.Cluster, numbers[assigned[i]])
	}
	result.Clusters = len(numbers)
	return result, nil
}

func square(n int) [][]float64 { return slices.Collect(slices.Chunk(make([]float64, n*n), n)) }

// commonValue returns the value that fills most of the points, if one does (Boyer and Moore's vote).
func commonValue(points [][]float32) (value float32) {
	votes := 0
	for _, point := range points {
		for _, v := range point {
			if votes == 0 {
				value = v
			}
			if votes--; v == value {
				votes += 2
			}
		}
	}
	return value
}

// similarities includes the preferences, on the diagonal. Pooled networks share
// one value for every gene that they lack, so it works on the other entries only.
func similarities(loop linalg.Loop, points [][]float32) ([][]float64, error) {
	n, common := len(points), float64(commonValue(points))
	at, values, norms := make([][]int32, n), make([][]float64, n), make([]float64, n)
	for i, point := range points {
		for j, v := range point {
			if float64(v) != common {
				at[i], values[i] = append(at[i], int32(j)), append(values[i], float64(v)-common)
			}
		}
		norms[i] = floats.Dot(values[i], values[i])
	}
	similar := square(n)
	err := loop(n, func(i int) {
		for k := range i {
			long, short, dot := i, k, 0.0
			if len(at[i]) < len(at[k]) {
				long, short = k, i
			}
			for e, j := range at[short] {
				dot += values[short][e] * (float64(points[long][j]) - common)
			}
			similar[i][k] = min(0, 2*dot-norms[i]-norms[k])
			similar[k][i] = similar[i][k]
		}
	})
	all := slices.Concat(similar...)
	slices.Sort(all)
	// Exact ties make the messages oscillate, so they are broken far below the data's precision.
	rng := rand.New(rand.NewPCG(1, 1))
	for i, row := range similar {
		row[i] = (all[len(all)/2] + all[(len(all)-1)/2]) / 2
		for k := range row {
			row[k] *= 1 + 1e-12*rng.Float64()
		}
	}
	return similar, err
}

func propagate(loop linalg.Loop, similar [][]float64, damping float64, iterations int) (exemplars []int, result Result, err error) {
	n := len(similar)
	responsible, available, support := square(n), square(n), make([]float64, n)
	for unchanged := 0; result.Iterations < iterations && !result.Converged && err == nil; {
		err = loop(n, func(i int) {
			best, first, second := 0, math.Inf(-1), math.Inf(-1)
			for k, s := range similar[i] {
				if v := s + available[i][k]; v > first {
					best, first, second = k, v, first
				} else if v > second {
					second = v
				}
			}
			for k, s := range similar[i] {
				rival := first
				if k == best {
					rival = second
				}
				responsible[i][k] = damping*responsible[i][k] + (1-damping)*(s-rival)
			}
		})
		clear(support)
		for i, row := range responsible {
			for k, r := range row {
				if r > 0 || i == k {
					support[k] += r
				}
			}
		}
		var now []int
		for i, row := range responsible {
			for k, r := range row {
				v := support[k] - r
				if i != k {
					v = min(0, support[k]-max(0, r))
				}
				available[i][k] = damping*available[i][k] + (1-damping)*v
			}
			if available[i][i]+row[i] > 0 {
				now = append(now, i)
			}
		}
		if unchanged++; !slices.Equal(now, exemplars) {
			exemplars, unchanged = now, 1
		}
		result.Iterations++
		result.Converged = result.Iterations > settled && unchanged >= settled && len(exemplars) > 0
	}
	return exemplars, result, err
}

// assign gives each point the number of its nearest exemplar, and each exemplar its own.
func assign(similar [][]float64, exemplars []int) []int {
	cluster := make([]int, len(similar))
	for i, row := range similar {
		for c, k := range exemplars {
			if row[k] > row[exemplars[cluster[i]]] {
				cluster[i] = c
			}
		}
	}
	for c, k := range exemplars {
		cluster[k] = c
	}
	return cluster
}

func medoids(similar [][]float64, cluster []int, clusters int) []int {
	medoid, best := make([]int, clusters), slices.Repeat([]float64{math.Inf(-1)}, clusters)
	for k, c := range cluster {
		var total float64
		for i := range cluster {
			if cluster[i] == c {
				total += similar[i][k]
			}
		}
		if total > best[c] {
			medoid[c], best[c] = k, total
		}
	}
	return medoid
}
