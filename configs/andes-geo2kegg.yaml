name: andes-geo2kegg
description: The ANDES paper's GEO2KEGG benchmark. Do a disease's expression data bring up that disease's pathways?

params:
  embedding: {type: path, help: a gene embedding}
  kegg:      {type: path, help: a GMT file of pathways}
  results:   {type: path, help: "a folder with a limma, DESeq2 or edgeR table for each data set"}
  diseases:  {type: path, help: rows that start with a data set and end with its disease}
  truth:     {type: path, help: "a folder with a file for each disease, listing its pathways"}
  ranked_method: andes
  list_method: best_match

sweep:
  ranked_method: [andes, gsea, gspa]
  list_method: [best_match, hypergeometric]

stages:
  ranked:
    uses: andes.ranked
    in: {embedding: $embedding, sets: $kegg, ranking: $results}
    with: {method: $ranked_method, min_size: 5}
  lists:
    uses: andes.compare
    in: {embedding: $embedding, sets: $results, against: $kegg}
    with: {method: $list_method, min_size: 5, min_query: 10}

  ranked_scores: {uses: benchmark.enrichment, in: {scores: ranked, truth: $truth, groups: $diseases}}
  list_scores:   {uses: benchmark.enrichment, in: {scores: lists,  truth: $truth, groups: $diseases}}
  ranked_summary: {uses: summary, in: {results: ranked_scores}, gather: ranked_method, with: {test: wilcoxon}}
  list_summary:   {uses: summary, in: {results: list_scores},   gather: list_method,   with: {test: wilcoxon}}
  ranked_report:  {uses: report, in: {results: [ranked_scores, ranked]}, gather: ranked_method, with: {limit: 1}}
  list_report:    {uses: report, in: {results: list_scores}, gather: list_method}
