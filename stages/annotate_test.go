package stages_test

import (
	"cmp"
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
	return rewritten(t, sets, func(gene string) string { return cmp.Or(heirs[gene], gene) })
}

// rewritten writes a GMT file with each gene replaced, or left out where its heir is "".
func rewritten(t *testing.T, sets []geneset.Set, heir func(gene string) string) string {
	var text strings.Builder
	for _, set := range sets {
		var genes []string
		for _, gene := range set.Genes {
			if gene = heir(gene); gene != "" {
				genes = append(genes, gene)
			}
		}
		if genes != nil {
			fmt.Fprintf(&text, "%s\t%s\t%s\n", set.Name, set.Description, strings.Join(genes, "\t"))
		}
	}
	return filepath.Join(folderOf(t, "labels.gmt", text.String()), "labels.gmt")
}

func unchanged(gene string) string { return gene }

// randomSets have so many genes, in turn.
func randomSets(name string, genes []string, count int, sizes ...int) (sets []geneset.Set) {
	rng := rand.New(rand.NewPCG(3, 4))
	for i := range count {
		set := geneset.Set{Name: fmt.Sprint(name, i)}
		for _, gene := range rng.Perm(len(genes))[:sizes[i%len(sizes)]] {
			set.Genes = append(set.Genes, genes[gene])
		}
		sets = append(sets, set)
	}
	return sets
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

func TestTheNumberOfTheTestFoldsLabelsChangesNoneOfItsPredictions(t *testing.T) {
	l := newLab(t)
	r := l.mustRun(kernelOnly)
	genes := strings.Fields(r.text("sim/genes.txt"))
	sets := append(randomSets("small", genes, 90, 1, 2, 3), golden.Read(t, r.path("sim/sets.gmt"), geneset.ReadGMT)...)
	firstFold := func(labels string) (probabilities map[[2]string]string, tested []string) {
		probabilities = map[[2]string]string{}
		for _, row := range l.mustRun(kernelOnly, "labels="+labels, "top=1000").rows("kernel/predictions.tsv") {
			if row[5] == "1" {
				probabilities[[2]string{row[0], row[2]}], tested = row[4], append(tested, row[0])
			}
		}
		return probabilities, slices.Compact(tested)
	}
	before, tested := firstFold(rewritten(t, sets, unchanged))
	more := randomSets("new", tested, 20, 1, 5)
	for _, set := range sets {
		set.Genes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(set.Genes, tested[:10]))))
		more = append(more, set)
	}
	for change, labels := range map[string]string{
		"adding": rewritten(t, more, unchanged),
		"deleting": rewritten(t, sets, func(gene string) string {
			if slices.Contains(tested, gene) {
				return ""
			}
			return gene
		}),
	} {
		after, _ := firstFold(labels)
		var same, other int
		for pair, p := range after {
			if before[pair] == p {
				same++
			} else if before[pair] != "" {
				other++
			}
		}
		// Some labels come or go altogether.
		if other > 0 || same < len(before)/2 || len(after) == len(before) {
			t.Errorf("%s the test genes' labels changes %d of %d probabilities, keeps %d, and leaves %d", change, other, len(before), same, len(after))
		}
	}
}

const kernelOnly = `
params: {labels: sim, top: 0}
stages:
  sim:      {uses: simulate, with: {genes: 600, networks: 4, degree: 8}}
  kernel:   {uses: predict,  in: {networks: sim, labels: $labels}, with: {model: kernel, folds: 3, top: $top, known: true}}
  annotate: {uses: annotate, in: {networks: sim, labels: $labels}, with: {top: 30}}
`

// wantAtMost checks annotate's best probability for the labels whose names start so.
func (r run) wantAtMost(prefix string, most float64) {
	rows := r.rows("annotate/predictions.tsv")
	best := rows[slices.IndexFunc(rows, func(row []string) bool { return strings.HasPrefix(row[1], prefix) })]
	p, err := strconv.ParseFloat(best[3], 64)
	if golden.Must(r.t, err); p > most {
		r.t.Errorf("%v is above %g", best, most)
	}
}

func TestSmallRandomLabelsGetSmallProbabilities(t *testing.T) {
	l := newLab(t)
	r := l.mustRun(kernelOnly)
	genes, large := strings.Fields(r.text("sim/genes.txt")), golden.Read(t, r.path("sim/sets.gmt"), geneset.ReadGMT)
	for _, sizes := range [][]int{{1}, {2}, {3}, {1, 2, 2, 3}} {
		r = l.mustRun(kernelOnly, "labels="+rewritten(t, randomSets("small", genes, 200, sizes...), unchanged))
		r.wantCalibrated("kernel", 0.02)
		if r.wantAtMost("small", 0.25); r.metrics("kernel")["macro_auprc"] > 0.06 {
			t.Errorf("random labels of %v genes score %v", sizes, r.metrics("kernel"))
		}
	}
	// Beside real labels, one whose genes chance to be neighbours looks real too, but never likelier than not.
	small := randomSets("small", genes, 200, 1, 2, 2, 3)
	r = l.mustRun(kernelOnly, "top=30", "labels="+rewritten(t, slices.Concat(small, large), unchanged))
	r.wantAtMost("small", 0.5)
	var called, expected, right, best float64
	for _, row := range r.rows("kernel/predictions.tsv") {
		if i := slices.IndexFunc(small, func(s geneset.Set) bool { return s.Name == row[2] }); i >= 0 {
			p, err := strconv.ParseFloat(row[4], 64)
			golden.Must(t, err)
			if called, expected, best = called+1, expected+p, max(best, p); slices.Contains(small[i].Genes, row[0]) {
				right++
			}
		}
	}
	if t.Log(called, expected, right, best); !(math.Abs(right-expected) < 0.005*called) || best > 0.08 {
		t.Errorf("of %g held-out predictions of small labels, up to %g, %g should be true, and %g are", called, best, expected, right)
	}
}

func TestProbabilitiesHoldWhereFewGenesHaveLabels(t *testing.T) {
	l := newLab(t)
	r := l.mustRun(kernelOnly)
	// One gene in five is studied, and each of its labels comes ten times over.
	studied := randomSets("", strings.Fields(r.text("sim/genes.txt")), 1, 120)[0].Genes
	var sets []geneset.Set
	for i, set := range slices.Repeat(golden.Read(t, r.path("sim/sets.gmt"), geneset.ReadGMT), 10) {
		set.Name = fmt.Sprint("label", i)
		sets = append(sets, set)
	}
	r = l.mustRun(kernelOnly, "labels="+rewritten(t, sets, func(gene string) string {
		if slices.Contains(studied, gene) {
			return gene
		}
		return ""
	}))
	r.wantAtMost("label", 0.5)
	for _, row := range r.rows("kernel/calibration.tsv") {
		if p, err := strconv.ParseFloat(row[0], 64); err != nil || p > 0.55 {
			t.Errorf("held-out predictions reach %v, though four genes in five have no label", row)
		}
	}
}

func TestPredictionSaysWhenItsResultsMislead(t *testing.T) {
	var constant, sides, all strings.Builder
	for i := range 100 {
		fmt.Fprintf(&constant, "g%d 1 2\n", i)
		fmt.Fprintf(&sides, "g%d g%d\n", i, (i+1)%100)
		fmt.Fprint(&all, "\tg", i)
	}
	folder := folderOf(t, "constant.tsv", constant.String(), "ring.txt", sides.String(), "l.gmt", "one\t\tg1\n", "all.gmt", "all\t"+all.String()+"\n")
	pair := folderOf(t, "net.txt", "a b\n", "l.gmt", "all\t\ta\tb\n")
	r := runWorkflow(t, strings.NewReplacer("DIR", folder, "PAIR", pair).Replace(`
stages:
  ring:      {uses: networks, in: {files: DIR/ring.txt}}
  pair:      {uses: networks, in: {files: PAIR/net.txt}}
  tied:      {uses: predict,  in: {embedding: DIR/constant.tsv, labels: DIR/l.gmt}, with: {model: kernel}}
  untrained: {uses: predict,  in: {embedding: DIR/constant.tsv, labels: DIR/all.gmt}, with: {epochs: 1, learning_rate: 1e-8}}
  shares:    {uses: annotate, in: {networks: ring, embedding: DIR/constant.tsv, labels: DIR/l.gmt}}
  empty:     {uses: annotate, in: {networks: pair, labels: PAIR/l.gmt}}
`))
	for stage, want := range map[string]string{
		"tied":      "1.0 labels have true and false genes tied for the best score; as each curve starts at precision 1, that adds 0.475",
		"untrained": "far off: of ",
		"empty":     "there are no predictions",
	} {
		if notes := fmt.Sprint(r.entry(stage).Notes); !strings.Contains(notes, want) {
			t.Errorf("%s notes %s", stage, notes)
		}
	}
	wantColumn(t, "weight", column(t, r.path("shares/weights.tsv"), "weight", "network"), map[string]float64{"ring": 1, "(embedding)": 0})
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
	folder := folderOf(t, "net.txt", "a b\nb c\n", "l.gmt", "two\t\ta\tb\n", "other.tsv", "p 1 2\nq 2 1\n", "both.tsv", "gene joint1\na 1\nb 2\n")
	for stage, want := range map[string]string{
		"uses: predict, in: {embedding: DIR/both.tsv, labels: DIR/l.gmt}":                "has two species",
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

func TestYeastKernelBeatsThePaper(t *testing.T) { onEachDevice(t, testYeastKernelBeatsThePaper) }

func testYeastKernelBeatsThePaper(t *testing.T, l *lab) {
	longTrial(t)
	const source = `
params: {networks: {type: path}, labels: {type: path}, seed: 1}
sweep: {seed: [1, 2, 3]}
stages:
  networks: {uses: networks, in: {files: $networks}}
  predict:  {uses: predict,  in: {networks: networks, labels: $labels}, with: {model: kernel, seed: $seed}}
`
	networks, labels := "networks="+golden.RealData(t, "yeast/networks"), golden.RealData(t, "yeast/go.gmt.gz")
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
