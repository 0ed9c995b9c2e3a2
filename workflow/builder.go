package workflow

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/pollux/pollux/workflow/internal/syntax"
)

// A builder checks one stage at one point, and makes its node.
type builder struct {
	*compiler
	def      *stageDef
	gathered []int
	scope    scope
	failed   bool
}

func (b *builder) fail(pos syntax.Pos, format string, args ...any) {
	b.failed = true
	if pos.IsFlag() && b.def.name.IsFlag() { // a lone stage, from flags
		b.Add(pos, format, args...)
	} else {
		b.Add(pos, "stage %q: %s", b.def.name.Text, fmt.Sprintf(format, args...))
	}
}

// value returns the named entry of a mapping after substitution, or nil.
func (b *builder) value(mapping *syntax.Node, name string) *syntax.Node {
	if mapping == nil || mapping.Get(name) == nil {
		return nil
	}
	value := b.scope.substitute(mapping.Get(name))
	if b.failed = b.failed || value == nil; value == nil || value.Kind == syntax.Null {
		return nil
	}
	return value
}

func (b *builder) build() *node {
	n := &node{name: b.def.name.Text, typ: commandType, export: true}
	fields := b.commandInputs()
	if uses := b.value(b.def.body, "uses"); uses != nil {
		if n.typ = b.types.Find(uses.Text); n.typ == nil {
			b.fail(uses.Pos, "unknown stage type %q; %s", uses.Text, syntax.Suggest(uses.Text, b.types.Names()))
			return nil
		}
		n.spec, fields, n.export = b.parameters(n.typ), n.typ.Fields(), !n.typ.Unexported
	} else if b.def.body.Get("run") != nil {
		n.spec = b.command()
	} else if !b.failed {
		b.fail(b.def.name.Pos, "uses needs a stage type; %s", syntax.Suggest("", b.types.Names()))
	}
	b.settings(n)
	for _, axis := range b.gathered {
		for _, name := range b.axes[axis].params {
			if b.scope.reached[name] {
				b.fail(b.def.body.Get("gather").Pos, "it gathers every value of %s, so only its inputs can use $%[1]s", name)
			}
		}
	}
	for _, f := range fields {
		if f.IsInput {
			input := b.input(f)
			if at := slices.IndexFunc(n.inputs, func(other binding) bool { return other.Name == f.Beside }); at >= 0 && input.sources == nil {
				input.sources, input.implied = n.inputs[at].sources, true
			}
			if len(input.sources) > 0 {
				n.inputs = append(n.inputs, input)
			}
		}
	}
	if b.failed {
		return nil
	}
	return n
}

// parameters fills in a Spec, and complains of names under in and with that it lacks.
func (b *builder) parameters(typ *Type) any {
	spec, names := reflect.New(reflect.TypeOf(typ.Spec)).Elem(), map[string][]string{}
	for _, f := range typ.Fields() {
		if f.IsInput {
			names["in"] = append(names["in"], f.Name)
			continue
		}
		names["with"] = append(names["with"], f.Name)
		value := b.value(b.def.body.Get("with"), f.Name)
		if value == nil && f.Required {
			b.missing(f, "with")
		} else if value != nil && value.IsPath {
			b.fail(value.Pos, "%s is given a path, whose content the cache could not follow; files go under in", f.Name)
		} else if err := f.set(spec, value); err != nil {
			b.fail(cmp.Or(value, b.def.name).Pos, "%s %v", f.Name, err)
		}
	}
	for _, section := range [][3]string{{"in", "input", "with"}, {"with", "parameter", "in"}} {
		for _, key := range cmp.Or(b.def.body.Get(section[0]), &syntax.Node{}).Keys {
			if slices.Contains(names[section[2]], key.Text) {
				b.fail(key.Pos, "%s belongs under %s", key.Text, section[2])
			} else if !slices.Contains(names[section[0]], key.Text) {
				b.fail(key.Pos, "unknown %s %q; %s", section[1], key.Text, syntax.Suggest(key.Text, names[section[0]]))
			}
		}
	}
	if checker, ok := spec.Interface().(Checker); ok && !b.failed {
		if err := checker.Check(); err != nil {
			b.fail(b.def.name.Pos, "%v", err)
		}
	}
	return spec.Interface()
}

// missing stays quiet after another mistake, which is often this one's cause.
func (b *builder) missing(f Field, section string) {
	if b.failed {
		return
	}
	if b.def.name.IsFlag() {
		b.fail(b.def.name.Pos, "%s is required%s", f.Flag(), parenthesised(f.Help))
	} else {
		b.fail(b.def.name.Pos, "add %s under %s%s", f.Name, section, parenthesised(f.Help))
	}
}

// settings reads the fields that say how to run, which never enter a key.
func (b *builder) settings(n *node) {
	read := func(mapping *syntax.Node, name string, parse func(*syntax.Node) error) {
		if value := b.value(mapping, name); value != nil {
			if err := parse(value); err != nil {
				b.fail(value.Pos, "%s %v", name, err)
			}
		}
	}
	body, resources := b.def.body, b.def.body.Get("resources")
	read(body, "export", func(v *syntax.Node) (err error) { n.export, err = parseAs[bool](v, ""); return err })
	read(body, "retries", func(v *syntax.Node) (err error) { n.retries, err = parseAs[int](v, "0"); return err })
	read(resources, "cpus", func(v *syntax.Node) (err error) { n.needs.CPUs, err = parseAs[int](v, "1"); return err })
	read(resources, "gpus", func(v *syntax.Node) (err error) { n.gpus, err = parseAs[int](v, "0"); return err })
	read(resources, "memory", func(v *syntax.Node) (err error) { n.needs.Memory, err = ParseBytes(v.Text); return err })
	read(resources, "time", func(v *syntax.Node) (err error) {
		if n.deadline, err = ParseDuration(v.Text); err == nil && n.deadline == 0 {
			return fmt.Errorf("must be more than %s", v.Text)
		}
		return err
	})
}

// ParseBytes reads a size with its unit.
func ParseBytes(text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	if err != nil || size > 1<<62 || strings.Contains(text, ",") || size > 0 && strings.Trim(text, "0123456789. ") == "" {
		return 0, fmt.Errorf("must be a size with a unit, such as 500MB or 8GiB, not %q", text)
	}
	return int64(size), nil
}

// ParseDuration reads a time with its unit, which may be d for days.
func ParseDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(text)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		duration, err = time.ParseDuration(days + "h")
		duration = 24 * min(duration, 100_000*time.Hour)
	}
	if err != nil || duration < 0 {
		return 0, fmt.Errorf("must be a time with a unit, such as 90s, 1h30m or 7d, not %q", text)
	}
	return duration, nil
}

// input resolves an input at every gathered point.
func (b *builder) input(f Field) binding {
	input, in := binding{Field: f}, b.def.body.Get("in")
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
