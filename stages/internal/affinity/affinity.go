// Package affinity clusters points by affinity propagation (Frey and Dueck 2007),
// with scikit-learn's conventions and a stricter rule for stopping.
package affinity

import (
	"crypto/sha256"
	"math"
	"slices"

	"github.com/pollux/pollux/stages/internal/linalg"
)

// A Result numbers the clusters from 0, in the order of their first points.
type Result struct {
	Cluster    []int
	Clusters   int
	Iterations int
	// Converged is false if the iterations ran out, and a local search finished the work.
	Converged bool
}

// Bytes is the memory that Cluster needs for a matrix of the given size, beside the matrix.
func Bytes(points, dims int) int64 {
	return 28*int64(points)*int64(points) + 12*int64(points)*int64(dims)
}

// Cluster groups the rows of points. Similarity is the negative squared distance,
// and each point's preference is the median similarity.
func Cluster(loop linalg.Loop, points linalg.Matrix, damping float64, iterations int) (Result, error) {
	// Identical points would each wait for the other to become the exemplar.
	var distinct [][]float32
	digests := make([][sha256.Size]byte, points.Rows)
	if err := loop(points.Rows, func(i int) { digests[i] = sha256.Sum256(linalg.Bytes(points.Row(i))) }); err != nil {
		return Result{}, err
	}
	same, seen := make([]int, points.Rows), map[[sha256.Size]byte]int{}
	for i, digest := range digests {
		if _, ok := seen[digest]; !ok {
			seen[digest], distinct = len(distinct), append(distinct, points.Row(i))
		}
		same[i] = seen[digest]
	}
	if len(distinct) == 1 {
		return Result{Cluster: same, Clusters: 1, Converged: true}, nil
	}
	similar, err := similarities(loop, distinct)
	if err != nil {
		return Result{}, err
	}
	exemplars, result, err := propagate(loop, similar, damping, iterations)
	if err == nil && !result.Converged {
		exemplars, err = descend(loop, similar, exemplars)
	}
	if err != nil {
		return Result{}, err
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
				total += similar[k][i]
			}
		}
		if total > best[c] {
			medoid[c], best[c] = k, total
		}
	}
	return medoid
}
