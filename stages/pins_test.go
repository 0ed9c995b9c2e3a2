package stages_test

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/pollux/pollux/stages"
	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/workflow"
)

var update = flag.Bool("update", false, "pin the stage types whose version or key is new")

// A pin holds a type's key and results on a fixture. Processors round
// differently, so the numbers are pinned apart from the text, by a weighted sum.
type pin struct {
	Version int     `json:"version"`
	Key     string  `json:"key"`
	Text    string  `json:"text"`
	Numbers float64 `json:"numbers"`
}

var decimal = regexp.MustCompile(`-?\d+(\.\d+)?(e[-+]\d+)?`)

func (r run) pin(e *workflow.Entry) pin {
	p, text, count := pin{Version: e.Version, Key: e.Key.String()}, sha256.New(), 0
	for _, file := range e.Results {
		fmt.Fprint(text, file.Name, decimal.ReplaceAllStringFunc(r.text(e.ID+"/"+file.Name), func(number string) string {
			v, _ := strconv.ParseFloat(number, 64)
			count++
			p.Numbers += math.Log1p(math.Abs(v)) * (1 + math.Sin(float64(count))/2)
			return "#"
		}))
	}
	p.Text = fmt.Sprintf("%.8x", text.Sum(nil))
	return p
}

// A changed key would empty everyone's caches, and a changed result under an old key would make them wrong.
func TestKeysAndResultsChangeOnlyWithTheVersion(t *testing.T) {
	const path = "testdata/pins.json"
	fixture, err := os.ReadFile("testdata/pins.yaml")
	golden.Must(t, err)
	pins := map[string]pin{}
	data, err := os.ReadFile(path)
	golden.Must(t, errors.Join(err, json.Unmarshal(data, &pins)))
	r, covered := runWorkflow(t, string(fixture)), map[string]bool{}
	// The downloads' keys are pinned without running them.
	l := newLab(t)
	forecasts, err := workflow.Plan(t.Context(), l.compile(`stages:
  download:           {uses: download, with: {url: "https://example.org/f"}}
  download.biogrid:   {uses: download.biogrid, with: {species: yeast}}
  download.string:    {uses: download.string, with: {species: yeast}}
  download.genemania: {uses: download.genemania, with: {species: yeast}}
  download.go:        {uses: download.go, with: {species: yeast}}`), l.Options)
	golden.Must(t, err)
	for _, f := range forecasts {
		r.Stages = append(r.Stages, &workflow.Entry{ID: f.ID, Uses: f.ID, Key: f.Key, Version: stages.All().Find(f.ID).Version})
	}
	for _, e := range r.Stages {
		got, want := r.pin(e), pins[e.ID]
		covered[e.Uses] = true
		switch {
		case *update && (got.Version != want.Version || got.Key != want.Key):
			pins[e.ID] = got
		case got.Version != want.Version:
			t.Errorf("%s has a new version; pin it with go test ./stages -update", e.ID)
		case got.Key != want.Key:
			t.Errorf("the key of %s has changed", e.ID)
		case got.Text != want.Text || math.Abs(got.Numbers-want.Numbers) > 2e-5*want.Numbers:
			t.Errorf("the results of %s have changed, from %+v to %+v; raise the version of %s", e.ID, want, got, e.Uses)
		}
	}
	for _, typ := range stages.All() {
		if !covered[typ.Name] {
			t.Errorf("testdata/pins.yaml has no stage that uses %s", typ.Name)
		}
	}
	if *update {
		data, err := json.MarshalIndent(pins, "", " ")
		golden.Must(t, errors.Join(err, os.WriteFile(path, append(data, '\n'), 0o666)))
	}
}
