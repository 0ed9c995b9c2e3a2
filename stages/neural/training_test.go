package neural

import (
	"strings"
	"testing"
)

func TestALossThatBlowsUpMustEndWellBelowItsStart(t *testing.T) {
	for _, c := range []struct {
		losses    []float64
		note, err string
	}{
		{[]float64{1, 3, 0.95}, "", ""},
		{[]float64{1, 900, 0.3}, "the loss rose from 1 to 900 before it fell to 0.3", ""},
		{[]float64{1, 900, 0.93}, "", "training diverged: the loss rose from 1 to 900, and came back only to 0.93"},
		{[]float64{1, 2, 3}, "", "training diverged: the loss rose from 1 to 3"},
	} {
		note, err := judge(1, c.losses)
		failure := ""
		if err != nil {
			failure, _, _ = strings.Cut(err.Error(), ";")
		}
		if note, _, _ = strings.Cut(note, ";"); note != c.note || failure != c.err {
			t.Errorf("%v: %q, %v", c.losses, note, err)
		}
	}
}
