package main

import (
	"strings"
	"testing"

	"github.com/pollux/pollux/stages"
)

func TestEveryTypeThatComputesIsTimed(t *testing.T) {
	timed := map[string]bool{}
	for _, c := range everyStage {
		timed[c.uses] = true
	}
	for _, typ := range stages.All() {
		if !timed[typ.Name] && !strings.HasPrefix(typ.Name, "download") {
			t.Errorf("everyStage lacks %s", typ.Name)
		}
	}
}
