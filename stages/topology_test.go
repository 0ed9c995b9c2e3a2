package stages_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/pollux/pollux/configs"
	"github.com/pollux/pollux/stages/internal/geneset"
	"github.com/pollux/pollux/stages/internal/golden"
)

// With so many genes NetMF iterates, and node2vec has several parts.
func TestWalkEmbeddingsFindModulesAndGiveTheSameBytesOnAnyCores(t *testing.T) {
	const source = `
stages:
  data:        {uses: simulate, with: {genes: 1200, networks: 3}}
  netmf:       {uses: embedding.netmf,    in: {networks: data}, with: {dim: 24}}
  approximate: {uses: embedding.netmf,    in: {networks: data}, with: {dim: 24, eigenvectors: 64}}
  node2vec:    {uses: embedding.node2vec, in: {networks: data}, with: {dim: 24, p: 2, q: 0.5, walks: 5, length: 40}}
`
	one, many := runOn(t, 1, source), runOn(t, 4, source)
	for _, name := range []string{"netmf", "approximate", "node2vec"} {
		if one.text(name+"/embedding.tsv") != many.text(name+"/embedding.tsv") {
			t.Errorf("%s depends on the number of cores", name)
		}
		if within, between := one.moduleCosines(name); !(within > between+0.3) {
			t.Errorf("%s: the mean cosine is %.2f within modules, and %.2f between", name, within, between)
		}
	}
}

// moduleCosines compares the first module's genes with one another, and with the second's.
func (r run) moduleCosines(stage string) (within, between float32) {
	m, sets := r.matrix(stage+"/embedding.tsv"), golden.Read(r.t, r.path("data/sets.gmt"), geneset.ReadGMT)
	mean := func(a, b []string) (sum float32) {
		vector := func(gene string) blas32.Vector {
			return blas32.Vector{N: m.Values.Cols, Inc: 1, Data: m.Values.Row(slices.Index(m.RowNames, gene))}
		}
		for _, x := range a {
			for _, y := range b {
				sum += blas32.Dot(vector(x), vector(y)) / blas32.Nrm2(vector(x)) / blas32.Nrm2(vector(y))
			}
		}
		return sum / float32(len(a)*len(b))
	}
	half := len(sets[0].Genes) / 2
	return mean(sets[0].Genes[:half], sets[0].Genes[half:]), mean(sets[0].Genes, sets[1].Genes)
}

// mirroredSpecies copies simulated networks and sets into another species, in which every third gene has an ortholog.
func mirroredSpecies(t *testing.T) (folder string) {
	made, folder := runWorkflow(t, "stages: {s: {uses: simulate, with: {genes: 200, networks: 1, edge_lists: true}}}"), t.TempDir()
	files := map[string]string{"a.tsv": made.text("s/edges/simulated-1.tsv"), "a.gmt": made.text("s/sets.gmt"), "go.tsv": "id\tparents\nroot\t\n"}
	gene := regexp.MustCompile(`SIM\d+`)
	files["b.tsv"], files["b.gmt"] = gene.ReplaceAllString(files["a.tsv"], "m$0"), gene.ReplaceAllString(files["a.gmt"], "m$0")
	for i, id := range strings.Fields(made.text("s/genes.txt")) {
		if i%3 == 0 {
			files["orthologs.tsv"] += id + "\tm" + id + "\n"
		}
	}
	for line := range strings.Lines(files["a.gmt"]) {
		name := strings.Fields(line)[0]
		files["go.tsv"] += name + "\troot\n"
		files["truth.tsv"] += name + "\t" + name + "\n"
	}
	for name, text := range files {
		golden.Must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o666))
	}
	return folder + "/"
}

func TestTheWorkflowsOfFigures2And5And6(t *testing.T) {
	in := mirroredSpecies(t)
	l, species := newLab(t), []string{"dim=16", "network=" + in + "a.tsv", "other_network=" + in + "b.tsv", "orthologs=" + in + "orthologs.tsv"}
	for name, c := range map[string]struct {
		set     []string
		figures []string
	}{
		"andes-embeddings": {[]string{"dim=16", "network=" + in + "a.tsv", "kegg=" + in + "a.gmt", "go=" + in + "a.gmt", "truth=" + in + "truth.tsv"}, []string{"report/benchmark.svg", "network_report/benchmark.svg"}},
		"andes-species":    {append(species, "go="+in+"a.gmt", "other_go="+in+"b.gmt", "ontology="+in+"go.tsv"), []string{"report/benchmark-by-size.svg", "report/resnik-2.svg", "resnik/remove_orthologs=true/resnik.svg"}},
		"andes-phenotypes": {append(species, "sets="+in+"a.gmt", "phenotypes="+in+"b.gmt"), []string{"report/heatmap.svg"}},
	} {
		source, _ := configs.Workflow(name)
		r := l.mustRun(source, c.set...)
		for _, figure := range c.figures {
			if !strings.HasPrefix(r.text(figure), "<svg") {
				t.Errorf("%s has no %s", name, figure)
			}
		}
	}
}

func TestTheSameTermsOfSpeciesThatShareTheirIDsFindOneAnother(t *testing.T) {
	in := mirroredSpecies(t)
	pairs, err := os.ReadFile(in + "orthologs.tsv")
	golden.Must(t, err)
	golden.Must(t, os.WriteFile(in+"same.tsv", []byte(strings.ReplaceAll(string(pairs), "mSIM", "SIM")), 0o666))
	source, _ := configs.Workflow("andes-phenotypes")
	r := runWorkflow(t, source, "dim=16", "network="+in+"a.tsv", "other_network="+in+"a.tsv", "orthologs="+in+"same.tsv", "sets="+in+"a.gmt", "phenotypes="+in+"a.gmt")
	z := r.matrix("compare/z.tsv")
	for i, name := range z.RowNames {
		if row := z.Values.Row(i); row[i] != slices.Max(row) {
			t.Errorf("%s has the scores %v", name, row)
		}
	}
	// The heat map keeps the rows with a strong score, which is each one's own.
	if got := strings.Count(r.text("report/heatmap.tsv"), "\n"); got != 1+len(z.RowNames) || !strings.Contains(r.text("compare/pairs.tsv"), "\tother:SIM") {
		t.Error(r.text("report/heatmap.tsv"))
	}
}

func TestWalkEmbeddingsOfTheHumanNetworkMatchKEGGToGO(t *testing.T) {
	longTrial(t)
	source, _ := configs.Workflow("andes-embeddings")
	human := golden.RealData(t, "human") + "/"
	for name, most := range map[string]float64{"netmf": 5.7, "node2vec": 5.2} {
		r := runWorkflow(t, source, "embedding="+name, "method=best_match", "similarity=degree", "network_method=mean_score", "network="+human+"networks/bio-pathways-network.csv.gz",
			"kegg="+human+"gene_sets/KEGG_CPDB.gmt.gz", "go="+human+"gene_sets/hsa_experimental_eval_BP_propagated.gmt.gz", "truth="+human+"gene_sets/matched_pair.txt.gz")
		if m := r.metrics("matching"); m["mean_rank"] > most || m["queries"] != 52 {
			t.Errorf("%s: %v", name, m)
		}
	}
}

func TestHumanGOTermsFindTheMousesInETNA(t *testing.T) {
	longTrial(t)
	source, _ := configs.Workflow("andes-species")
	human, mouse := golden.RealData(t, "human")+"/", golden.RealData(t, "mouse")+"/"
	r := runWorkflow(t, source, "method=best_match", "remove_orthologs=false", "network="+human+"networks/bio-pathways-network.csv.gz", "other_network="+mouse+"mouse_ppi.dat.gz",
		"orthologs="+human+"ids/homologene2.tsv.gz", "ontology="+human+"gene_sets/go_bp_is_a_2024-01-17.tsv.gz",
		"go="+human+"gene_sets/hsa_GO_BP_experimental_propagated.gmt.gz", "other_go="+mouse+"mmu_GO_BP_experimental_propagated.gmt.gz")
	if m := r.metrics("terms"); m["mean_normalised_rank"] > 0.1 || m["queries"] < 2000 {
		t.Error(m)
	}
}
