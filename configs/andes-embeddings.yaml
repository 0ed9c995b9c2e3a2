name: andes-embeddings
description: The ANDES paper's figure 2. KEGG-GO matching by four methods, in three embeddings of a network and in the network itself.

params:
  network: {type: path, help: the edge list of one undirected network}
  kegg:    {type: path, help: a GMT file of pathways}
  go:      {type: path, help: a GMT file of GO terms}
  truth:   {type: path, help: rows of a pathway and its GO term}
  ids:     {type: path, default: null, help: "a table of gene ids, if the sets have others than the network"}
  dim: 128
  seed: 1
  embedding: node2vec
  method: best_match
  similarity: jaccard
  network_method: best_match

sweep:
  embedding: [node2vec, netmf, autoencoder]
  method: [best_match, mean_embedding, mean_score, corrected_t]
  similarity: [jaccard, heat, exponential, degree]
  network_method: [best_match, mean_score, corrected_t]

stages:
  network:     {uses: networks, in: {files: $network}}
  node2vec:    {lazy: true, uses: embedding.node2vec,    in: {networks: network}, with: {dim: $dim, seed: $seed}}
  netmf:       {lazy: true, uses: embedding.netmf,       in: {networks: network}, with: {dim: $dim}}
  autoencoder: {lazy: true, uses: embedding.autoencoder, in: {networks: network}, with: {dim: $dim, seed: $seed}}

  compare:
    uses: andes.compare
    in: {embedding: $embedding, sets: $kegg, against: $go, ids: $ids}
    with: {method: $method, remove_overlap: true}
    export: false
  matching: {uses: benchmark.matching, in: {scores: compare, truth: $truth}}
  summary:  {uses: summary, in: {results: matching}, gather: [embedding, method, seed], with: {test: wilcoxon, reference: method=best_match}}
  report:   {uses: report,  in: {results: matching}, gather: [embedding, method, seed], with: {reference: method=best_match}}

  network_compare:
    uses: andes.compare
    in: {network: network, sets: $kegg, against: $go, ids: $ids}
    with: {similarity: $similarity, method: $network_method, remove_overlap: true}
    export: false
  network_matching: {uses: benchmark.matching, in: {scores: network_compare, truth: $truth}}
  network_report:   {uses: report, in: {results: network_matching}, gather: [similarity, network_method], with: {reference: network_method=best_match}}
