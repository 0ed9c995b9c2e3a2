package stages_test

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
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
// No stage of a fixture reads another's floating-point results, so the keys are the same on every processor.
func TestKeysAndResultsChangeOnlyWithTheVersion(t *testing.T) {
	fixtures, err := filepath.Glob("testdata/pins/*.yaml")
	golden.Must(t, err)
	covered := map[string]bool{}
	for _, fixture := range fixtures {
		source, err := os.ReadFile(fixture)
		golden.Must(t, err)
		r := runOrPlan(t, string(source))
		r.checkPins(t, strings.TrimSuffix(fixture, "yaml")+"json")
		for _, e := range r.Stages {
			covered[e.Uses] = true
		}
	}
	for _, typ := range stages.All() {
		if !covered[typ.Name] {
			t.Errorf("testdata/pins has no stage that uses %s", typ.Name)
		}
	}
}

// runOrPlan runs a fixture, but only finds the keys of one with downloads.
func runOrPlan(t *testing.T, source string) (r run) {
	if !strings.Contains(source, "uses: download") {
		return runWorkflow(t, source)
	}
	l := newLab(t)
	outlook, err := workflow.Plan(t.Context(), l.compile(source), l.Options)
	golden.Must(t, err)
	r.RunRecord = &workflow.RunRecord{}
	for _, f := range outlook.Stages {
		r.Stages = append(r.Stages, &workflow.Entry{ID: f.ID, Uses: f.ID, Key: f.Key, Version: stages.All().Find(f.ID).Version})
	}
	return r
}

func (r run) checkPins(t *testing.T, path string) {
	pins := map[string]pin{}
	if data, err := os.ReadFile(path); !*update || err == nil {
		golden.Must(t, errors.Join(err, json.Unmarshal(data, &pins)))
	}
	for _, e := range r.Stages {
		switch got, want := r.pin(e), pins[e.ID]; {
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
	if *update {
		data, err := json.MarshalIndent(pins, "", " ")
		golden.Must(t, errors.Join(err, os.WriteFile(path, append(data, '\n'), 0o666)))
	}
}
