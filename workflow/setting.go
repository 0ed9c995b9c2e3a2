package workflow

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Setting is the value of a swept parameter.
type Setting struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

var unsafeInName = regexp.MustCompile(`[^\w.+\-\[\]]`)

// describe returns method=gemini,seed=1: a folder's name, different for different settings.
func describe(settings []Setting) string {
	parts := make([]string, len(settings))
	for i, s := range settings {
		parts[i] = s.Name + "=" + unsafeInName.ReplaceAllStringFunc(s.Value, func(char string) string { return fmt.Sprintf("%%%X", char) })
	}
	text := strings.Join(parts, ",")
	if len(text) > 200 {
		return fmt.Sprintf("%.180s~%.8x", text, sha256.Sum256([]byte(text)))
	}
	return text
}

// agrees reports whether the settings have the wanted values, where they have any.
func agrees(settings, wanted []Setting) bool {
	return !slices.ContainsFunc(wanted, func(w Setting) bool {
		return slices.ContainsFunc(settings, func(s Setting) bool { return s.Name == w.Name && !sameValue(s.Value, w.Value) })
	})
}

func sameValue(a, b string) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return a == b || errX == nil && errY == nil && x == y
}

func has(settings []Setting, name string) bool {
	return slices.ContainsFunc(settings, func(s Setting) bool { return s.Name == name })
}
