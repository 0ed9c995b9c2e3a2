package stages_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pollux/pollux/configs"
	"github.com/pollux/pollux/stages/internal/golden"
	"github.com/pollux/pollux/stages/internal/table"
)

// column returns a table's numbers by its keys, joined. NA is NaN.
func column(t *testing.T, path, name string, keys ...string) map[string]float64 {
	return golden.Read(t, path, func(file string, r io.Reader) (map[string]float64, error) {
		values := map[string]float64{}
		return values, table.ReadColumns(file, r, append(keys, name), func(_ *table.Reader, fields []string) error {
			v, err := strconv.ParseFloat(strings.Replace(fields[len(keys)], "NA", "NaN", 1), 64)
			values[strings.Join(fields[:len(keys)], " ")] = v
			return err
		})
	})
}

func (r run) path(name string) string { return filepath.Join(r.out, name) }

func wantColumn(t *testing.T, name string, got, want map[string]float64) {
	t.Helper()
	for key, w := range want {
		allowed := 1e-5 * max(1, math.Abs(w))
		if strings.Contains(name, "z") {
			allowed = 0.1 + 0.08*math.Abs(w)
		}
		if g, ok := got[key]; !ok || !(math.Abs(g-w) <= allowed) && !(math.IsNaN(g) && math.IsNaN(w)) {
			t.Errorf("%s of %s is %g, want %g", name, key, g, w)
		}
	}
}

func TestGoldenANDES(t *testing.T) {
	for with, columns := range map[string][]string{
		"": {"score", "z"}, "method: corrected_t": {"t", "t_z"}, "method: mean_score": {"mean_score"}, "method: mean_embedding": {"mean_embedding"},
		"remove_overlap: true": {"score_without_overlap", "z_without_overlap"},
	} {
		r := runWorkflow(t, "stages: {s: {uses: andes.compare, in: {embedding: ./andes/embedding.tsv, sets: ./andes/a.gmt, against: ./andes/b.gmt}, with: {"+with+"}}}")
		for i, name := range columns {
			wantColumn(t, name, column(t, r.path("s/matches.tsv"), []string{"score", "z"}[i], "set", "against"), column(t, golden.Path("andes/compare.tsv"), name, "set", "against"))
		}
		if !strings.Contains(with, "overlap") {
			listed, matrix := column(t, r.path("s/matches.tsv"), []string{"score", "z"}[len(columns)-1], "set", "against"), r.matrix("s/z.tsv")
			if got := float32(listed["A3 B1"]); got != matrix.Values.At(3, 1) {
				t.Errorf("%s: z.tsv has %g, and matches.tsv %g", with, matrix.Values.At(3, 1), got)
			}
		}
	}
	r := runWorkflow(t, "stages: {s: {uses: andes.ranked, in: {embedding: ./andes/embedding.tsv, sets: ./andes/b.gmt, ranking: ./andes/ranking.rnk}}}")
	for _, name := range []string{"score", "z"} {
		wantColumn(t, name, column(t, r.path("s/enrichment.tsv"), name, "set"), column(t, golden.Path("andes/ranked.tsv"), name, "set"))
	}
}

func humanData(t *testing.T) []string {
	human := golden.RealData(t, "human") + "/"
	return []string{"embedding=" + human + "netmf128.tsv.gz", "kegg=" + human + "gene_sets/KEGG_CPDB.gmt.gz"}
}

func TestKEGGFindsItsGOTerms(t *testing.T) {
	source, _ := configs.Workflow("andes-matching")
	r := runWorkflow(t, source, append(humanData(t), "remove_overlap=true", "go="+golden.RealData(t, "human/gene_sets/hsa_experimental_eval_BP_propagated.gmt.gz"),
		"truth="+golden.RealData(t, "human/gene_sets/matched_pair.txt.gz"))...)
	for method, want := range map[string][2]float64{"best_match": {5.2, 0.3}, "mean_embedding": {6.16, 0.005}, "mean_score": {6.05, 0.005}} {
		if m := r.metrics("matching/method=" + method); math.Abs(m["mean_rank"]-want[0]) > want[1] || m["queries"] != 52 || m["candidates"] != 50 {
			t.Errorf("%s: %v", method, m)
		}
	}
	if tests := r.text("summary/tests.tsv"); strings.Count(tests, "method=best_match\trank\t52\t") != 3 {
		t.Error(tests)
	}
}

func TestGEO2KEGG(t *testing.T) {
	longTrial(t)
	source, _ := configs.Workflow("andes-geo2kegg")
	folder := golden.RealData(t, "human/geo2kegg") + "/"
	r := runWorkflow(t, source, append(humanData(t), "results="+folder+"results", "diseases="+folder+"geo2kegg.txt.gz", "truth="+folder+"malakegg")...)
	for id, want := range map[string][2]float64{"ranked_scores/ranked_method=andes": {0.338, 27}, "ranked_scores/ranked_method=gsea": {0.309, 27}, "list_scores/list_method=hypergeometric": {0.385, 16}} {
		if m := r.metrics(id); math.Abs(m["mean_auprc"]-want[0]) > 0.015 || m["queries"] != want[1] {
			t.Errorf("%s: %v", id, m)
		}
	}
}

func TestMatchedPathwaysAndTermsPassTheFDR(t *testing.T) {
	pairs := golden.Read(t, golden.RealData(t, "human/gene_sets/matched_pair.txt.gz"), func(_ string, r io.Reader) ([]byte, error) {
		text, err := gzip.NewReader(r)
		golden.Must(t, err)
		return io.ReadAll(text)
	})
	r := onRealData(t, "uses: andes.compare, in: {embedding: DATA/human/netmf128.tsv.gz, sets: DATA/human/gene_sets/KEGG_CPDB.gmt.gz, against: DATA/human/gene_sets/hsa_experimental_eval_BP_propagated.gmt.gz}, with: {top: 9999, explain: 0}")
	rates, passed := column(t, r.path("s/matches.tsv"), "fdr", "set", "against"), 0
	for line := range strings.Lines(string(pairs)) {
		if rate, listed := rates[strings.Join(strings.Fields(line), " ")]; listed && rate <= 0.05 {
			passed++
		}
	}
	if passed < 47 { // as many as under the paper's null
		t.Errorf("%d of the 54 matched pairs pass", passed)
	}
}

func TestNoPairOfARandomCollectionPassesTheFDR(t *testing.T) {
	rng, file := rand.New(rand.NewPCG(1, 0)), filepath.Join(t.TempDir(), "random.gmt")
	genes := golden.Matrix(t, "andes/embedding.tsv").RowNames
	var sets strings.Builder
	for set := range 2000 {
		rng.Shuffle(len(genes), func(i, j int) { genes[i], genes[j] = genes[j], genes[i] })
		fmt.Fprintf(&sets, "%d\t\t%s\n", set, strings.Join(genes[:10+set%30], "\t"))
	}
	golden.Must(t, os.WriteFile(file, []byte(sets.String()), 0o666))
	for _, sides := range []string{"sets: @, against: ./andes/b.gmt", "against: @, sets: ./andes/b.gmt"} {
		r := runWorkflow(t, "stages: {s: {uses: andes.compare, in: {embedding: ./andes/embedding.tsv, "+strings.Replace(sides, "@", file, 1)+"}, with: {explain: 0}}}")
		if m := r.metrics("s"); m["tests"] != 12_000 || m["significant"] != 0 {
			t.Errorf("%s: %v", sides, m)
		}
	}
}

// The scores are those of GSEApy's enrichment_score.
func TestGSEAScoresOnARealList(t *testing.T) {
	r := onRealData(t, "uses: andes.ranked, in: {sets: DATA/human/gene_sets/KEGG_CPDB.gmt.gz, ranking: DATA/human/geo2kegg/GSE3467_rank.txt.gz}, with: {method: gsea}")
	wantColumn(t, "score", column(t, r.path("s/enrichment.tsv"), "score", "set"), map[string]float64{
		"hsa05150": 0.6612433, "hsa04140": -0.4042775, "hsa04110": 0.3177422, "hsa04071": 0.2768210, "hsa00770": -0.3401638, "hsa00072": -0.8492764,
	})
}

func TestEmpiricalPValuesFromPermutedClasses(t *testing.T) {
	// The genes of the embedding's first module are raised in the cases; all else is noise.
	rng, folder := rand.New(rand.NewPCG(1, 0)), t.TempDir()
	var matrix, sets strings.Builder
	matrix.WriteString("gene s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 s12\n")
	for gene := range 240 {
		fmt.Fprintf(&matrix, "G%03d", gene)
		for sample := range 12 {
			if v := rng.NormFloat64(); gene%8 == 0 && sample < 6 {
				fmt.Fprint(&matrix, " ", v+3)
			} else {
				fmt.Fprint(&matrix, " ", v)
			}
		}
		matrix.WriteString("\n")
	}
	for module := range 8 {
		fmt.Fprintf(&sets, "\nmodule%d\t", module)
		for gene := module; gene < 240; gene += 8 {
			fmt.Fprintf(&sets, "\tG%03d", gene)
		}
	}
	for name, content := range map[string]string{"e.txt": matrix.String(), "s.gmt": sets.String(), "c.cls": "12 2 1\n# sick normal\n0 0 0 0 0 0 1 1 1 1 1 1\n"} {
		golden.Must(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o666))
	}
	for _, method := range []string{"andes", "gsea", "gspa"} {
		r := runWorkflow(t, strings.ReplaceAll("stages: {s: {uses: andes.ranked, in: {embedding: ./andes/embedding.tsv, sets: @/s.gmt, expression: @/e.txt, classes: @/c.cls}, with: {method: "+method+"}}}", "@", folder))
		ps, scores := column(t, r.path("s/enrichment.tsv"), "empirical_p", "set", "ranking"), column(t, r.path("s/enrichment.tsv"), "score", "set")
		if ps["module0 sick_vs_normal"] > 0.03 || scores["module0"] <= 0 || slices.Max(slices.Collect(maps.Values(ps))) < 0.2 {
			t.Error(method, ps, scores)
		}
	}
}

// The collection's sets are tight, unlike z's random ones.
func TestRandomListsHaveUniformPValuesOnEitherSide(t *testing.T) {
	const lists = 150
	rng, folder := rand.New(rand.NewPCG(1, 0)), t.TempDir()
	genes := golden.Matrix(t, "andes/embedding.tsv").RowNames
	for list := range lists {
		rng.Shuffle(len(genes), func(i, j int) { genes[i], genes[j] = genes[j], genes[i] })
		golden.Must(t, os.WriteFile(filepath.Join(folder, fmt.Sprint(list, ".txt")), []byte(strings.Join(genes[:5+list%30], "\n")), 0o666))
	}
	for _, sides := range []string{"sets: @, against: ./andes/b.gmt", "against: @, sets: ./andes/b.gmt"} {
		r := runWorkflow(t, "stages: {s: {uses: andes.compare, in: {embedding: ./andes/embedding.tsv, "+strings.Replace(sides, "@", folder, 1)+"}, with: {top: 999, draws: 200, explain: 0}}}")
		byPair := column(t, r.path("s/matches.tsv"), "p", "set", "against")
		ps := slices.Sorted(maps.Values(byPair))
		var before []string
		for _, line := range strings.Split(strings.TrimSpace(r.text("s/matches.tsv")), "\n")[1:] {
			row := strings.Split(line, "\t")
			if before != nil && before[0] == row[0] && byPair[before[0]+" "+before[1]] > byPair[row[0]+" "+row[1]] {
				t.Fatalf("%s: %q comes before %q", sides, before, row)
			}
			before = row
		}
		for _, share := range []float64{0.05, 0.25, 0.5, 0.75} {
			if got := ps[int(share*float64(len(ps)))]; len(ps) != 6*lists || math.Abs(got-share) > 0.15*math.Sqrt(share*(1-share)) {
				t.Errorf("%s: the %g quantile of %d p-values is %g", sides, share, len(ps), got)
			}
		}
	}
}

func TestTheOverlapTestIsTheSameFromEitherSide(t *testing.T) {
	list := filepath.Join(t.TempDir(), "list.txt")
	golden.Must(t, os.WriteFile(list, []byte(strings.Join(golden.Matrix(t, "andes/embedding.tsv").RowNames[:40], "\n")), 0o666))
	r := runWorkflow(t, strings.ReplaceAll(`stages:
  a: {uses: andes.compare, in: {embedding: ./andes/embedding.tsv, sets: @, against: ./andes/b.gmt}, with: {method: hypergeometric}}
  b: {uses: andes.compare, in: {embedding: ./andes/embedding.tsv, against: @, sets: ./andes/b.gmt}, with: {method: hypergeometric}}`, "@", list))
	wantColumn(t, "p", column(t, r.path("b/matches.tsv"), "p", "set"), column(t, r.path("a/matches.tsv"), "p", "against"))
}

func TestOneResultOfAStageBringsThoseThatBelongToIt(t *testing.T) {
	r := runWorkflow(t, `stages:
  c:      {uses: andes.compare, in: {embedding: ./andes/embedding.tsv, sets: ./andes/b.gmt, against: ./andes/b.gmt}, with: {draws: 20}}
  copy:   {in: {c: c}, run: 'cp "$c"/* "$out"'}
  truth:  {run: 'printf "B0\tB1\nB1\tB0\n" > "$out/truth.tsv"'}
  own:    {uses: benchmark.matching, in: {scores: c/z.tsv, truth: truth/truth.tsv}}
  copied: {uses: benchmark.matching, in: {scores: copy/z.tsv, truth: truth/truth.tsv}}`)
	if own, copied := r.entry("own").Inputs["sizes"], r.entry("copied").Inputs["sizes"]; len(own) != 1 || copied != nil {
		t.Errorf("the sizes are %v beside a stage's result, and %v beside a command's", own, copied)
	}
}

func TestETNAsEmbeddingAloneIsRefused(t *testing.T) {
	in := mirroredSpecies(t)
	source, _ := configs.Workflow("andes-phenotypes")
	inputs := []string{"dim=16", "network=" + in + "a.tsv", "other_network=" + in + "b.tsv", "orthologs=" + in + "orthologs.tsv", "sets=" + in + "a.gmt", "phenotypes=" + in + "b.gmt"}
	file := runWorkflow(t, source, inputs...).path("etna/embedding.tsv")
	r := newLab(t).run(fmt.Sprintf("stages: {s: {uses: andes.compare, in: {embedding: %s, sets: %sa.gmt, against: %[2]sb.gmt}}}", file, in))
	if got := r.entry("s").Error; !strings.Contains(got, "has two species") {
		t.Error(got)
	}
}

func TestMouseSetsAreRefusedByAHumanEmbeddingWithSomeMouseGenes(t *testing.T) {
	r := newLab(t).run(fmt.Sprintf("stages: {s: {uses: andes.compare, in: {embedding: %s, sets: %s, against: %[2]s}}}",
		golden.RealData(t, "human/netmf128.tsv.gz"), golden.RealData(t, "mouse/mmu_GO_BP_experimental_propagated.gmt.gz")))
	if got := r.entry("s").Error; !strings.Contains(got, "only 1300 of 8931 genes match") {
		t.Error(got)
	}
}
