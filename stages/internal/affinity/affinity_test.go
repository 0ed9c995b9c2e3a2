package affinity

import (
	"slices"
	"testing"

	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/stages/internal/linalg"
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

func TestRunningOutOfIterationsShows(t *testing.T) {
	got, err := Cluster(linalg.Serial, line(0, 100, 1, 101, 2, 103), 0.99, 16)
	if err != nil || got.Converged {
		t.Fatal(got, err)
	}
}
