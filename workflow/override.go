package workflow

import (
	"slices"
	"strings"

	"github.com/pollux/pollux/workflow/internal/syntax"
)

// override applies --set and --sweep.
func (d *definition) override(sets, sweeps []string) {
	parse := func(flag, argument string) (p *param, value *syntax.Node) {
		name, text, ok := strings.Cut(argument, "=")
		value = &syntax.Node{Pos: syntax.Pos{Origin: flag + " " + name}, Kind: syntax.Scalar, Text: text}
		if !ok {
			d.Add(value.Pos, "expected name=value")
			return nil, nil
		}
		return d.param(value.Pos, name), value
	}
	for _, argument := range sweeps {
		if p, value := parse("--sweep", argument); p != nil {
			values := flagList(value.Pos, value.Text)
			if !d.narrow(p, values) {
				d.readAxis(&syntax.Node{Pos: value.Pos, Kind: syntax.Scalar, Text: p.name.Text}, &syntax.Node{Pos: value.Pos, Kind: syntax.List, Items: values})
			}
		}
	}
	for _, argument := range sets {
		if p, value := parse("--set", argument); p != nil {
			if strings.HasPrefix(value.Text, "[") && strings.HasSuffix(value.Text, "]") && p.kind != "string" {
				value = &syntax.Node{Pos: value.Pos, Kind: syntax.List, Items: flagList(value.Pos, value.Text)}
			}
			if slices.ContainsFunc(sweeps, func(sweep string) bool { return strings.HasPrefix(sweep, p.name.Text+"=") }) {
				d.Add(value.Pos, "%s is under --sweep too; give one or the other", p.name.Text)
			}
			p.value = d.checked(p, value)
			d.narrow(p, []*syntax.Node{value})
		}
	}
}

// narrow limits the sweep over a parameter to some values. If it is the first of
// several that vary together, it keeps just the rows with those values, and returns true.
// Otherwise it takes the parameter out of the sweep.
func (d *definition) narrow(p *param, values []*syntax.Node) bool {
	name, at := p.name.Text, d.axisOf(p.name.Text)
	if at < 0 {
		return false
	}
	a, wanted := d.axes[at], map[string]bool{}
	for _, value := range values {
		wanted[value.Flat()] = true
	}
	rows := slices.DeleteFunc(slices.Clone(a.rows), func(row map[string]*syntax.Node) bool { return !wanted[row[name].Flat()] })
	// Only the first parameter of a row names it: a dim that one row happens to have is still meant for all.
	if len(a.params) > 1 && a.names[1] == name && len(values) > 0 {
		var choices []string
		for _, row := range a.rows {
			choices = append(choices, row[name].Flat())
		}
		for _, value := range values {
			if !slices.Contains(choices, value.Flat()) {
				d.Add(value.Pos, "no row of the sweep over %s has %s %q; %s", a.label.Text, name, value.Flat(), syntax.Suggest(value.Flat(), choices))
				return true
			}
		}
		a.rows = rows
		return true
	}
	a.params = slices.DeleteFunc(a.params, func(other string) bool { return other == name })
	if len(a.params) == 0 {
		a.rows = a.rows[:1]
	}
	return false
}

// readSingle makes a workflow of one stage from its flags.
func (d *definition) readSingle(typ *Type, flags []string) {
	scalar := func(origin, text string) *syntax.Node {
		return &syntax.Node{Pos: syntax.Pos{Origin: origin}, Kind: syntax.Scalar, Text: text}
	}
	add := func(to *syntax.Node, key, value *syntax.Node) {
		to.Keys, to.Items = append(to.Keys, key), append(to.Items, value)
	}
	command := "pollux stage " + typ.Name
	body, in, with := &syntax.Node{Kind: syntax.Map}, &syntax.Node{Kind: syntax.Map}, &syntax.Node{Kind: syntax.Map}
	for _, f := range typ.Fields() {
		var values []*syntax.Node
		for _, flag := range flags {
			if text, ok := strings.CutPrefix(flag, f.Name+"="); ok {
				values = append(values, scalar(f.Flag(), text))
				values[len(values)-1].IsPath = f.IsInput
			}
		}
		section := with
		if f.IsInput {
			section = in
		}
		if len(values) == 1 {
			add(section, scalar(f.Flag(), f.Name), values[0])
		} else if len(values) > 1 {
			add(section, scalar(f.Flag(), f.Name), &syntax.Node{Pos: values[0].Pos, Kind: syntax.List, Items: values})
		}
	}
	add(body, scalar(command, "uses"), scalar(command, typ.Name))
	add(body, scalar(command, "export"), scalar(command, "true"))
	add(body, scalar(command, "in"), in)
	add(body, scalar(command, "with"), with)
	d.name = typ.Name
	d.readStage(scalar(command, typ.Name), body)
}
