name: annotate
description: New gene functions from your own networks and labels, each with a probability and the genes that support it.

params:
  networks:  {type: path, help: "a folder or glob of edge lists, one for each network, or the providers' files"}
  labels:    {type: path, help: a GMT file of what is known}
  ids:       {type: path, default: null, help: "a table of gene ids, if the files differ in theirs"}
  columns:   {type: string, default: null, help: "the edge lists' two gene columns and any weight column, where a table leaves doubt"}
  exclude:   {type: string, default: null, help: "names of networks, files or folders to leave out"}
  embedding: {type: path, default: null, help: "vectors that add to the networks, such as a protein language model's"}
  top:       {type: int,  default: 10,   help: the most predictions for each gene}
  max_size:  {type: int,  default: null, help: predict only labels of up to so many genes}
  seed:      {type: int,  default: 1,    help: the seed of the folds and of the tuning}

stages:
  networks: {uses: networks, in: {files: $networks, ids: $ids}, with: {columns: $columns, exclude: $exclude}}
  annotate:
    uses: annotate
    in: {networks: networks, embedding: $embedding, labels: $labels, ids: $ids}
    with: {top: $top, max_size: $max_size, seed: $seed}

  # Cross-validation says how far to trust the table.
  predict:
    uses: predict
    in: {networks: networks, embedding: $embedding, labels: $labels, ids: $ids}
    with: {model: kernel, seed: $seed}
  report: {uses: report, in: {results: [predict]}}
