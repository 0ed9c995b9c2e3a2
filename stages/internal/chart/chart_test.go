package chart

import (
	"bytes"
	"math"
	"strings"
	"testing"
)

func TestBoxHasTukeysNumbers(t *testing.T) {
	if got := BoxOf([]float64{40, 1, 2, 3, 4, 9}); got != (Box{1, 2.25, 3.5, 7.75, 9}) {
		t.Error(got)
	}
	if got := BoxOf([]float64{7}); got != (Box{7, 7, 7, 7, 7}) {
		t.Error(got)
	}
}

func TestAMissingValueLeavesNoMark(t *testing.T) {
	nan := math.NaN()
	xy := func(more ...Point) []byte {
		return XY{Lines: true, Panels: []Panel{{Series: []Series{{Points: append(more, Point{X: 1, Y: 2, Err: nan}, Point{X: 2, Y: 3})}}}}}.SVG()
	}
	if !bytes.Equal(xy(), xy(Point{X: 5, Y: nan}, Point{X: math.Inf(1), Y: 1})) || bytes.Contains(xy(), []byte("NaN")) {
		t.Error("a point that is not finite changes the plot")
	}
	rows := Rows{Keys: []Key{{"a", 0}, {"b", 1}}, Panels: []RowPanel{{Rows: []Row{{Value: 1, Err: nan}, {Value: nan}}}}}.SVG()
	if !bytes.Contains(rows, []byte("#0072B2")) || bytes.Contains(rows, []byte("#D55E00")) || bytes.Contains(rows, []byte("NaN")) {
		t.Errorf("only the first row should have a mark:\n%s", rows)
	}
}

func TestLongNamesKeepBothEnds(t *testing.T) {
	got := fit("start\x00"+strings.Repeat("長", 500)+"end", bodyText, 200)
	if !strings.HasPrefix(got, "start ") || !strings.HasSuffix(got, "end") || !strings.Contains(got, "…") || widthOf(got, bodyText) > 200 {
		t.Error(got)
	}
}
