package stages_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/workflow"
)

const estimated = `
params: {networks: 12, dim: 20, seed: 1}
sweep: {seed: [1]}
stages:
  simulate:   {uses: simulate,   with: {genes: 1500, networks: $networks}}
  rwr:        {uses: rwr,        in: {networks: simulate}}
  pooling:    {uses: pooling,    in: {diffusion: rwr}}
  clustering: {uses: clustering, in: {features: pooling}}
  mixup:      {uses: mixup,      in: {diffusion: rwr, weights: clustering}, with: {seed: $seed}}
  embedding:  {uses: embedding,  in: {diffusion: mixup}, with: {dim: $dim}}
  predict:    {uses: predict,    in: {embedding: embedding, labels: simulate}}
  count:      {in: {table: embedding/embedding.tsv}, run: wc -l "$table"}`

func (l *lab) plan(source string, set ...string) (*workflow.Outlook, map[string]workflow.Forecast) {
	l.t.Helper()
	outlook, err := workflow.Plan(l.t.Context(), l.compile(source, set...), l.Options)
	golden.Must(l.t, err)
	byID := map[string]workflow.Forecast{}
	for _, f := range outlook.Stages {
		byID[strings.TrimSuffix(f.ID, "/seed=1")] = f
	}
	return outlook, byID
}

func TestStandInsGiveTheEstimatesThatRealInputsDo(t *testing.T) {
	l := newLab(t)
	_, cold := l.plan(estimated)
	if cold["count"].Estimate != nil {
		t.Error("a command that never ran has an estimate")
	}
	l.mustRun(strings.Replace(estimated, "labels: simulate}", "labels: simulate}, with: {epochs: 1}", 1))
	for _, name := range []string{"pooling", "clustering", "embedding", "predict"} {
		l.Force = []string{name}
		_, warm := l.plan(estimated)
		guess, known := cold[name].Estimate, warm[name].Estimate
		if cold[name].Action != "wait" || warm[name].Action != "run" || guess == nil || known == nil {
			t.Fatalf("%s: %+v, then %+v", name, cold[name], warm[name])
		}
		for _, ratio := range []float64{guess.Seconds / known.Seconds, float64(guess.Memory) / float64(known.Memory)} {
			if ratio < 0.5 || ratio > 2 {
				t.Errorf("%s: %+v from stand-ins, but %+v from its real inputs", name, guess, known)
			}
		}
	}
	if _, warm := l.plan(estimated, "dim=30"); warm["count"].Estimate == nil {
		t.Error("a command that has run has no estimate")
	}
}

func TestAPlanCountsSharedWorkOnce(t *testing.T) {
	l := newLab(t)
	l.Jobs = 1
	for sweep, times := range map[string][2]float64{"dim: [20, 21, 22]": {1, 1.5}, "seed: [1, 2, 3]": {2.5, 3.5}} {
		source := strings.Replace(estimated, "networks: 12", "networks: 300", 1)
		_, one := l.plan(source)
		_, all := l.plan(strings.Replace(source, "seed: [1]", sweep, 1))
		var embeddings, predictions float64
		for id, f := range all {
			if strings.HasPrefix(id, "embedding") {
				embeddings += f.Estimate.Seconds / one["embedding"].Estimate.Seconds
			} else if strings.HasPrefix(id, "predict") {
				predictions += f.Estimate.Seconds / one["predict"].Estimate.Seconds
			}
		}
		if embeddings < times[0] || embeddings > times[1] || predictions < 2.9 {
			t.Errorf("%s takes the time of %.2f embeddings and %.2f predictions", sweep, embeddings, predictions)
		}
	}
}

func TestAPlanSeesAheadWhatWillNotFit(t *testing.T) {
	_, plan := newLab(t).plan(estimated, "dim=2000")
	if why := fmt.Sprint(plan["embedding"].Why); !strings.Contains(why, "it may fail: dim is 2000, but the networks have only 1500 genes") {
		t.Error(why)
	}
}

func TestTheHumanCollectionFitsALaptop(t *testing.T) {
	l := newLab(t)
	l.Jobs = 8
	source := strings.Replace(estimated, "genes: 1500", "genes: 20000, degree: 55", 1)
	_, few := l.plan(source, "networks=24", "dim=400")
	whole, many := l.plan(source, "networks=895", "dim=400")
	if got := many["embedding"].Estimate.Memory; got > 2.5e9 || got > few["embedding"].Estimate.Memory*11/10 || whole.Estimate.Disk > 20e9 {
		t.Errorf("24 networks: %+v; 895: %+v", few["embedding"].Estimate, whole.Estimate)
	}
}
