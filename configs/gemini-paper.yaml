name: gemini-paper
description: Gemini on a species' public networks, scored on the Gene Ontology. It downloads all that it needs.

params:
  species:  {type: string, default: yeast, help: "human, mouse, yeast, or another that the providers have"}
  provider: {type: string, default: genemania, help: "genemania, which the paper calls BioGRID, or biogrid itself"}
  mirror:   {type: string, default: null, help: an address to put in place of every provider's host}
  dim:      {type: int, default: 200, help: the paper takes 400 for human and mouse}
  seed:     {type: int, default: 1, help: the seed of the mixtures}

stages:
  studies: {uses: "download.${provider}", with: {species: $species, mirror: $mirror}}
  string:  {uses: download.string, with: {species: $species, mirror: $mirror}}
  go:      {uses: download.go, with: {species: $species, mirror: $mirror}}

  # Text mining reads the papers that the labels come from, so it is left out.
  networks: {uses: networks, in: {files: [studies, string]}, with: {exclude: textmining}}
  labels:   {uses: annotations, in: {associations: go, ids: string}}

  rwr:        {uses: rwr,        in: {networks: networks}}
  pooling:    {uses: pooling,    in: {diffusion: rwr}}
  clustering: {uses: clustering, in: {features: pooling}}
  mixup:      {uses: mixup,      in: {diffusion: rwr, weights: clustering}, with: {seed: $seed}}
  embedding:  {uses: embedding,  in: {diffusion: mixup}, with: {dim: $dim}}
  predict:    {uses: predict,    in: {embedding: embedding, labels: labels}}
