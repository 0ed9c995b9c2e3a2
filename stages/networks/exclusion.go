package networks

import (
	"path"
	"slices"
	"strings"
)

// An exclusion remembers which of its patterns have not matched yet.
type exclusion struct {
	Patterns []string `json:"patterns"`
	Unused   []string `json:"unused"`
}

// matches tries a name whole, and each of its folders and its last part alone.
func (e *exclusion) matches(name string) (found bool) {
	for _, pattern := range e.Patterns {
		if slices.ContainsFunc(append(strings.Split(name, "/"), name, path.Dir(name)), func(part string) bool {
			matches, _ := path.Match(pattern, part)
			return matches && part != "."
		}) {
			found, e.Unused = true, slices.DeleteFunc(e.Unused, func(unused string) bool { return unused == pattern })
		}
	}
	return found
}
