package workflow

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pollux/pollux/workflow/internal/syntax"
)

// A scope substitutes the parameters of one point, and notes which swept ones it met.
type scope struct {
	*definition
	at      point
	reached map[string]bool
}

// settings returns the values of the swept parameters that were reached, in the sweep's order.
func (s scope) settings() (settings []Setting) {
	for i, a := range s.axes {
		for _, name := range a.params {
			if s.reached[name] {
				settings = append(settings, Setting{name, a.rows[s.row(s.at, i)][name].Flat()})
			}
		}
	}
	return settings
}

func (s scope) lookup(pos syntax.Pos, name string) *syntax.Node {
	if axis := s.axisOf(name); axis >= 0 {
		s.reached[name], s.axes[axis].used = true, true
		return s.axes[axis].rows[s.row(s.at, axis)][name]
	}
	p := s.param(pos, name)
	if p == nil {
		return nil
	}
	if p.value == nil {
		s.Add(p.name.Pos, "parameter %s has no value; give it one with --set %[1]s=...%s", name, parenthesised(p.help))
	}
	return p.value
}

var bareReference = regexp.MustCompile(`\$(\w+)`)

var reference = regexp.MustCompile(`^\$\w+$|\$\$\{|\$\{\w+\}`)

// substitute replaces $name and ${name}. It returns nil after a mistake. A value
// that starts with a parameter counts as coming from where that was set.
func (s scope) substitute(value *syntax.Node) *syntax.Node {
	if value == nil || value.IsFlag() || value.Kind != syntax.List && !strings.Contains(value.Text, "$") {
		return value
	}
	result, ok := *value, true
	result.Items = nil
	for _, item := range value.Items {
		switch substituted := s.substitute(item); {
		case substituted == nil:
			return nil
		case strings.HasPrefix(item.Text, "$"): // a parameter's list is spliced in, and its null left out
			result.Items = append(result.Items, substituted.Elements()...)
		default:
			result.Items = append(result.Items, substituted)
		}
	}
	if whole := reference.FindString(value.Text); whole != "" && !strings.Contains(whole, "{") {
		return s.lookup(value.Pos, whole[1:])
	}
	for _, match := range bareReference.FindAllStringSubmatch(value.Text, -1) {
		if slices.ContainsFunc(s.params, func(p *param) bool { return p.name.Text == match[1] }) {
			s.Add(value.Pos, "inside a text, write ${%s} for the parameter", match[1])
			return nil
		}
	}
	result.Text = reference.ReplaceAllStringFunc(value.Text, func(match string) string {
		if match == "$${" {
			return "${"
		}
		part := s.lookup(value.Pos, match[2:len(match)-1])
		if part != nil && part.Kind != syntax.Scalar {
			s.Add(value.Pos, "%s is a list or has no value, so it cannot be part of a text", match)
		}
		ok = ok && part != nil && part.Kind == syntax.Scalar
		if !ok {
			return ""
		}
		result.IsPath = result.IsPath || part.IsPath
		if part.IsPath && strings.HasPrefix(value.Text, match) {
			result.Pos = part.Pos
		}
		return part.Text
	})
	if !ok {
		return nil
	}
	return &result
}
