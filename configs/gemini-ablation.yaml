name: gemini-ablation
description: The Gemini paper's figure 4. How many mixtures are needed, and which moment to pool by.

params:
  networks: {default: public, help: your own folder of edge lists}
  labels:   {default: go_terms, help: "your own GMT file, or the results of annotations"}
  species:  {type: string, default: yeast, help: for the downloads}
  mirror:   {type: string, default: null, help: "an address to put in place of every provider's host"}
  dim:      {type: int, default: 200, help: the paper takes 400 for human and mouse}
  seed: 1
  fraction: 1
  moment: kurtosis

sweep:
  fraction: [0.1, 0.25, 0.5, 1, 2]   # mixtures for each network
  moment: [mean, variance, skewness, kurtosis]

stages:
  # Downloads, which run only if you give no files of your own. Text mining reads the papers that the labels come from, so it is left out.
  studies:  {lazy: true, uses: download.genemania, with: {species: $species, mirror: $mirror}}
  string:   {lazy: true, uses: download.string,    with: {species: $species, mirror: $mirror}}
  go:       {lazy: true, uses: download.go,        with: {species: $species, mirror: $mirror}}
  go_terms: {lazy: true, uses: annotations, in: {associations: go, ids: string}}
  public:   {lazy: true, uses: networks, in: {files: [studies, string]}, with: {exclude: textmining}}

  networks: {uses: networks, in: {files: $networks}}
  rwr:      {uses: rwr,      in: {networks: networks}}

  pooling:     {uses: pooling,    in: {diffusion: rwr}}
  clustering:  {uses: clustering, in: {features: pooling}}
  mixup:       {uses: mixup,      in: {diffusion: rwr, weights: clustering}, with: {fraction: $fraction, seed: $seed}}
  embedding:   {uses: embedding,  in: {diffusion: mixup}, with: {dim: $dim}}
  by_mixtures: {uses: predict,    in: {embedding: embedding, labels: $labels}}
  mixtures:    {uses: report,     in: {results: by_mixtures}, gather: [fraction, seed, dim]}

  moment_pooling:    {uses: pooling,    in: {diffusion: rwr}, with: {moment: $moment}}
  moment_clustering: {uses: clustering, in: {features: moment_pooling}}
  moment_mixup:      {uses: mixup,      in: {diffusion: rwr, weights: moment_clustering}, with: {seed: $seed}}
  moment_embedding:  {uses: embedding,  in: {diffusion: moment_mixup}, with: {dim: $dim}}
  by_moment:         {uses: predict,    in: {embedding: moment_embedding, labels: $labels}}
  moments:           {uses: report,     in: {results: by_moment}, gather: [moment, seed, dim], with: {reference: moment=kurtosis}}
