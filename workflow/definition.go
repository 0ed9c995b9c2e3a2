package workflow

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pollux/pollux/workflow/internal/syntax"
)

// A Request is all that was asked for, as plain data.
type Request struct {
	// File names the workflow in messages, Source is its text, and its paths start from Folder.
	File   string `json:"file,omitempty"`
	Source string `json:"source,omitempty"`
	Folder string `json:"folder,omitempty"`
	// Type, in place of a workflow, asks for one stage, whose inputs and parameters are in Set.
	Type string `json:"type,omitempty"`
	// Set has name=value, and Sweep name=a,b. Their paths start from the working folder.
	Set   []string `json:"set,omitempty"`
	Sweep []string `json:"sweep,omitempty"`
	// Stages, if any, limit the run to those and what they need.
	Stages []string `json:"stages,omitempty"`
}

// A definition is a workflow as it was written.
type definition struct {
	syntax.Problems
	name   string
	params []*param
	axes   []*axis
	stages []*stageDef
	byName map[string]*stageDef
	checks []check
}

type param struct {
	name       *syntax.Node
	kind, help string
	value      *syntax.Node // nil until a required parameter is set
}

type stageDef struct {
	name *syntax.Node
	body *syntax.Node
	lazy bool
}

var (
	paramTypes = []string{"path", "string", "int", "float", "bool"}
	paramName  = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	stageName  = regexp.MustCompile(`^\w[\w.-]{0,99}$`)
)

// mapping reports whether n is a mapping, and complains if it is something else, or has keys besides the known ones.
func (d *definition) mapping(n *syntax.Node, what string, known ...string) bool {
	if n == nil || n.Kind == syntax.Null {
		return false
	}
	if n.Kind != syntax.Map {
		d.Add(n.Pos, "%s must be a mapping of names to values", what)
		return false
	}
	for _, key := range n.Keys {
		if known != nil && !slices.Contains(known, key.Text) {
			d.Add(key.Pos, "%s: unknown field %q; %s", what, key.Text, syntax.Suggest(key.Text, known))
		}
	}
	return true
}

func (d *definition) text(n *syntax.Node, what string) string {
	if n == nil {
		return ""
	}
	if n.Kind != syntax.Scalar {
		d.Add(n.Pos, "%s must be text", what)
	}
	return n.Text
}

func (d *definition) read(root *syntax.Node) {
	if !d.mapping(root, "the workflow", namesOf(workflowKeys)...) && d.Err() != nil {
		return
	}
	if name := d.text(root.Get("name"), "name"); name != "" {
		d.name = name
	}
	d.text(root.Get("description"), "description")
	if params := root.Get("params"); d.mapping(params, "params") {
		for i, name := range params.Keys {
			d.readParam(name, params.Items[i])
		}
	}
	if sweep := root.Get("sweep"); d.mapping(sweep, "sweep") {
		for i, label := range sweep.Keys {
			d.readAxis(label, sweep.Items[i])
		}
	}
	stages := root.Get("stages")
	if !d.mapping(stages, "stages") || len(stages.Keys) == 0 {
		if d.Err() == nil {
			d.Add(root.Pos, "the workflow has no stages; list them under stages")
		}
		return
	}
	folded := map[string]string{} // results' folders must differ on macOS too
	for _, name := range ownFiles {
		folded[name] = name
	}
	for i, name := range stages.Keys {
		if other, clash := folded[strings.ToLower(name.Text)]; clash {
			d.Add(name.Pos, "the results of stage %q would be in the way of %s; rename it", name.Text, other)
		}
		folded[strings.ToLower(name.Text)] = name.Text
		d.readStage(name, stages.Items[i])
	}
}

func (d *definition) readParam(name, value *syntax.Node) {
	p, what := &param{name: name, value: value}, "parameter "+name.Text
	if !paramName.MatchString(name.Text) {
		d.Add(name.Pos, "a parameter's name is letters, digits and _, unlike %q", name.Text)
	}
	if value.Kind == syntax.Map {
		d.mapping(value, what, namesOf(paramKeys)...)
		p.kind, p.help, p.value = d.text(value.Get("type"), "type"), d.text(value.Get("help"), "help"), value.Get("default")
		if p.kind != "" && !slices.Contains(paramTypes, p.kind) {
			d.Add(value.Get("type").Pos, "%s: unknown type %q; %s", what, p.kind, syntax.Suggest(p.kind, paramTypes))
			p.kind = ""
		}
	}
	if p.kind == "" && p.value != nil && looksLikePath(p.value.Text) && len(p.value.Text) > 1 {
		p.kind = "path"
	}
	if p.value != nil {
		p.value = d.checked(p, p.value)
	}
	d.params = append(d.params, p)
}

func looksLikePath(text string) bool {
	return text == "." || text == ".." || strings.HasPrefix(text, "./") || strings.HasPrefix(text, "../") || strings.HasPrefix(text, "/")
}

// checked returns a value for the parameter, after checking it against the declared type.
func (d *definition) checked(p *param, value *syntax.Node) *syntax.Node {
	typed := *value
	typed.IsPath, typed.Items = p.kind == "path", nil
	var err error
	switch {
	case value.Kind == syntax.Map:
		d.Add(value.Pos, "parameter %s cannot be a mapping", p.name.Text)
	case value.Kind != syntax.Scalar:
		for _, item := range value.Items {
			typed.Items = append(typed.Items, d.checked(p, item))
		}
	case p.kind == "int":
		_, err = parseAs[int](value, "")
	case p.kind == "float":
		_, err = parseAs[float64](value, "")
	case p.kind == "bool":
		_, err = parseAs[bool](value, "")
	default:
		_, err = parseAs[string](value, "")
	}
	if err != nil {
		d.Add(value.Pos, "parameter %s %v", p.name.Text, err)
	}
	return &typed
}

// param returns the declared parameter of that name, or complains.
func (d *definition) param(pos syntax.Pos, name string) *param {
	if at := slices.IndexFunc(d.params, func(p *param) bool { return p.name.Text == name }); at >= 0 {
		return d.params[at]
	}
	var names []string
	for _, p := range d.params {
		names = append(names, p.name.Text)
	}
	fix := syntax.Suggest(name, names)
	for _, s := range slices.Backward(d.stages) {
		if value := cmp.Or(s.body.Get("with"), &syntax.Node{}).Get(name); value != nil && pos.IsFlag() && !strings.Contains(value.Flat(), "$") {
			fix = fmt.Sprintf("to vary that of stage %q, add %s: %s under params, and write %[2]s: $%[2]s under the stage's with", s.name.Text, name, value.Flat())
		}
	}
	d.Add(pos, "no parameter %q is declared under params; %s", name, fix)
	return nil
}

func (d *definition) readStage(name, body *syntax.Node) {
	what := "stage " + name.Text
	if !stageName.MatchString(name.Text) {
		d.Add(name.Pos, "a stage's name is up to 100 letters, digits, _, - and ., unlike %q", name.Text)
	}
	if !d.mapping(body, what, namesOf(stageKeys)...) || (body.Get("uses") == nil) == (body.Get("run") == nil) {
		d.Add(name.Pos, "%s needs either uses, with a stage type, or run, with a command", what)
	}
	for _, field := range []string{"tools", "env", "secrets"} {
		if value := body.Get(field); value != nil && body.Get("uses") != nil {
			d.Add(value.Pos, "%s: only a stage with run has %s", what, field)
		}
	}
	for _, value := range append([]*syntax.Node{body.Get("uses"), body.Get("run")}, body.Get("gather").Elements()...) {
		d.text(value, what+": uses, run and each name under gather")
	}
	d.mapping(body.Get("in"), what+": in")
	d.mapping(body.Get("with"), what+": with")
	d.mapping(body.Get("resources"), what+": resources", namesOf(resourceKeys)...)
	def := &stageDef{name: name, body: body}
	if lazy := body.Get("lazy"); lazy != nil {
		var err error
		if def.lazy, err = parseAs[bool](lazy, ""); err != nil {
			d.Add(lazy.Pos, "%s: lazy %v", what, err)
		}
	}
	d.stages, d.byName[name.Text] = append(d.stages, def), def
}

func (d *definition) stageNames() (names []string) {
	for _, s := range d.stages {
		names = append(names, s.name.Text)
	}
	return names
}

func readRequest(request Request, types Catalogue) (*definition, error) {
	d := &definition{Problems: syntax.Problems{Source: request.Source}, byName: map[string]*stageDef{}}
	if request.Type != "" {
		typ := types.Find(request.Type)
		if typ == nil {
			return nil, fmt.Errorf("unknown stage type %q; %s", request.Type, syntax.Suggest(request.Type, types.Names()))
		}
		d.readSingle(typ, request.Set)
	} else if root := syntax.Parse(request.File, &d.Problems); root != nil {
		d.name = strings.TrimSuffix(filepath.Base(request.File), filepath.Ext(request.File))
		d.read(root)
		if d.Err() == nil {
			d.override(request.Set, request.Sweep)
		}
		if d.Err() == nil {
			d.checks = d.readChecks(root.Get("checks"))
		}
	}
	if count := d.combinations(); count > MaxCombinations || count*len(d.stages) > maxInstances {
		pos := d.stages[0].name.Pos
		if len(d.axes) > 0 {
			pos = d.axes[0].label.Pos
		}
		d.Add(pos, "the sweep is too large: the limits are %d combinations, and %d for combinations times stages; run it in parts", MaxCombinations, maxInstances)
	}
	return d, d.Err()
}
