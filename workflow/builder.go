package workflow

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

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
	b.failed = b.failed || value == nil
	if value == nil || value.Kind == syntax.Null {
		return nil
	}
	return value
}

func (b *builder) build() *node {
	n := &node{name: b.def.name.Text, typ: commandType, export: true}
	fields := b.commandInputs()
	if uses := b.value(b.def.body, "uses"); uses != nil {
		n.typ = b.types.Find(uses.Text)
		if n.typ == nil {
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
		n.deadline, err = ParseDuration(v.Text)
		if err == nil && n.deadline == 0 {
			return fmt.Errorf("must be more than %s", v.Text)
		}
		return err
	})
}

func parenthesised(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}
