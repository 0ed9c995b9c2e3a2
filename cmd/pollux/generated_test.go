package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3" //nolint:depguard // an editor reads YAML its own way

	"github.com/pollux/pollux/configs"
)

const schemaFile = "../../configs/schema.json"

func TestTheStageReferenceAndSchemaAreCurrent(t *testing.T) {
	for file, args := range map[string][]string{"../../docs/stages.md": {"stages", "--markdown"}, schemaFile: {"schema"}} {
		want, err := exec.CommandContext(t.Context(), "pollux", args...).Output()
		must(t, err)
		if *update {
			must(t, os.WriteFile(file, want, 0o666))
		}
		if got, _ := os.ReadFile(file); !bytes.Equal(got, want) {
			t.Errorf("%s is out of date; run go test ./cmd/pollux -update -run Reference", file)
		}
	}
}

func TestTheSchemaTellsWorkflowsFromMistakes(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(schemaFile)
	must(t, err)
	validate := func(source string) error {
		var document any
		must(t, yaml.Unmarshal([]byte(source), &document))
		data, err := json.Marshal(document)
		must(t, err)
		document, err = jsonschema.UnmarshalJSON(bytes.NewReader(data))
		must(t, err)
		return schema.Validate(document)
	}
	for _, name := range configs.Names() {
		if source, _ := configs.Workflow(name); validate(source) != nil {
			t.Errorf("%s: %v", name, validate(source))
		}
	}
	for source, valid := range map[string]bool{
		"{stages: {a: {run: ls, with: {x: 1}}}, checks: [{metric: a.x, min: 1}]}": true,
		"{stages: {a: {run: ls}}, checks: [{metric: a.x, least: 1}]}":             false,
		"stages: {a: {uses: rwr, in: {networks: n}, with: {restart: 0.3}}}":       true,
		"stages: {a: {uses: rwr, in: {networks: n}, with: {restart: 3}}}":         false,
		"stages: {a: {uses: rwr, in: {networks: n}, with: {restrat: 0.3}}}":       false,
		"stages: {a: {uses: rwr}}":  false,
		"stages: {a: {uses: walk}}": false,
	} {
		if err := validate(source); (err == nil) != valid {
			t.Errorf("%s: %v", source, err)
		}
	}
}
