name: gemini-andes
description: Both papers in one. Your networks become a Gemini and a Mashup embedding, and the ANDES benchmarks judge them.

params:
  networks: {type: path, help: a folder of edge lists}
  ids:      {type: path, default: null, help: "a table of gene ids, if the files differ in theirs"}
  kegg:     {type: path, help: a GMT file of pathways}
  go:       {type: path, help: a GMT file of GO terms}
  matches:  {type: path, help: rows of a pathway and its GO term}
  results:  {type: path, help: "a folder with a ranking or a limma, DESeq2 or edgeR table for each data set"}
  diseases: {type: path, help: rows that start with a data set and end with its disease}
  truth:    {type: path, help: "a folder with a file for each disease, listing its pathways"}
  dim: 128
  seed: 1
  method: gemini

sweep:
  method: [gemini, mashup]

stages:
  networks:   {uses: networks,   in: {files: $networks, ids: $ids}}
  rwr:        {uses: rwr,        in: {networks: networks}}
  pooling:    {uses: pooling,    in: {diffusion: rwr}}
  clustering: {uses: clustering, in: {features: pooling}}
  mixup:      {uses: mixup,      in: {diffusion: rwr, weights: clustering}, with: {seed: $seed}}
  gemini:     {lazy: true, uses: embedding, in: {diffusion: mixup}, with: {dim: $dim}}
  mashup:     {lazy: true, uses: embedding, in: {diffusion: rwr},   with: {dim: $dim}}

  compare:    {uses: andes.compare, in: {embedding: $method, sets: $kegg, against: $go, ids: $ids}, with: {remove_overlap: true}, export: false}
  ranked:     {uses: andes.ranked,  in: {embedding: $method, sets: $kegg, ranking: $results, ids: $ids}, with: {min_size: 5}}
  matching:   {uses: benchmark.matching,   in: {scores: compare, truth: $matches}}
  enrichment: {uses: benchmark.enrichment, in: {scores: ranked, truth: $truth, groups: $diseases}}
  report:     {uses: report, in: {results: [matching, enrichment]}, gather: [method, seed, dim]}
