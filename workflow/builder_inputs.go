package workflow

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pollux/pollux/workflow/internal/syntax"
)

// input resolves an input at every gathered point.
func (b *builder) input(f Field) binding {
	input, in := binding{Field: f}, b.def.body.Get("in")
	if f.Traced {
		input.pinned = b.pinned()
	}
	written := cmp.Or(in, &syntax.Node{}).Get(f.Name)
	type identity struct {
		node        *node
		file, sweep string
		path        *pathInput
	}
	seen := map[identity]bool{}
	for at := range b.across(b.scope.at, b.gathered) {
		outer := scope{b.definition, at, map[string]bool{}}
		value := outer.substitute(written)
		if value == nil && written != nil {
			b.failed = true
			return input
		}
		input.several = input.several || value != nil && value.Kind == syntax.List
		for _, element := range value.Elements() {
			s, ok := b.source(f, element, at)
			if !ok {
				b.failed = true
				return input
			}
			s.sweep = b.divide(outer, s.node)
			if id := (identity{s.node, s.file, describe(s.sweep), s.path}); !seen[id] {
				seen[id], input.sources = true, append(input.sources, s)
			}
		}
	}
	// A stage that gathers gets other stages as lists, however few values the sweep has today.
	gathers := len(b.def.body.Get("gather").Elements()) > 0 && slices.ContainsFunc(input.sources, func(s source) bool { return s.node != nil || len(s.sweep) > 0 })
	input.several = f.IsList && (input.several || gathers)
	if len(input.sources) == 0 && f.Required {
		b.missing(f, "in")
	} else if len(input.sources) > 1 && !f.IsList {
		b.fail(written.Pos, "%s takes one input, not a list or a gathered sweep", f.Name)
	}
	return input
}

// divide sorts the swept parameters that reach a source: it returns the gathered ones, and lets the others reach this stage.
func (b *builder) divide(outer scope, from *node) []Setting {
	gathered := scope{b.definition, outer.at, map[string]bool{}}
	for _, s := range slices.Concat(outer.settings(), cmp.Or(from, &node{}).sweep) {
		if slices.Contains(b.gathered, b.axisOf(s.Name)) {
			gathered.reached[s.Name] = true
		} else {
			b.scope.reached[s.Name] = true
		}
	}
	settings := gathered.settings()
	for i, s := range settings {
		if b.param(syntax.Pos{}, s.Name).kind == "path" { // these enter the key, which has no location
			settings[i].Value = filepath.Base(s.Value)
		}
	}
	return settings
}

func (b *builder) source(f Field, value *syntax.Node, at point) (source, bool) {
	if value.Kind != syntax.Scalar || value.Text == "" {
		b.fail(value.Pos, "%s must name a stage, a file of a stage, or a path", f.Name)
		return source{}, false
	}
	name, file, _ := strings.Cut(value.Text, "/")
	def := b.byName[name]
	if value.IsPath || looksLikePath(value.Text) || def == nil && value.IsFlag() && (pathExists(value.Text) || strings.ContainsAny(value.Text, "/*")) {
		return b.pathSource(f, value)
	}
	if def == nil {
		fix := "to mean the file, write ./" + value.Text
		if !pathExists(b.locate(value)) && !b.Full() {
			fix = syntax.Suggest(name, b.stageNames()) + " (a path starts with ./)"
		}
		b.fail(value.Pos, "%s: there is no stage %q; %s", f.Name, name, fix)
		return source{}, false
	}
	if b.open[def] {
		cycle := append(slices.Clone(b.trail[slices.Index(b.trail, name):]), name)
		b.fail(value.Pos, "a cycle: %s; remove one of these inputs", strings.Join(cycle, " reads "))
		return source{}, false
	}
	s := source{node: b.instantiate(def, at), file: file}
	if s.node == nil {
		return s, false
	}
	problem := b.mismatch(f, s)
	if problem != "" {
		b.fail(value.Pos, "%s %s", f.Name, problem)
	}
	return s, problem == ""
}

// mismatch says why an input cannot take a stage's artifact, if it cannot.
func (b *builder) mismatch(f Field, s source) string {
	from, takesFiles := s.node.typ, f.File != "" || slices.Contains(f.Kinds, KindFiles)
	var results []string
	for _, r := range from.Results {
		results = append(results, r.Name)
	}
	switch {
	case s.file != "" && !from.IsResult(s.file):
		return fmt.Sprintf("names %q, which stage %q does not write; %s", s.file, s.node.name, syntax.Suggest(s.file, results))
	case s.file == "" && f.File != "" && !from.IsResult(f.File) && from.Makes != KindFiles:
		fix := "give it a file"
		if results != nil {
			fix = fmt.Sprintf("name one of its results, as in %s/%s, or %s", s.node.name, results[0], fix)
		}
		if makers := slices.DeleteFunc(slices.Clone(b.types), func(t *Type) bool { return t.Makes == KindFiles || !t.IsResult(f.File) }).Names(); makers != nil {
			fix += " or a stage that uses " + strings.Join(makers, " or ")
		}
		return fmt.Sprintf("needs %s, which stage %q does not write; %s", f.File, s.node.name, fix)
	case s.file == "" && slices.Contains(f.Kinds, from.Makes), takesFiles && (f.File != "" || s.file != ""), slices.Contains(f.Kinds, KindAny):
		return ""
	case takesFiles && results != nil:
		return fmt.Sprintf("takes files, and stage %q makes %s; name one of them, as in %[1]s/%[3]s", s.node.name, from.Makes, results[0])
	case s.file != "":
		return fmt.Sprintf("takes a whole stage that uses %s, not one file", b.types.makers(f.Kinds))
	}
	return fmt.Sprintf("must be of kind %s, but stage %q makes %s; give it a stage that uses %s", strings.Join(f.Kinds, " or "), s.node.name, from.Makes, b.types.makers(f.Kinds))
}

// locate finds a path from the workflow's folder or, for a flag, the working folder.
func (c *compiler) locate(value *syntax.Node) string {
	// A shell leaves the ~ in --set name=~/data as it is.
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(value.Text, "~/") {
		return filepath.Join(home, value.Text[2:])
	}
	if value.IsFlag() || filepath.IsAbs(value.Text) {
		return filepath.Clean(value.Text)
	}
	return filepath.Join(c.folder, value.Text)
}

func (b *builder) pathSource(f Field, value *syntax.Node) (source, bool) {
	located := b.locate(value)
	if b.paths[located] == nil {
		b.paths[located] = findFiles(located)
	}
	p := b.paths[located]
	switch {
	case p.err != nil:
		b.fail(value.Pos, "%s: %v", f.Name, p.err)
	case p.exported != nil && slices.Contains(f.Kinds, p.exported.Kind):
		return source{path: p}, true
	case len(p.names) == 0:
		b.fail(value.Pos, "%s: the folder %s has no files", f.Name, located)
	case f.isOneFile() && len(p.names) > 1 && !slices.Contains(p.names, f.File):
		b.fail(value.Pos, "%s takes one file, but %s has %d; name one, such as %s", f.Name, located, len(p.names), p.names[0])
	case f.File == "" && !slices.Contains(f.Kinds, KindFiles) && !slices.Contains(f.Kinds, KindAny):
		b.fail(value.Pos, "%s must be of kind %s, not plain files; give it a stage that uses %s, or that stage's folder of results",
			f.Name, strings.Join(f.Kinds, " or "), b.types.makers(f.Kinds))
	default:
		return source{path: p}, true
	}
	return source{}, false
}
