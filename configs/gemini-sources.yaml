name: gemini-sources
description: The Gemini paper's figure 3. STRING, BioGRID and both together, on the same folds.

params:
  biogrid_networks: {default: studies, help: "your own folder of edge lists; by default GeneMANIA's, which the paper calls BioGRID"}
  string_networks:  {default: channels, help: another}
  labels:   {default: go_terms, help: "your own GMT file, or the results of annotations"}
  species:  {type: string, default: yeast, help: for the downloads}
  mirror:   {type: string, default: null, help: "an address to put in place of every provider's host"}
  dim:      {type: int, default: 200, help: the paper takes 400 for human and mouse}
  seed: 1
  method: gemini
  source: both

sweep:
  source: [STRING, BioGRID, both]
  method: [gemini, mashup]

stages:
  # Downloads, which run only if you give no files of your own. Text mining reads the papers that the labels come from, so it is left out.
  studies:  {lazy: true, uses: download.genemania, with: {species: $species, mirror: $mirror}}
  links:    {lazy: true, uses: download.string,    with: {species: $species, mirror: $mirror}}
  go:       {lazy: true, uses: download.go,        with: {species: $species, mirror: $mirror}}
  channels: {lazy: true, uses: networks, in: {files: links}, with: {exclude: textmining}}
  go_terms: {lazy: true, uses: annotations, in: {associations: go, ids: links}}

  BioGRID: {uses: networks, in: {files: $biogrid_networks}}
  STRING:  {uses: networks, in: {files: $string_networks}}
  both:    {uses: networks, in: {files: [BioGRID, STRING]}}

  rwr:        {uses: rwr,        in: {networks: $source}}
  pooling:    {uses: pooling,    in: {diffusion: rwr}}
  clustering: {uses: clustering, in: {features: pooling}}
  mixup:      {uses: mixup,      in: {diffusion: rwr, weights: clustering}, with: {seed: $seed}}
  gemini:     {lazy: true, uses: embedding, in: {diffusion: mixup}, with: {dim: $dim}}
  mashup:     {lazy: true, uses: embedding, in: {diffusion: rwr},   with: {dim: $dim}}

  predict: {uses: predict, in: {embedding: $method, labels: $labels, genes: both}}
  report:  {uses: report,  in: {results: predict}, gather: [source, method, seed, dim], with: {reference: source=both}}
