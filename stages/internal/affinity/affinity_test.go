package affinity

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/stages/internal/linalg"
	"github.com/pollux/pollux/stages/internal/stats"
)

func line(points ...float32) linalg.Matrix {
	return linalg.Matrix{Rows: len(points), Cols: 1, RowStep: 1, ColStep: 1, Data: points}
}

func TestCluster(t *testing.T) {
	for name, c := range map[string]struct {
		points linalg.Matrix
		want   []int
	}{
		"one":           {line(5), []int{0}},
		"all identical": {line(5, 5, 5), []int{0, 0, 0}},
		"two":           {line(1, 2), []int{0, 1}},
		"copies":        {line(1, 9, 1, 9, 9), []int{0, 1, 0, 1, 1}},
		"three groups":  {line(0, 100, 1, 101, 2, 103, 200, 201, 203), []int{0, 1, 0, 1, 0, 1, 2, 2, 2}},
	} {
		got, err := Cluster(linalg.Serial, c.points, 0.875, 200)
		golden.Must(t, err)
		if !slices.Equal(got.Cluster, c.want) || !got.Converged || got.Clusters != slices.Max(c.want)+1 {
			t.Errorf("%s: got %+v, want %v", name, got, c.want)
		}
	}
}

// Two exemplars stand for the first 44 iterations here, and cost nine times what seven or eight do.
func TestAPauseIsNotConvergence(t *testing.T) {
	points := make([]float32, 150)
	for i := range points {
		points[i] = float32(i)
	}
	got, err := Cluster(linalg.Serial, line(points...), 0.875, 200)
	if err != nil || !got.Converged || got.Clusters < 6 || got.Clusters > 9 {
		t.Fatal(got, err)
	}
}

func TestClustersAreRightThoughTheIterationsRunOut(t *testing.T) {
	for _, damping := range []float64{0.999, 0.5} {
		pairs, want := linalg.New(20, 30), make([]int, 20)
		for i := range want {
			want[i] = i / 2
			pairs.Set(i, i, 1)
			pairs.Set(i, 20+i/2, 3)
		}
		got, err := Cluster(linalg.Serial, pairs, damping, 16)
		if err != nil || got.Converged || !slices.Equal(got.Cluster, want) {
			t.Errorf("damping %g: %+v, %v", damping, got, err)
		}
	}
}

func TestSimilaritiesFollowTheDefinition(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{2, 3, 8, 9, 40} {
		points := make([][]float32, n)
		for i := range points {
			points[i] = slices.Repeat([]float32{5000}, 70)
			for range 20 {
				points[i][rng.IntN(70)] = float32(rng.IntN(3))
			}
		}
		want := square(n)
		for i, a := range points {
			for k, b := range points {
				for j := range a {
					want[i][k] -= math.Pow(float64(a[j]-b[j]), 2)
				}
			}
		}
		preference := stats.Median(slices.Concat(want...))
		got, err := similarities(linalg.Serial, points)
		golden.Must(t, err)
		for i := range n {
			want[i][i] = preference
			if !slices.EqualFunc(got[i], want[i], func(a, b float64) bool { return math.Abs(a-b) <= -1e-10*b }) {
				t.Fatalf("%d points, row %d: got %v, want %v", n, i, got[i], want[i])
			}
		}
	}
}
