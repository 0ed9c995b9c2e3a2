name: andes-species
description: The ANDES paper's figure 5. In one embedding of two species, does each GO term of the one find the same term of the other?

params:
  network:       {type: path, help: one species' edge list}
  other_network: {type: path, help: the other's}
  orthologs:     {type: path, help: "pairs of orthologs, or HomoloGene's table"}
  go:            {type: path, help: a GMT file of the first species' GO terms}
  other_go:      {type: path, help: the other's}
  ontology:      {type: path, help: "GO's OBO file, or a table of terms and their parents"}
  ids:           {type: path, default: null, help: "a table of gene ids, if the sets or orthologs have others than the networks"}
  embedding:     {default: etna, help: a joint embedding of your own}
  dim: 128
  seed: 1
  method: best_match
  remove_orthologs: false   # true drops the orthologs of a term's genes from the terms that it is compared with

sweep:
  method: [best_match, mean_embedding, mean_score, corrected_t]
  remove_orthologs: [false, true]

stages:
  network:       {lazy: true, uses: networks, in: {files: $network}}
  other_network: {lazy: true, uses: networks, in: {files: $other_network}}
  etna:
    lazy: true
    uses: embedding.etna
    in: {networks: network, other: other_network, orthologs: $orthologs, ids: $ids}
    with: {dim: $dim, seed: $seed}

  compare:
    uses: andes.compare
    in: {embedding: $embedding, sets: $go, against: $other_go, orthologs: $orthologs, ids: $ids}
    with: {method: $method, remove_overlap: $remove_orthologs}
    export: false
  terms:   {uses: benchmark.terms,  in: {scores: compare}}
  resnik:  {uses: benchmark.resnik, in: {scores: compare, ontology: $ontology, sets: [$go, $other_go]}, gather: method}
  summary: {uses: summary, in: {results: terms}, gather: [method, remove_orthologs, seed], with: {test: wilcoxon, reference: method=best_match}}
  report:  {uses: report,  in: {results: [terms, resnik]}, gather: [method, remove_orthologs, seed], with: {reference: method=best_match}}
