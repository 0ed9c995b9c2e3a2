package workflow

import (
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pollux/pollux/artifacts"
)

// A Trace tells where a member came from, for a stage that shows results to people. Like all that a task sees, it is in the key.
type Trace struct {
	// Set has the parameters that the run was given with --set.
	Set []Setting `json:"set,omitempty"`
	// Notes are those of the member's stage and of all before it, the earliest first, each after its stage's name.
	Notes []string `json:"notes,omitempty"`
}

// pinned returns the parameters from --set. A path keeps only its last part, as keys have no locations.
func (d *definition) pinned() (settings []Setting) {
	for _, p := range d.params {
		if p.value == nil || !strings.HasPrefix(p.value.Origin, "--set ") {
			continue
		}
		var values []string
		for _, element := range p.value.Elements() {
			value := webAddress.ReplaceAllStringFunc(element.Flat(), withoutCredentials)
			if p.kind == "path" || looksLikePath(value) {
				value = filepath.Base(value)
			}
			values = append(values, value)
		}
		settings = append(settings, Setting{p.name.Text, strings.Join(values, ", ")})
	}
	return settings
}

var webAddress = regexp.MustCompile(`[a-zA-Z][a-zA-Z0-9+.-]*://\S+`)

// withoutCredentials keeps a URL's scheme, host and path.
func withoutCredentials(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		scheme, _, _ := strings.Cut(address, "://")
		return scheme + "://…"
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

func (input binding) trace(s source, recordOf func(*node) *artifacts.Record) *Trace {
	trace := &Trace{Set: input.pinned}
	if s.node != nil {
		trace.Notes = notesUpTo(s.node, recordOf)
	}
	return trace
}

func notesUpTo(last *node, recordOf func(*node) *artifacts.Record) (notes []string) {
	seen := map[*node]bool{}
	var visit func(n *node)
	visit = func(n *node) {
		if seen[n] {
			return
		}
		seen[n] = true
		for _, up := range n.upstream() {
			visit(up)
		}
		if record := recordOf(n); record != nil {
			for _, note := range slices.Sorted(slices.Values(record.Notes)) {
				notes = append(notes, n.id+": "+note)
			}
		}
	}
	visit(last)
	return notes
}

// foldersAbove returns as few of the folders above a path as tell it from the input's others with its label.
func (input binding) foldersAbove(s source) string {
	for depth := 0; ; depth++ {
		above, isWhole := s.path.above(depth)
		hasTwin := slices.ContainsFunc(input.sources, func(other source) bool {
			if other.path == nil || other.path == s.path || other.label() != s.label() {
				return false
			}
			its, _ := other.path.above(depth)
			return its == above
		})
		if !hasTwin {
			return above
		} else if isWhole { // one folder under two spellings
			return ""
		}
	}
}

// above returns up to so many of the folders that the file or folder lies in, and whether there are no more.
func (p *pathInput) above(depth int) (folders string, isWhole bool) {
	parent, _ := filepath.Abs(p.root)
	if !p.lone {
		parent = filepath.Dir(parent)
	}
	parts := strings.Split(strings.Trim(parent, "/"), "/")
	return strings.Join(parts[max(0, len(parts)-depth):], "/"), depth >= len(parts)
}
