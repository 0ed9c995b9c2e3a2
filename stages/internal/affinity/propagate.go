package affinity

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/pollux/pollux/stages/internal/linalg"
)

const (
	// settled is for how many iterations the exemplars must stay the same.
	settled = 15
	// slack is the most that one more exemplar may gain, as a share of its price, the preference.
	slack = 0.5
)

// propagate iterates until the exemplars have settled and none is plainly missing. They also stand still while
// the first messages build up, often at one or two, and scikit-learn takes that for convergence.
func propagate(loop linalg.Loop, similar [][]float64, damping float64, iterations int) (exemplars []int, result Result, err error) {
	m := newMessages(similar)
	for unchanged := 0; result.Iterations < iterations && !result.Converged; result.Iterations++ {
		now, err := m.iterate(loop, damping)
		if err != nil {
			return nil, result, err
		}
		if !slices.Equal(now, exemplars) {
			exemplars, unchanged = now, 0
		}
		unchanged++
		if unchanged == settled && len(exemplars) > 0 {
			gains, err := additionGains(loop, similar, exemplars)
			if err != nil {
				return nil, result, err
			}
			result.Converged = slices.Max(gains) <= -slack*similar[0][0]
		}
	}
	return exemplars, result, nil
}

// descend adds or drops one exemplar at a time, for as long as that raises the net similarity.
func descend(loop linalg.Loop, similar [][]float64, exemplars []int) ([]int, error) {
	const rounding = 1e-6
	if len(exemplars) == 0 {
		exemplars = medoids(similar, make([]int, len(similar)), 1)
	}
	for {
		gains, err := additionGains(loop, similar, exemplars)
		floats.Add(gains, removalGains(similar, exemplars))
		point := floats.MaxIdx(gains)
		if err != nil || gains[point] <= -rounding*similar[0][0] {
			return exemplars, err
		}
		if at := slices.Index(exemplars, point); at >= 0 {
			exemplars = slices.Delete(exemplars, at, at+1)
		} else {
			exemplars = append(exemplars, point)
		}
	}
}

// additionGains returns how much the net similarity would rise if a point became an exemplar; 0 if it is one.
func additionGains(loop linalg.Loop, similar [][]float64, exemplars []int) ([]float64, error) {
	n, cluster := len(similar), assign(similar, exemplars)
	gains, nearest := make([]float64, n), make([]float64, n)
	for i, c := range cluster {
		if exemplars[c] != i {
			nearest[i] = similar[i][exemplars[c]]
		}
	}
	return gains, loop(n, func(k int) {
		if exemplars[cluster[k]] == k {
			return
		}
		gain := similar[k][k] - nearest[k]
		for i, s := range similar[k] {
			if i != k {
				gain += positivePart(s - nearest[i])
			}
		}
		gains[k] = gain
	})
}

// removalGains returns how much it would rise if a point ceased to be an exemplar; 0 if it is none.
func removalGains(similar [][]float64, exemplars []int) []float64 {
	gains := make([]float64, len(similar))
	for i, c := range assign(similar, exemplars) {
		own, second := exemplars[c], math.Inf(-1)
		for _, k := range exemplars {
			if k != own {
				second = max(second, similar[i][k])
			}
		}
		gains[own] += second - similar[i][own]
	}
	return gains
}
