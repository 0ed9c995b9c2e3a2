package main

import (
	"cmp"
	"path/filepath"
)

func andes(b *bench) {
	human := func(name string) string { return filepath.Join(b.data, "human", name) }
	data, embedding, list := "human", human("netmf128.tsv.gz"), human("geo2kegg/GSE3467_rank.txt.gz")
	terms, pathways := human("gene_sets/hsa_experimental_eval_BP_propagated.gmt.gz"), human("gene_sets/KEGG_CPDB.gmt.gz")
	if b.data == "" {
		source := "stages: {data: {uses: simulate, with: {genes: 8000, networks: 1}}, rwr: {uses: rwr, in: {networks: data}}, e: {uses: embedding, in: {diffusion: rwr}, with: {dim: 128}}}"
		measure(b.binary, "run", b.write("data.yaml", source), "--cache", b.path("other"), "--out", b.path("data"))
		data, embedding, list, terms, pathways = "SIMULATED", b.path("data/e/embedding.tsv"), b.path("data/data/ranking.rnk"), b.path("data/data/sets.gmt"), b.path("data/data/sets.gmt")
	}
	peer := func(args ...string) float64 { return number(cmp.Or(string(b.peer("andes.py", args...).Seconds), "0")) }
	compare := func(args ...string) measurement {
		return b.fresh(append([]string{"stage", "andes.compare", "--embedding", embedding, "--against", terms}, args...)...)
	}
	row(data+": `andes.compare`, GO against GO", compare("--sets", terms), "NumPy, without writing", peer("compare", embedding, terms, terms))
	row(data+": `andes.ranked`, one ranking against GO", b.fresh("stage", "andes.ranked", "--embedding", embedding, "--sets", terms, "--ranking", list),
		"Numba, without compiling or writing", peer("ranked", embedding, terms, list))
	row(data+": KEGG against GO, `corrected_t`", compare("--sets", pathways, "--method", "corrected_t"), "", 0)
	row(data+": KEGG against GO, `remove_overlap`", compare("--sets", pathways, "--remove-overlap"), "", 0)
	if b.data != "" {
		row("GEO2KEGG, 27 rankings, to the mean AUPRC", b.pollux("run", "andes-geo2kegg", "ranked_scores", "--set", "ranked_method=andes", "--set", "embedding="+embedding, "--set", "kegg="+pathways,
			"--set", "results="+human("geo2kegg/results"), "--set", "diseases="+human("geo2kegg/geo2kegg.txt.gz"), "--set", "truth="+human("geo2kegg/malakegg")), "", 0)
	}
}
