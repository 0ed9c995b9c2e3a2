name: andes-phenotypes
description: The ANDES paper's figure 6. Which of a model organism's phenotypes lie nearest to each human gene set?

params:
  network:       {type: path, help: the human edge list}
  other_network: {type: path, help: "the model organism's, such as the mouse's"}
  orthologs:     {type: path, help: "pairs of orthologs, or HomoloGene's table"}
  sets:          {type: path, help: "a GMT file of human genes, such as diseases'"}
  phenotypes:    {type: path, help: "a GMT file of the other species' genes, such as MGI's phenotypes"}
  ids:           {type: path, default: null, help: "a table of gene ids, if the sets or orthologs have others than the networks"}
  groups:        {type: path, default: null, help: "a table of sets and their groups, such as organ systems, to colour by"}
  embedding:     {default: etna, help: a joint embedding of your own}
  min_size:      {type: int, default: 10, help: the fewest genes in a set}
  top:           {type: int, default: 5, help: the phenotypes to list for each set}
  dim: 128
  seed: 1

stages:
  network:       {lazy: true, uses: networks, in: {files: $network}}
  other_network: {lazy: true, uses: networks, in: {files: $other_network}}
  etna:
    lazy: true
    uses: embedding.etna
    in: {networks: network, other: other_network, orthologs: $orthologs, ids: $ids}
    with: {dim: $dim, seed: $seed}

  compare:
    uses: andes.compare
    in: {embedding: $embedding, sets: $sets, against: $phenotypes, orthologs: $orthologs, ids: $ids}
    with: {min_size: $min_size, top: $top}
  report: {uses: report, in: {results: compare, groups: $groups}, with: {min_z: 1.64, top: 65}}
