package stages_test

import (
	"encoding/xml"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pollux/pollux/stages/internal/golden"
)

const everyFigure = `
params: {method: gemini, seed: 1, samples: 4, similarity: cosine}
sweep: {method: [gemini, mashup], seed: [1, 2], samples: [4, 8], similarity: [cosine, euclidean]}
stages:
  sim:        {uses: simulate,   with: {genes: 300, networks: 9}}
  rwr:        {uses: rwr,        in: {networks: sim}}
  pooling:    {uses: pooling,    in: {diffusion: rwr}}
  clustering: {uses: clustering, in: {features: pooling}}
  mixup:      {uses: mixup,      in: {diffusion: rwr}, with: {seed: $seed, samples: $samples}}
  gemini:     {uses: embedding,  in: {diffusion: mixup}, with: {dim: 8}}
  mashup:     {uses: embedding,  in: {diffusion: rwr},   with: {dim: 8}}
  predict:    {uses: predict,    in: {embedding: $method, labels: sim}, with: {epochs: 2, hidden: 8}}
  compare:    {uses: andes.compare, in: {embedding: mashup, sets: sim, against: sim}, with: {draws: 20, min_size: 3, similarity: $similarity}}
  ranked:     {uses: andes.ranked,  in: {embedding: mashup, sets: sim, ranking: sim}, with: {draws: 20}}
  truth:      {in: {sets: sim/sets.gmt}, run: 'cut -f1 "$sets" | sed "s/.*/&,&/" > "$out/truth.csv"'}
  matching:   {uses: benchmark.matching, in: {scores: compare, truth: truth/truth.csv}}
  summary:    {uses: summary, in: {results: predict}, gather: [method, seed, samples], with: {reference: method=mashup}}
  report:
    uses: report
    in: {results: [predict, sim, rwr, pooling, clustering, mashup, compare, ranked, matching], sets: sim}
    gather: [method, seed, samples, similarity]
    with: {reference: method=mashup, mark: [module1, module2]}
`

func TestTheReportDrawsEveryFigureTheSameOnAnyCores(t *testing.T) {
	r, other := runOn(t, 1, everyFigure), runOn(t, 4, everyFigure)
	for _, file := range r.entry("report").Results {
		if text := r.text("report/" + file.Name); text != other.text("report/"+file.Name) || strings.Contains(text, "NaN") {
			t.Errorf("%s depends on the cores, or has NaN", file.Name)
		}
	}
	page := r.text("report/report.html")
	for name := range strings.FieldsSeq("methods calibration sweep networks distances genes benchmark benchmark-by-size heatmap heatmap-3 pca running-sums") {
		if !strings.Contains(page, r.text("report/"+name+".svg")) || strings.Count(r.text("report/"+name+".tsv"), "\n") < 2 {
			t.Errorf("%s is not on the page, or its table is empty", name)
		}
	}
	for _, text := range []string{"adjusted Rand index of", "36 of the 36 pairs. Spearman", "paired t-test", "does not depend on samples", "The clusters are from clustering.", "edges = "} {
		if !strings.Contains(page, text) {
			t.Errorf("the page does not say %q", text)
		}
	}
	wantColumn(t, "p", column(t, r.path("report/methods.tsv"), "p", "group", "metric"), column(t, r.path("summary/tests.tsv"), "p", "group", "measure"))
	wantColumn(t, "mean", column(t, r.path("report/sweep.tsv"), "mean", "method", "samples", "metric"), column(t, r.path("summary/means.tsv"), "mean", "method", "samples", "metric"))
	se, want := column(t, r.path("report/methods.tsv"), "se", "group", "metric")["stage=predict,method=mashup max_f1"], r.metrics("predict/method=mashup")["max_f1_se"]
	if !(math.Abs(se-want) < 1e-3*want) {
		t.Errorf("the error bar is %g, want %g", se, want)
	}
}

// folderOf writes files, given as names and contents in turn.
func folderOf(t *testing.T, files ...string) string {
	folder := t.TempDir()
	for file := range slices.Chunk(files, 2) {
		golden.Must(t, os.WriteFile(filepath.Join(folder, file[0]), []byte(file[1]), 0o666))
	}
	return folder
}

func TestAHeatMapKeepsTheStrongestAndLeavesGapsGrey(t *testing.T) {
	folder := folderOf(t, "z.tsv", "set\ta\tb\tc\td\nr1\t9\t1\t8\t0\nr2\t1\t7\tNA\t0\nr3\t8\t1\t9\t-20\nr4\t1\t2\t1\t0\n")
	for with, want := range map[string]string{
		"min_z: 5": "name\ta\tc\tb\nr1\t9\t8\t1\nr3\t8\t9\t1\nr2\t1\tNA\t7\n",
		"top: 2":   "name\ta\tc\nr1\t9\t8\nr3\t8\t9\n",
	} {
		r := runWorkflow(t, fmt.Sprintf("stages: {s: {uses: report, in: {results: %s}, with: {%s}}}", folder, with))
		if got := r.text("s/heatmap.tsv"); got != want || strings.Contains(r.text("s/heatmap.svg"), "#8C8C8C") != strings.Contains(want, "NA") {
			t.Errorf("with %s:\n%s", with, got)
		}
	}
}

func TestThePageSaysWhereItsResultsCameFrom(t *testing.T) {
	const source = `
params: {genes: 40, seed: 1}
stages:
  sim:     {uses: simulate, with: {genes: $genes, networks: 4, seed: $seed}}
  rwr:     {uses: rwr,      in: {networks: sim}}
  pooling: {uses: pooling,  in: {diffusion: rwr}}
  report:  {uses: report,   in: {results: pooling}}`
	l := newLab(t)
	if page := l.mustRun(source).text("report/report.html"); !strings.Contains(page, "sim: these data are simulated") || strings.Contains(page, "Set for this run") {
		t.Error(page)
	}
	if page := l.mustRun(source, "genes=40").text("report/report.html"); !strings.Contains(page, "Set for this run:</strong> genes = 40</p>") {
		t.Error(page)
	}
}

func TestFoldersOfOneNameAreToldApart(t *testing.T) {
	top, folders := t.TempDir(), []string{"before/out/predict", "after/out/predict", "third/predict", "other"}
	for i, folder := range folders {
		folders[i] = filepath.Join(top, folder)
		golden.Must(t, os.MkdirAll(folders[i], 0o777))
		golden.Must(t, os.WriteFile(filepath.Join(folders[i], "metrics.json"), fmt.Appendf(nil, `{"score": %d}`, i), 0o666))
	}
	r := runWorkflow(t, strings.ReplaceAll("stages: {s: {uses: report, in: {results: [@]}}, summary: {uses: summary, in: {results: [@]}}}", "@", strings.Join(folders, ", ")))
	want := map[string]float64{"stage=before/out/predict": 0, "stage=after/out/predict": 1, "stage=third/predict": 2, "stage=other": 3}
	if got := column(t, r.path("s/metrics.tsv"), "mean", "group"); !maps.Equal(got, want) {
		t.Error(got)
	}
	want = map[string]float64{"before/out/predict": 0, "after/out/predict": 1, "third/predict": 2, "other": 3}
	if got := column(t, r.path("summary/summary.tsv"), "score", "stage"); !maps.Equal(got, want) {
		t.Error(got)
	}
}

func TestEachPNamesItsReference(t *testing.T) {
	r := runWorkflow(t, `
params: {method: 1, data: 1}
sweep: {method: [1, 2], data: [1, 2]}
stages:
  score:
    with: {method: $method, data: $data}
    run: |
      echo "{\"rank\": $method}" > "$out/metrics.json"
      for i in $(seq $((data * 6))); do echo "q$i,$((i * method))"; done | (echo query,rank; cat) > "$out/items.tsv"
  report: {uses: report, in: {results: score}, gather: [method, data], with: {reference: method=1}}`)
	// Wilcoxon's p is 2/2^n when all n differences have one sign.
	for _, note := range []string{"n = 6, reference 1", "n = 12, reference 2", "n = 6, p = 0.031 (ref. 1)", "n = 12, p = 0.00049 (ref. 2)"} {
		if !strings.Contains(r.text("report/benchmark.svg"), ">"+note+"<") {
			t.Errorf("the figure lacks %q", note)
		}
	}
}

func TestTheResnikCurveIsOnThePage(t *testing.T) {
	terms, err := filepath.Abs("testdata/terms")
	golden.Must(t, err)
	r := runWorkflow(t, fmt.Sprintf(`stages:
  resnik: {uses: benchmark.resnik, in: {scores: %s/scores.tsv, ontology: %[1]s/parents.tsv, sets: %[1]s/sets.gmt}}
  report: {uses: report, in: {results: resnik}}`, terms))
	if page := r.text("report/report.html"); !strings.Contains(page, r.text("report/resnik.svg")) || !strings.Contains(page, ">100%<") {
		t.Error(page)
	}
	wantColumn(t, "mean_resnik", column(t, r.path("report/resnik.tsv"), "mean_resnik", "share"), column(t, r.path("resnik/resnik.tsv"), "mean_resnik", "share"))
}

var awkwardNames = []string{"<script>alert(1)</script>", "R&D", "=cmd()", "β-細胞"}

// awkwardReport has the awkward names as networks, evidence, genes, sets, groups, rankings and metrics.
func awkwardReport(t *testing.T) run {
	matrix, pairs, sets, curves := "name\t"+strings.Join(awkwardNames, "\t")+"\n", "network\tevidence\n", "plain\t\tR&D\n", "ranking\tset\trank\tsum\n"
	for i, name := range awkwardNames {
		matrix += fmt.Sprintf("%s\t%d\t%d\t1\t-2\n", name, i, i*i)
		pairs, sets, curves = pairs+name+"\t"+name+"\n", sets+name+"\tbell\a\t"+name+"\n", curves+name+"\t"+name+"\t1\t2\n"
	}
	folder := folderOf(t, "features.tsv", matrix, "embedding.tsv", matrix, "z.tsv", matrix, "networks.tsv", pairs, "sets.gmt", sets, "curves.tsv", curves,
		"metrics.json", `{"<script>alert(1)</script>": 1}`)
	return runWorkflow(t, fmt.Sprintf("stages: {s: {uses: report, in: {results: %s, sets: %[1]s/sets.gmt, groups: %[1]s/networks.tsv}}}", folder))
}

func TestNamesStayText(t *testing.T) {
	r := awkwardReport(t)
	if page := r.text("s/report.html"); strings.Contains(page, "<script") {
		t.Error("the page has a script")
	}
	for _, figure := range []string{"networks", "genes", "heatmap", "pca", "running-sums"} {
		text, cells := "", strings.Fields(r.text("s/"+figure+".tsv"))
		for decoder := xml.NewDecoder(strings.NewReader(r.text("s/" + figure + ".svg"))); ; {
			token, err := decoder.Token()
			if errors.Is(err, io.EOF) {
				break
			}
			golden.Must(t, err)
			if data, ok := token.(xml.CharData); ok {
				text += string(data)
			}
		}
		for _, name := range awkwardNames {
			if !strings.Contains(text, name) || !slices.Contains(cells, strings.Replace(name, "=", "'=", 1)) || slices.Contains(cells, "=cmd()") {
				t.Errorf("%s does not have %s as text", figure, name)
			}
		}
	}
}

func TestABrowserShowsTheReport(t *testing.T) {
	browser, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("POLLUX_TEST_BROWSER") == "" {
		t.Skip("chromium is not installed")
	}
	golden.Must(t, err)
	page, folder := "file://"+awkwardReport(t).path("s/report.html"), t.TempDir()
	shot := filepath.Join(folder, "page.png")
	dom, err := exec.CommandContext(t.Context(), browser, "--headless", "--no-sandbox", "--disable-background-networking", "--user-data-dir="+folder,
		"--dump-dom", "--screenshot="+shot, "--window-size=1000,900", page).Output()
	golden.Must(t, err)
	if text := string(dom); strings.Count(text, "<svg") != 5 || strings.Contains(text, "<script") || !strings.Contains(text, ">β-細胞</text>") {
		t.Errorf("the browser read:\n%s", text)
	}
	picture, pixels := golden.Read(t, shot, func(_ string, r io.Reader) (image.Image, error) { return png.Decode(r) }), map[color.Color]int{}
	for at := range 1000 * 900 {
		pixels[color.NRGBAModel.Convert(picture.At(at%1000, at/1000))]++
	}
	for _, colour := range []color.NRGBA{{213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255}} {
		if pixels[colour] < 20 {
			t.Errorf("the map of the networks shows %d pixels of %v", pixels[colour], colour)
		}
	}
}
