package syntax

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// A Pos is a place in a file or, if Line is 0, a flag on the command line.
type Pos struct {
	Origin       string
	Line, Column int
}

// IsFlag reports whether the place is the command line.
func (p Pos) IsFlag() bool { return p.Line == 0 }

func (p Pos) String() string {
	if p.IsFlag() {
		return p.Origin
	}
	return fmt.Sprintf("%s:%d:%d", p.Origin, p.Line, p.Column)
}

// A Problem is a mistake, with its likely fix.
type Problem struct {
	Pos
	Message string
}

// mostProblems keeps a report readable, and the search for suggestions short.
const mostProblems = 20

// Problems collects the mistakes in one source.
type Problems struct {
	Source string
	List   []Problem
}

// Add records a problem, once.
func (p *Problems) Add(pos Pos, format string, args ...any) {
	if problem := (Problem{pos, fmt.Sprintf(format, args...)}); !p.Full() && !slices.Contains(p.List, problem) {
		p.List = append(p.List, problem)
	}
}

// Full reports whether further problems would be dropped.
func (p *Problems) Full() bool { return len(p.List) >= mostProblems }

// Err returns p if it has a problem, and else nil.
func (p *Problems) Err() error {
	if len(p.List) == 0 {
		return nil
	}
	return p
}

// Error shows each problem above its line.
func (p *Problems) Error() string {
	slices.SortStableFunc(p.List, func(a, b Problem) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	var report []string
	lines := strings.Split(p.Source, "\n")
	for _, problem := range p.List {
		report = append(report, problem.String()+": "+problem.Message)
		if problem.Line > 0 && problem.Line <= len(lines) && len(lines[problem.Line-1]) <= 200 {
			report = append(report, "    "+strings.TrimRight(lines[problem.Line-1], "\r"), strings.Repeat(" ", 3+problem.Column)+"^")
		}
	}
	return strings.Join(report, "\n")
}

// Suggest returns the end of a message about an unknown name: the one probably meant, or else the choices.
func Suggest(name string, known []string) string {
	if before, _, ok := strings.Cut(name, ":"); ok && slices.Contains(known, before) {
		return "put a space after the colon"
	}
	best, least := "", max(2, len(name)/3)+1
	for _, candidate := range known {
		if d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); d < least && d < max(len(name), len(candidate)) {
			best, least = candidate, d
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf("did you mean %q?", best)
	case len(known) == 0:
		return "there are none"
	case len(known) > 30:
		known = append(slices.Clone(known[:30]), "...")
	}
	return "the choices are " + strings.Join(known, ", ")
}
