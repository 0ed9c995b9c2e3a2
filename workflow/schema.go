package workflow

import (
	"encoding/json"
	"slices"
)

// A schema is the part of JSON Schema, draft 7, that workflows need.
type schema struct {
	Dialect     string            `json:"$schema,omitempty"`
	Description string            `json:"description,omitempty"`
	Type        []string          `json:"type,omitempty"`
	Pattern     string            `json:"pattern,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Minimum     json.Number       `json:"minimum,omitempty"`
	Maximum     json.Number       `json:"maximum,omitempty"`
	Items       *schema           `json:"items,omitempty"`
	MinItems    int               `json:"minItems,omitempty"`
	Properties  map[string]schema `json:"properties,omitempty"`
	Others      *schema           `json:"additionalProperties,omitempty"`
	Names       *schema           `json:"propertyNames,omitempty"`
	Required    []string          `json:"required,omitempty"`
	AnyOf       []schema          `json:"anyOf,omitempty"`
	OneOf       []schema          `json:"oneOf,omitempty"`
	AllOf       []schema          `json:"allOf,omitempty"`
	If          *schema           `json:"if,omitempty"`
	Then        *schema           `json:"then,omitempty"`
	Not         *schema           `json:"not,omitempty"`
}

// A key is a field of the language. The parser and the schema take their names from the same lists.
type key struct{ name, help string }

var (
	workflowKeys = []key{
		{"name", "names its runs; by default the file's name"}, {"description", "what it is for"}, {"params", "parameters and their defaults"},
		{"sweep", "lists of values for parameters"}, {"stages", "the stages, by name"}, {"checks", "bounds on metrics, time and memory"},
	}
	paramKeys = []key{{"type", "path, string, int, float or bool"}, {"default", "without it, the parameter is required"}, {"help", "a line for those who set it"}}
	stageKeys = []key{
		{"uses", "a stage type"}, {"run", "a bash command, in place of uses"}, {"in", "the inputs: stages, their files, or paths that start with ./"},
		{"with", "the parameters"}, {"gather", "swept parameters whose values this stage takes all at once"}, {"export", "whether its results go into the results folder"},
		{"lazy", "run it only if another stage reads it"}, {"resources", "what each of its tasks may use"}, {"retries", "how many more times to try a task that fails"},
		{"tools", "programs, or commands that print a version, for the key"}, {"env", "variables for the command and the key"}, {"secrets", "variables for the command alone"},
	}
	resourceKeys = []key{{"cpus", "cores"}, {"memory", "a size, such as 8GB"}, {"time", "a limit, such as 2h"}, {"gpus", "GPUs to ask a cluster for"}}
	checkKeys    = []key{
		{"metric", "STAGE.NAME; or STAGE.seconds or STAGE.memory"}, {"where", "the parameters' values that pick combinations"}, {"mean_over", "swept parameters to average over"},
		{"min", "the least value"}, {"max", "the greatest value"}, {"above", "another point of the sweep, to do more than"}, {"below", "or less than"}, {"by", "the margin of above or below"},
		{"max_drop", "how far it may lie below the baseline, as a number or a percentage"}, {"max_rise", "or above it"},
	}
)

func namesOf(keys []key) (names []string) {
	for _, k := range keys {
		names = append(names, k.name)
	}
	return names
}

// object describes a mapping that has only the given keys, some with a schema for their values.
func object(keys []key, values map[string]schema, required ...string) schema {
	s := schema{Type: []string{"object"}, Properties: map[string]schema{}, Others: &schema{Not: &schema{}}, Required: required}
	for _, k := range keys {
		value := values[k.name]
		value.Description = k.help
		s.Properties[k.name] = value
	}
	return s
}

func mappingOf(value schema) schema { return schema{Type: []string{"object", "null"}, Others: &value} }

// anyParameter is a value that is known only once parameters are substituted.
var anyParameter = schema{Type: []string{"string"}, Pattern: `\$`}

func (f Field) schema() schema {
	types := map[string][]string{"int": {"integer"}, "float": {"number"}, "bool": {"boolean"}}[f.Type]
	if types == nil {
		types = []string{"string", "number", "boolean"}
	}
	forms := []schema{{Type: types, Enum: f.OneOf, Minimum: json.Number(f.Min), Maximum: json.Number(f.Max)}, anyParameter, {Type: []string{"null"}}}
	if f.IsList || f.IsInput {
		forms = append(forms, schema{Type: []string{"array"}, Items: &schema{AnyOf: slices.Clone(forms)}})
	}
	return schema{AnyOf: forms}
}

// schema is what holds for a stage that uses the type.
func (t *Type) schema() schema {
	then := schema{Description: t.Help, Properties: map[string]schema{}}
	for section, isInput := range map[string]bool{"in": true, "with": false} {
		var keys []key
		var required []string
		values := map[string]schema{}
		for _, f := range t.Fields() {
			if f.IsInput != isInput {
				continue
			}
			help := f.Help
			if f.Default != "" {
				help += parenthesised("default " + f.Default)
			}
			keys, values[f.Name] = append(keys, key{f.Name, help}), f.schema()
			if f.Required {
				required = append(required, f.Name)
			}
		}
		then.Properties[section] = object(keys, values, required...)
		if required != nil {
			then.Required = append(then.Required, section)
		}
	}
	slices.Sort(then.Required)
	return schema{If: &schema{Properties: map[string]schema{"uses": {Enum: []string{t.Name}}}, Required: []string{"uses"}}, Then: &then}
}

// Schema returns the JSON Schema of the workflows that use these types, for editors.
func (c Catalogue) Schema() ([]byte, error) {
	stage := object(stageKeys, map[string]schema{
		"uses": {AnyOf: []schema{{Enum: c.Names()}, anyParameter}}, "run": {Type: []string{"string"}}, "in": mappingOf(schema{}), "with": mappingOf(schema{}),
		"export": Field{Type: "bool"}.schema(), "lazy": {Type: []string{"boolean"}}, "retries": Field{Type: "int", Min: "0"}.schema(), "resources": object(resourceKeys, nil),
	})
	stage.OneOf = []schema{{Required: []string{"uses"}}, {Required: []string{"run"}}}
	for _, t := range c {
		if c.Find(t.Name) == t {
			stage.AllOf = append(stage.AllOf, t.schema())
		}
	}
	stages, check := mappingOf(stage), object(checkKeys, nil, "metric")
	stages.Names = &schema{Pattern: stageName.String()}
	root := object(workflowKeys, map[string]schema{
		"params": mappingOf(schema{If: &schema{Type: []string{"object"}}, Then: new(object(paramKeys, map[string]schema{"type": {Enum: paramTypes}}))}),
		"sweep":  mappingOf(schema{Type: []string{"array"}, MinItems: 1}), "stages": stages, "checks": {Type: []string{"array", "null"}, Items: &check},
	}, "stages")
	root.Dialect, root.Description = "http://json-schema.org/draft-07/schema#", "A Pollux workflow"
	data, err := json.Marshal(root)
	return append(data, '\n'), err
}
