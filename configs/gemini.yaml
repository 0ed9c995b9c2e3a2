name: gemini
description: Gemini (Woicik et al. 2023) on your own networks, then function prediction with your own labels.

params:
  networks: {type: path, help: "a folder or glob of edge lists, one for each network"}
  labels:   {type: path, help: a GMT file of gene sets to predict}
  columns:  {type: string, default: null, help: "the edge lists' two gene columns and any weight column, where a table leaves doubt"}
  exclude:  {type: string, default: null, help: "names of networks, files or folders to leave out"}
  directed: {type: bool,  default: false, help: read each row as an arc from its first gene to its second}
  restart:  {type: float, default: 0.5,   help: the walk's restart probability}
  dim:      {type: int,   default: 200,   help: "the embedding's dimensions; the paper takes 400 for human and mouse"}
  model:    {type: string, default: mlp,  help: "the paper's mlp; or kernel, which is more accurate"}
  seed:     {type: int,   default: 1,     help: the seed of the mixtures}

stages:
  networks:   {uses: networks,   in: {files: $networks}, with: {directed: $directed, columns: $columns, exclude: $exclude}}
  rwr:        {uses: rwr,        in: {networks: networks}, with: {restart: $restart}}
  pooling:    {uses: pooling,    in: {diffusion: rwr}}
  clustering: {uses: clustering, in: {features: pooling}}
  mixup:      {uses: mixup,      in: {diffusion: rwr, weights: clustering}, with: {seed: $seed}}
  embedding:  {uses: embedding,  in: {diffusion: mixup}, with: {dim: $dim}}
  predict:    {uses: predict,    in: {embedding: embedding, labels: $labels}, with: {model: $model}}
