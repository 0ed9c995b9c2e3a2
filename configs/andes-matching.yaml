name: andes-matching
description: The ANDES paper's KEGG-GO benchmark. How high does each pathway rank the GO term that stands for the same process?

params:
  embedding: {type: path, help: a gene embedding}
  kegg:      {type: path, help: a GMT file of pathways}
  go:        {type: path, help: a GMT file of GO terms}
  truth:     {type: path, help: rows of a pathway and its GO term}
  method: best_match
  remove_overlap: true
  similarity: cosine   # try --sweep similarity=cosine,pearson,euclidean --set method=best_match
  top_k: 0             # or --sweep top_k=0,10,50,100 --set method=best_match

sweep:
  method: [best_match, mean_embedding, mean_score, corrected_t]
  remove_overlap: [true, false]

stages:
  compare:
    uses: andes.compare
    in: {embedding: $embedding, sets: $kegg, against: $go}
    with: {method: $method, remove_overlap: $remove_overlap, similarity: $similarity, top_k: $top_k}
    export: false
  matching: {uses: benchmark.matching, in: {scores: compare, truth: $truth}}
  summary:
    uses: summary
    in: {results: matching}
    gather: [method, remove_overlap, similarity, top_k]
    with: {test: wilcoxon}
  report: {uses: report, in: {results: matching}, gather: [method, remove_overlap, similarity, top_k]}
