package stages_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"github.com/pollux/pollux/stages/internal/geneid"
	"github.com/pollux/pollux/stages/internal/golden"
)

// onRealData runs one stage, in whose text DATA stands for the folder of real data.
func onRealData(t *testing.T, stage string) run {
	t.Helper()
	return runWorkflow(t, "stages: {s: {"+strings.ReplaceAll(stage, "DATA", golden.RealData(t, "."))+"}}")
}

func TestYeastAnnotationsGiveTheReferenceSets(t *testing.T) {
	const stage = "uses: annotations, in: {associations: DATA/yeast/raw/gene_association.sgd.gz, ontology: DATA/yeast/raw/gene_ontology.1_2.obo.gz}"
	want := golden.Read(t, golden.RealData(t, "yeast/go.gmt.gz"), func(_ string, r io.Reader) ([]byte, error) {
		text, err := gzip.NewReader(r)
		golden.Must(t, err)
		return io.ReadAll(text)
	})
	if onRealData(t, stage).text("s/sets.gmt") != string(want) {
		t.Error("the sets differ")
	}
	slim := onRealData(t, stage+", with: {slim: goslim_yeast, namespace: CC, max_size: 500, evidence: experimental}").text("s/terms.tsv")
	if rows := strings.Count(slim, "\n") - 1; rows < 10 || rows > 30 || strings.Count(slim, "cellular_component") != rows || strings.Contains(slim, "\tcytoplasm\n") {
		t.Error(slim)
	}
}

// The figures were counted from the files with awk.
func TestRealFiles(t *testing.T) {
	networks := func(files, rest string) string {
		return "uses: networks, in: {files: " + files + "}, with: {" + rest + "}"
	}
	sets := func(files, rest string) string {
		return "uses: annotations, in: {associations: 'DATA/samples/" + files + "'}, with: {min_size: 1, " + rest + "}"
	}
	for stage, want := range map[string]string{
		networks("DATA/yeast/raw/irefindex_pubmed.csv.gz", "split_by: PUBMED, min_edges: 50"): "networks:249",
		networks("'DATA/yeast/raw/yeast_string_*'", "index_base: 1"):                          "networks:4",
		networks("'DATA/samples/mashup.yeast_string_*'", "index_base: 1"):                     "edges:1361",
		networks("DATA/samples/biogrid.tab2.txt", "split_by: none"):                           "edges:49 genes:78",
		networks("DATA/samples/biogrid.tab3.txt", "species: yeast, split_by: none"):           "edges:23",
		networks("DATA/samples/string.9606.links.detailed.v12.0.txt", ""):                     "edges:544 genes:200 networks:6",
		networks("DATA/samples/string.9606.links.full.v11.txt", ""):                           "edges:25 genes:10",
		networks("DATA/samples/string.9606.links.v12.0.txt", ""):                              "edges:49 genes:50",
		networks("DATA/samples/galFiltered.sif", ""):                                          "edges:358 genes:330",
		networks("DATA/human/networks/menche2015_DataS1_interactome.tsv.gz", "split_by: 3"):   "networks:7",
		sets("goa_human.2.2.gaf", "evidence: all"):                                            "memberships:98",
		sets("mgi.2.2.gaf", ""):                     "memberships:103 sets:88",
		sets("pombase.old.gaf", ""):                 "memberships:146 sets:16",
		sets("CPDB_pathways_genes.tab", ""):         "memberships:8364 sets:199",
		sets("HMD_HumanPhenotype.rpt", ""):          "memberships:883 sets:26",
		sets("diseases_knowledge_filtered.tsv", ""): "memberships:180 sets:123",
		sets("hpo.genes_to_disease.txt", ""):        "memberships:199 sets:109",
		sets("mashup.yeast_mips*", "index_base: 1"): "memberships:200",
		sets("*.gmt", ""):                           "memberships:90828 sets:180",
	} {
		if got := fmt.Sprint(onRealData(t, stage).metrics("s")); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", stage, got, want)
		}
	}
}

func TestRealTablesOfIDs(t *testing.T) {
	for file, c := range map[string][3]string{
		"samples/string.4932.aliases.v12.0.txt": {geneid.Auto, "P00401", "Q0045"},
		"samples/string.9606.info.v12.0.txt":    {geneid.Auto, "9606.ENSP00000002829", "SEMA3F"},
		"samples/ncbi.fly.gene_info":            {geneid.Entrez, "FBgn0040372", "30971"},
		"human/ids/hsa_mapping_all.txt.gz":      {geneid.UniProt, "ENSG00000141510.17", "P04637"},
	} {
		var ids geneid.Table
		golden.Read(t, golden.RealData(t, file), func(name string, r io.Reader) (bool, error) { return true, ids.Read(name, r) })
		if mapper, err := ids.ToType(c[0]); err != nil || mapper.Map(c[1]) != c[2] {
			t.Errorf("%s: %s does not give %s: %v", file, c[1], c[2], err)
		}
	}
}

func TestHumanNetworksMergeOnlyThroughATable(t *testing.T) {
	const files = "uses: networks, in: {files: [DATA/human/networks, DATA/human/networks_by_symbol]"
	r := onRealData(t, files+", ids: DATA/human/ids/hsa_mapping_all.txt.gz}, with: {id_type: entrez}")
	// Apart, the two folders have 21,543 and 17,400 genes.
	if m := r.metrics("s"); m["networks"] != 12 || m["genes"] > 23_000 || strings.Trim(r.text("s/genes.txt"), "0123456789\n") != "" {
		t.Error(m)
	}
	failed := newLab(t).run("stages: {s: {" + strings.ReplaceAll(files, "DATA", golden.RealData(t, ".")) + "}}}")
	if !strings.Contains(failed.entry("s").Error, "ids of different types") {
		t.Error(failed.entry("s"))
	}
}
