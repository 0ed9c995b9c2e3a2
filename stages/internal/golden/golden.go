// Package golden gives tests the reference answers, and the real data if there is any.
package golden

import (
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/pollux/pollux/stages/internal/table"
)

// Path locates a reference file.
func Path(name string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(here), "testdata", name)
}

// RealData locates a file under POLLUX_DATA, or skips the test.
func RealData(t testing.TB, name string) string {
	t.Helper()
	if os.Getenv("POLLUX_DATA") == "" {
		t.Skip("POLLUX_DATA is not set")
	}
	return filepath.Join(os.Getenv("POLLUX_DATA"), name)
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Read parses a file.
func Read[T any](t testing.TB, path string, parse func(string, io.Reader) (T, error)) T {
	t.Helper()
	f, err := os.Open(path)
	Must(t, err)
	defer f.Close()
	result, err := parse(path, f)
	Must(t, err)
	return result
}

// Matrix reads a reference table of numbers.
func Matrix(t testing.TB, name string) table.Matrix { return Read(t, Path(name), table.ReadMatrix) }

// A Tolerance is met by a difference within either bound.
type Tolerance struct {
	Absolute, Relative float64
	// AnySign lets each column be negated.
	AnySign bool
}

// Compare fails the test unless the tables have the same names, and values within the tolerance.
func Compare(t testing.TB, got, want table.Matrix, tolerance Tolerance) {
	t.Helper()
	if !slices.Equal(got.RowNames, want.RowNames) || !slices.Equal(got.ColNames, want.ColNames) {
		t.Fatalf("the table is %v by %v, want %v by %v", got.RowNames, got.ColNames, want.RowNames, want.ColNames)
	}
	for j, column := range want.ColNames {
		sign, dot := 1.0, float32(0)
		for i := range want.RowNames {
			dot += got.Values.At(i, j) * want.Values.At(i, j)
		}
		if tolerance.AnySign && dot < 0 {
			sign = -1
		}
		for i, row := range want.RowNames {
			g, w := sign*float64(got.Values.At(i, j)), float64(want.Values.At(i, j))
			if !(math.Abs(g-w) <= max(tolerance.Absolute, tolerance.Relative*math.Abs(w))) {
				t.Fatalf("(%s, %s) is %g, want %g", row, column, g, w)
			}
		}
	}
}
