package affinity

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/pollux/pollux/stages/internal/linalg"
)

// bands is the most pieces that the rows are cut into. Each sums its own share of the support.
const bands = 64

// messages are the responsibilities and availabilities (equations 1 to 3). Off the diagonal, the
// availabilities lag by one iteration, so that an iteration is a single pass over the rows.
type messages struct {
	similar, responsible, available [][]float64
	// support is a column's responsibility for itself plus its positive ones from other points.
	support []float64
	shares  [][]float64
	height  int
}

func newMessages(similar [][]float64) *messages {
	n := len(similar)
	m := &messages{similar: similar, responsible: square(n), available: square(n), support: make([]float64, n), height: max(16, (n+bands-1)/bands)}
	for from := 0; from < n; from += m.height {
		m.shares = append(m.shares, make([]float64, n))
	}
	return m
}

// iterate passes the messages once, and returns the points that are then exemplars.
func (m *messages) iterate(loop linalg.Loop, damping float64) (exemplars []int, err error) {
	err = linalg.Blocks(loop, len(m.similar), m.height, func(from, to int) {
		share := m.shares[from/m.height]
		clear(share)
		for i := from; i < to; i++ {
			m.updateRow(i, damping, share)
		}
	})
	clear(m.support)
	for _, share := range m.shares {
		floats.Add(m.support, share)
	}
	for k, support := range m.support {
		own := m.responsible[k][k]
		m.available[k][k] = damping*m.available[k][k] + (1-damping)*support
		m.support[k] += own
		if m.available[k][k]+own > 0 {
			exemplars = append(exemplars, k)
		}
	}
	return exemplars, err
}

// updateRow adds the row's positive responsibilities for other points to share.
func (m *messages) updateRow(i int, damping float64, share []float64) {
	similar := m.similar[i]
	n, rest := len(similar), 1-damping
	responsible, available, support, share := m.responsible[i][:n], m.available[i][:n], m.support[:n], share[:n]
	best, first, second := 0, math.Inf(-1), math.Inf(-1)
	for k, s := range similar {
		a := available[k]
		if k != i {
			a = damping*a + rest*negativePart(support[k]-positivePart(responsible[k]))
			available[k] = a
		}
		if v := s + a; v > second {
			if v > first {
				best, first, second = k, v, first
			} else {
				second = v
			}
		}
	}
	for k, s := range similar {
		rival := first
		if k == best {
			rival = second
		}
		r := damping*responsible[k] + rest*(s-rival)
		responsible[k] = r
		if r > 0 && k != i {
			share[k] += r
		}
	}
}

// positivePart and negativePart take half the time of max and min, which must look out for NaN.
func positivePart(x float64) float64 {
	if x > 0 {
		return x
	}
	return 0
}

func negativePart(x float64) float64 {
	if x < 0 {
		return x
	}
	return 0
}
