package geometry

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/stages/internal/linalg"
)

var nan = float32(math.NaN())

func matrix(cols int, values ...float32) linalg.Matrix {
	return linalg.Matrix{Rows: len(values) / cols, Cols: cols, RowStep: cols, ColStep: 1, Data: values}
}

func newRand() *rand.Rand { return rand.New(rand.NewPCG(1, 0)) }

// blobs puts row i near centre i%count.
func blobs(rows, cols, count int) linalg.Matrix {
	rng := newRand()
	m, centres := linalg.Random(rng, rows, cols, 1), linalg.Random(rng, count, cols, 3)
	for at := range rows * cols {
		m.Row(at / cols)[at%cols] += centres.At(at/cols%count, at%cols)
	}
	return m
}

func apart(a, b Point) float64 { return math.Hypot(a[0]-b[0], a[1]-b[1]) }

func TestPCAAgreesWithTheSVD(t *testing.T) {
	for _, shape := range [][2]int{{3, 2}, {200, 70}, {70, 200}} {
		m, dense := blobs(shape[0], shape[1], 4), mat.NewDense(shape[0], shape[1], nil)
		dense.Apply(func(i, j int, _ float64) float64 { return float64(m.At(i, j)) }, dense)
		var pc stat.PC
		var axes, want mat.Dense
		pc.PrincipalComponents(dense, nil)
		pc.VectorsTo(&axes)
		want.Mul(dense, &axes)
		scores, shares, err := PCA(linalg.Serial, m)
		golden.Must(t, err)
		variances := pc.VarsTo(nil)
		for k := range 2 {
			if share := variances[k] / mat.Sum(mat.NewVecDense(len(variances), variances)); !(math.Abs(shares[k]-share) < 1e-4) {
				t.Errorf("%v: component %d has the share %g, want %g", shape, k, shares[k], share)
			}
			column := mat.Col(nil, k, &want)
			mean := stat.Mean(column, nil)
			sign := math.Copysign(1, scores[0][k]*(column[0]-mean))
			for i, v := range column {
				if !(math.Abs(sign*scores[i][k]-(v-mean)) < 0.01) {
					t.Fatalf("%v: score (%d, %d) is %g, want ±%g", shape, i, k, scores[i][k], v-mean)
				}
			}
		}
	}
}

func TestPCATakesAMissingValueAsTheMean(t *testing.T) {
	scores, shares, err := PCA(linalg.Serial, matrix(2, 9, 5, 9, 5, nan, 5, 12, nan))
	golden.Must(t, err)
	for i, want := range []float64{-1, -1, 0, 2} {
		if !(apart(scores[i], Point{want, 0}) < 1e-4) || math.Abs(shares[0]-1) > 1e-5 {
			t.Fatal(scores, shares)
		}
	}
}

func TestClusterJoinsByAverageLinkage(t *testing.T) {
	tree := Cluster(matrix(1, 0, 10, 1, 14, 3))
	heights := []float64{tree.Left.Left.Height, tree.Left.Height, tree.Right.Height, tree.Height}
	if !slices.Equal(tree.Rows, []int{0, 2, 4, 1, 3}) || !slices.EqualFunc(heights, []float64{1, 2.5, 4, 12 - 4.0/3}, func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }) {
		t.Error(tree.Rows, heights)
	}
	// As zeros, the missing values would join the first two rows.
	if tree = Cluster(matrix(2, 1, nan, 0, 0, 1, 9, nan, nan)); !slices.Equal(tree.Left.Left.Rows, []int{0, 2}) || math.IsNaN(tree.Height) {
		t.Error(tree.Rows, tree.Height)
	}
}

func TestNeighboursAreTheNearestAndHaveThePerplexity(t *testing.T) {
	m := blobs(1700, 5, 3)
	links, err := nearest(linalg.Serial, m, 30)
	golden.Must(t, err)
	for i := 0; i < m.Rows; i += 97 {
		var distances []float64
		for k := range m.Rows {
			distances = append(distances, Distance(m.Row(i), m.Row(k)))
		}
		slices.Sort(distances)
		calibrate(links[i], 10)
		var weights []float64
		for rank, l := range links[i] {
			if weights = append(weights, float64(l.value)); math.Abs(Distance(m.Row(i), m.Row(int(l.to)))-distances[rank+1]) > 1e-4 {
				t.Fatalf("row %d has the wrong neighbour %d", i, rank)
			}
		}
		if perplexity := math.Exp(stat.Entropy(weights)); !(math.Abs(perplexity-10) < 0.01) {
			t.Errorf("row %d has the perplexity %g", i, perplexity)
		}
	}
}

func TestRepulsionIsNearTheExactSum(t *testing.T) {
	rng, points := newRand(), make([]Point, 1000)
	for i := range points {
		points[i] = Point{10 * rng.NormFloat64(), 10 * rng.NormFloat64()}
	}
	var space cells
	space.build(points)
	var wrong, total, kernels, wantKernels float64
	for _, p := range points {
		want, wantKernel := Point{}, -1.0
		for _, o := range points {
			q := 1 / (1 + math.Pow(apart(p, o), 2))
			want, wantKernel = Point{want[0] + q*q*(p[0]-o[0]), want[1] + q*q*(p[1]-o[1])}, wantKernel+q
		}
		got, kernel := space.repulsion(p)
		wrong, total, kernels, wantKernels = wrong+apart(got, want), total+apart(want, Point{}), kernels+kernel, wantKernels+wantKernel
	}
	if !(wrong < 0.1*total && math.Abs(kernels/wantKernels-1) < 0.05) {
		t.Errorf("the forces are off by %g of their size, and the kernels add up to %g, want %g", wrong/total, kernels, wantKernels)
	}
}

// Twenty blobs in 30 dimensions overlap in their first two principal components.
func TestTSNEKeepsNeighboursTogether(t *testing.T) {
	for _, c := range [][2]int{{12, 2}, {800, 20}} {
		points, err := TSNE(linalg.Serial, blobs(c[0], 30, c[1]), newRand())
		golden.Must(t, err)
		order := newRand().Perm(len(points))
		for i, p := range points {
			slices.SortFunc(order, func(a, b int) int { return cmp.Compare(apart(p, points[a]), apart(p, points[b])) })
			if slices.ContainsFunc(order[:c[0]/c[1]], func(k int) bool { return k%c[1] != i%c[1] }) {
				t.Fatalf("of %d points, number %d is nearer another blob than some of its own", c[0], i)
			}
		}
	}
}

func TestTSNEPlacesFewOrEqualRows(t *testing.T) {
	for _, m := range []linalg.Matrix{matrix(1, 1), matrix(1, 1, 2), matrix(2, 1, 1, 1, 1, 3, 3), linalg.New(200, 3)} {
		points, err := TSNE(linalg.Serial, m, newRand())
		if err != nil || len(points) != m.Rows || slices.ContainsFunc(points, func(p Point) bool { return !(apart(p, Point{}) < 1e4) }) {
			t.Error(points, err)
		}
	}
}

func BenchmarkTSNE(b *testing.B) {
	m := blobs(20_000, 128, 100)
	for b.Loop() {
		_, err := TSNE(linalg.Serial, m, newRand())
		golden.Must(b, err)
	}
}
