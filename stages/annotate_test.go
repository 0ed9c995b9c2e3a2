package stages_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pollux/pollux/configs"
	"github.com/pollux/pollux/stages/internal/geneset"
	"github.com/pollux/pollux/stages/internal/golden"
)

// rows returns a table's rows without its header.
func (r run) rows(name string) (rows [][]string) {
	for line := range strings.Lines(r.text(name)) {
		rows = append(rows, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
	}
	return rows[1:]
}

// relabelled writes a GMT file in which some genes have swapped their labels at random.
func relabelled(t *testing.T, sets []geneset.Set, genes []string) string {
	heirs := map[string]string{}
	for i, j := range rand.New(rand.NewPCG(1, 2)).Perm(len(genes)) {
		heirs[genes[i]] = genes[j]
	}
	var text strings.Builder
	for _, set := range sets {
		text.WriteString(set.Name + "\t" + set.Description)
		for _, gene := range set.Genes {
			if heir, swapped := heirs[gene]; swapped {
				gene = heir
			}
			text.WriteString("\t" + gene)
		}
		text.WriteString("\n")
	}
	return filepath.Join(folderOf(t, "labels.gmt", text.String()), "labels.gmt")
}

// crossValidation has noisy networks, so that many predictions are in doubt.
const crossValidation = `
params: {labels: sim}
stages:
  sim:     {uses: simulate,  with: {genes: 600, networks: 12, degree: 8}}
  rwr:     {uses: rwr,       in: {networks: sim}}
  mashup:  {uses: embedding, in: {diffusion: rwr}, with: {dim: 16}}
  kernel:  {uses: predict,   in: {networks: sim, embedding: mashup, labels: $labels}, with: {model: kernel, folds: 3, top: 1000, known: true}}
  mlp:     {uses: predict,   in: {embedding: mashup, labels: $labels}, with: {epochs: 10, hidden: 16, folds: 3, top: 1000, known: true}}
`

func TestTheTestFoldsLabelsChangeNoneOfItsPredictions(t *testing.T) {
	l := newLab(t)
	inFold := func(r run, stage, fold string) [][]string {
		return slices.DeleteFunc(r.rows(stage+"/predictions.tsv"), func(row []string) bool { return row[5] != fold })
	}
	r := l.mustRun(crossValidation)
	before := map[string][][]string{}
	for _, stage := range []string{"kernel", "mlp"} {
		before[stage+"1"], before[stage+"2"] = inFold(r, stage, "1"), inFold(r, stage, "2")
	}
	var tested []string
	for _, row := range before["kernel1"] {
		tested = slices.Compact(append(tested, row[0]))
	}
	r = l.mustRun(crossValidation, "labels="+relabelled(t, golden.Read(t, r.path("sim/sets.gmt"), geneset.ReadGMT), tested))
	for _, stage := range []string{"kernel", "mlp"} {
		if !slices.EqualFunc(inFold(r, stage, "1"), before[stage+"1"], slices.Equal) {
			t.Errorf("the test fold's labels reach its predictions in %s", stage)
		}
		if slices.EqualFunc(inFold(r, stage, "2"), before[stage+"2"], slices.Equal) {
			t.Errorf("the training labels do not reach the predictions in %s", stage)
		}
	}
}

// frequencyScores returns the max F1 and average precision of giving every gene the labels in order of their size.
func frequencyScores(sets []geneset.Set, genes int) (maxF1, precision float64) {
	var sizes []float64
	var total, right float64
	for _, set := range sets {
		sizes, total = append(sizes, float64(len(set.Genes))), total+float64(len(set.Genes))
	}
	slices.Sort(sizes)
	slices.Reverse(sizes)
	for i, size := range sizes {
		called := float64((i + 1) * genes)
		right += size
		maxF1, precision = max(maxF1, 2*right/(called+total)), precision+size/total*right/called
	}
	return maxF1, precision
}

// wantCalibrated allows for chance, and for the given error beyond it.
func (r run) wantCalibrated(stage string, allowed float64) {
	predictions := column(r.t, r.path(stage+"/calibration.tsv"), "predictions", "probability")
	for text, share := range column(r.t, r.path(stage+"/calibration.tsv"), "share_true", "probability") {
		p, err := strconv.ParseFloat(text, 64)
		if golden.Must(r.t, err); !(math.Abs(share-p) <= allowed+3*math.Sqrt(p*(1-p)/predictions[text])) {
			r.t.Errorf("%s: of %g predictions at %s, %g are true", stage, predictions[text], text, share)
		}
	}
}

func TestShuffledLabelsScoreAsTheirFrequencyDoes(t *testing.T) {
	l := newLab(t)
	r := l.mustRun(crossValidation)
	sets, genes := golden.Read(t, r.path("sim/sets.gmt"), geneset.ReadGMT), strings.Fields(r.text("sim/genes.txt"))
	maxF1, precision := frequencyScores(sets, len(genes))
	if r.wantCalibrated("kernel", 0.05); r.metrics("kernel")["micro_auprc"] < 4*precision {
		t.Errorf("the true labels score %v, and their frequency %g", r.metrics("kernel"), precision)
	}
	r = l.mustRun(crossValidation, "labels="+relabelled(t, sets, genes))
	if m := r.metrics("kernel"); math.Abs(m["max_f1"]-maxF1) > 0.03 || math.Abs(m["micro_auprc"]-precision) > 0.02 {
		t.Errorf("shuffled labels score %v, and their frequency %g and %g", m, maxF1, precision)
	}
	r.wantCalibrated("kernel", 0.05)
}

func TestAnnotateFindsTheLabelOfAGeneWithNone(t *testing.T) {
	data := runWorkflow(t, "stages: {sim: {uses: simulate, with: {genes: 400, networks: 30, degree: 20, edge_lists: true}}}")
	members := map[string][]string{}
	for _, set := range golden.Read(t, data.path("sim/sets.gmt"), geneset.ReadGMT) {
		members[set.Name] = set.Genes
	}
	hidden, rest := members["module2"][0], members["module2"][1:]
	labels := strings.ReplaceAll(data.text("sim/sets.gmt"), "\t"+hidden, "")
	source, _ := configs.Workflow("annotate")
	set := []string{"networks=" + data.path("sim/edges"), "labels=" + folderOf(t, "l.gmt", labels) + "/l.gmt"}
	r, other := runOn(t, 1, source, set...), runOn(t, 3, source, set...)
	for i, e := range r.Stages {
		if !slices.Equal(e.Results, other.Stages[i].Results) {
			t.Errorf("%s depends on the cores", e.ID)
		}
	}
	last, found := 1.0, false
	for _, row := range r.rows("annotate/predictions.tsv") {
		gene, label, support := row[0], row[1], strings.Split(row[6], ", ")
		p, err := strconv.ParseFloat(row[3], 64)
		golden.Must(t, err)
		stranger := func(g string) bool { return g == hidden || !slices.Contains(members[label], g) }
		if p > last || !stranger(gene) || slices.ContainsFunc(support, stranger) {
			t.Fatalf("%v is out of order, known already, or supported by a gene without the label", row)
		}
		last, found = p, found || gene == hidden && label == "module2" && p > 0.5 && row[4] == fmt.Sprint(len(rest)) && row[5] == "0" && len(support) == 5
	}
	if !found {
		t.Errorf("%s was not put back into module2", hidden)
	}
	if page := r.text("report/report.html"); !strings.Contains(page, r.text("report/calibration.svg")) || len(r.rows("annotate/weights.tsv")) != 30 {
		t.Error("the calibration curve or a network's weight is missing")
	}
	wantColumn(t, "true", column(t, r.path("report/calibration.tsv"), "true", "probability"), column(t, r.path("predict/calibration.tsv"), "true", "probability"))
}

func TestAnnotateWorksOnTinyInputs(t *testing.T) {
	source, _ := configs.Workflow("annotate")
	const triangles = "a b\nb c\na c\nx y\ny z\nx z\n"
	for labels, want := range map[string]string{
		"one\t\ta\n":                             "one",
		"two\t\ta\tb\n":                          "c two a, b",
		"two\t\ta\tb\nall\t\ta\tb\tc\tx\ty\tz\n": "c two a, b",
	} {
		folder := folderOf(t, "net.txt", triangles, "l.gmt", labels, "wide.tsv", "a 1 2 3 4 5 6 7 8\nb 1 2 3 4 5 6 7 8\n")
		for _, embedding := range [][]string{nil, {"embedding=" + folder + "/wide.tsv"}} {
			r := runWorkflow(t, source, append(embedding, "networks="+folder+"/net.txt", "labels="+folder+"/l.gmt")...)
			best := r.rows("annotate/predictions.tsv")[0]
			if got := best[0] + " " + best[1] + " " + strings.Replace(best[6], "b, a", "a, b", 1); !strings.Contains(got, want) || best[0] > "c" {
				t.Errorf("with %q and %v, the best is %v", labels, embedding, best)
			}
		}
	}
}

func TestMaxSizeLeavesLargeLabelsOutBeforeTheTopIsTaken(t *testing.T) {
	folder := folderOf(t, "net.txt", "a b\nb c\na c\nc d\na d\nx y\ny z\n", "l.gmt", "small\t\ta\tb\nlarge\t\ta\tb\td\n")
	for with, want := range map[string]string{"top: 1": "large", "top: 1, max_size: 2": "small"} {
		r := runWorkflow(t, fmt.Sprintf("stages: {n: {uses: networks, in: {files: %s/net.txt}}, s: {uses: annotate, in: {networks: n, labels: %[1]s/l.gmt}, with: {%s}}}", folder, with))
		rows := slices.DeleteFunc(r.rows("s/predictions.tsv"), func(row []string) bool { return row[0] != "c" })
		if len(rows) != 1 || rows[0][1] != want {
			t.Errorf("with %s, c gets %v", with, rows)
		}
	}
}

func TestPredictionRefusesInputsThatDoNotFit(t *testing.T) {
	folder := folderOf(t, "net.txt", "a b\nb c\n", "l.gmt", "two\t\ta\tb\n", "other.tsv", "p 1 2\nq 2 1\n")
	for stage, want := range map[string]string{
		"uses: predict, in: {networks: n, labels: DIR/l.gmt}":                            "set model to kernel",
		"uses: predict, in: {labels: DIR/l.gmt}, with: {model: kernel}":                  "give the input networks",
		"uses: predict, in: {networks: n, labels: DIR/l.gmt}, with: {model: kernel}":     "too few for 5 folds",
		"uses: annotate, in: {networks: n, embedding: DIR/other.tsv, labels: DIR/l.gmt}": "the networks do not fit",
		"uses: annotate, in: {networks: n, labels: DIR/l.gmt}, with: {max_size: 1}":      "raise max_size",
	} {
		r := newLab(t).run(strings.ReplaceAll("stages: {n: {uses: networks, in: {files: DIR/net.txt}}, s: {"+stage+"}}", "DIR", folder))
		if got := r.entry("s").Error; !strings.Contains(got, want) {
			t.Errorf("%s: %q", stage, got)
		}
	}
}

func TestYeastKernelBeatsThePaper(t *testing.T) {
	longTrial(t)
	const source = `
params: {networks: {type: path}, labels: {type: path}, seed: 1}
sweep: {seed: [1, 2, 3]}
stages:
  networks: {uses: networks, in: {files: $networks}}
  predict:  {uses: predict,  in: {networks: networks, labels: $labels}, with: {model: kernel, seed: $seed}}
`
	l, networks, labels := newLab(t), "networks="+golden.RealData(t, "yeast/networks"), golden.RealData(t, "yeast/go.gmt.gz")
	r, means := l.mustRun(source, networks, "labels="+labels), map[string]float64{}
	for seed := range 3 {
		stage := fmt.Sprint("predict/seed=", seed+1)
		r.wantCalibrated(stage, 0.03)
		for metric, value := range r.metrics(stage) {
			means[metric] += value / 3
		}
	}
	if t.Log(means); means["max_f1"] < 0.695 || means["micro_auprc"] < 0.735 || means["macro_auprc"] < 0.58 {
		t.Fail()
	}
	genes := strings.Fields(r.text("networks/genes.txt"))
	m := l.mustRun(source, networks, "seed=1", "labels="+relabelled(t, golden.Read(t, labels, geneset.ReadGMT), genes)).metrics("predict")
	if t.Log("shuffled:", m); math.Abs(m["max_f1"]-0.369) > 0.01 || math.Abs(m["micro_auprc"]-0.320) > 0.015 || m["macro_auprc"] > 0.03 {
		t.Error("shuffled labels do not score as their frequency does")
	}
}
