name: gemini-methods
description: The Gemini paper's figure 2. Gemini beside Mashup, and beside three embeddings of the mean network.

params:
  networks: {default: public, help: your own folder of edge lists}
  evidence: {type: path, default: null, help: a table of your networks and their kinds of evidence}
  labels:   {default: go_terms, help: "your own GMT file, or the results of annotations"}
  species:  {type: string, default: yeast, help: for the downloads}
  mirror:   {type: string, default: null, help: "an address to put in place of every provider's host"}
  dim:      {type: int, default: 200, help: the paper takes 400 for human and mouse}
  seed: 1
  method: gemini
  bionic_epochs: {type: int, default: 3000, help: the most that BIONIC may train for}

sweep:
  method: [gemini, mashup, mean_mashup, mean_svd, mean_pca]   # for BIONIC, which trains far longer: --sweep method=gemini,mashup,bionic

stages:
  # Downloads, which run only if you give no files of your own. Text mining reads the papers that the labels come from, so it is left out.
  studies:  {lazy: true, uses: download.genemania, with: {species: $species, mirror: $mirror}}
  string:   {lazy: true, uses: download.string,    with: {species: $species, mirror: $mirror}}
  go:       {lazy: true, uses: download.go,        with: {species: $species, mirror: $mirror}}
  go_terms: {lazy: true, uses: annotations, in: {associations: go, ids: string}}
  public:   {lazy: true, uses: networks, in: {files: [studies, string]}, with: {exclude: textmining}}

  networks:   {uses: networks,   in: {files: $networks, evidence: $evidence}}
  rwr:        {uses: rwr,        in: {networks: networks}}
  pooling:    {uses: pooling,    in: {diffusion: rwr}}
  clustering: {uses: clustering, in: {features: pooling}}
  mixup:      {uses: mixup,      in: {diffusion: rwr, weights: clustering}, with: {seed: $seed}}

  gemini:      {lazy: true, uses: embedding,         in: {diffusion: mixup},   with: {dim: $dim}}
  mashup:      {lazy: true, uses: embedding,         in: {diffusion: rwr},     with: {dim: $dim}}
  mean_mashup: {lazy: true, uses: embedding.average, in: {networks: networks}, with: {dim: $dim, method: mashup}}
  mean_svd:    {lazy: true, uses: embedding.average, in: {networks: networks}, with: {dim: $dim, method: svd}}
  mean_pca:    {lazy: true, uses: embedding.average, in: {networks: networks}, with: {dim: $dim, method: pca}}
  bionic:      {lazy: true, uses: embedding.bionic,  in: {networks: networks}, with: {dim: $dim, seed: $seed, epochs: $bionic_epochs}}

  predict: {uses: predict, in: {embedding: $method, labels: $labels}}
  report:
    uses: report
    in: {results: [predict, networks, rwr, pooling, clustering]}
    gather: [method, seed, dim]
    with: {reference: method=gemini}
