name: quality
description: Pollux's own gate, on samples of real data. The bounds leave room for other seeds and processors.

params:
  data: {type: path, help: the folder that docs/performance.md describes}
  dim: 64
  seed: 1

stages:
  networks:   {uses: networks,   in: {files: "${data}/yeast/networks/{string11,action,genetic}-*"}}
  rwr:        {uses: rwr,        in: {networks: networks}}
  pooling:    {uses: pooling,    in: {diffusion: rwr}}
  clustering: {uses: clustering, in: {features: pooling}}
  mixup:      {uses: mixup,      in: {diffusion: rwr, weights: clustering}, with: {seed: $seed}}
  embedding:  {uses: embedding,  in: {diffusion: mixup}, with: {dim: $dim}}
  labels:
    in: {all: "${data}/yeast/go.gmt.gz"}
    run: gzip -dc "$all" | awk 'NR % 20 == 0' > "$out/sets.gmt"
  predict: {uses: predict, in: {embedding: embedding, labels: labels}, with: {patience: 10}}

  compare:
    uses: andes.compare
    in:
      embedding: ${data}/human/netmf128.tsv.gz
      sets: ${data}/human/gene_sets/KEGG_CPDB.gmt.gz
      against: ${data}/human/gene_sets/hsa_experimental_eval_BP_propagated.gmt.gz
    with: {remove_overlap: true}
  matching: {uses: benchmark.matching, in: {scores: compare, truth: "${data}/human/gene_sets/matched_pair.txt.gz"}}

checks:
  - {metric: predict.max_f1, min: 0.59}
  - {metric: predict.macro_auprc, min: 0.32}
  - {metric: matching.mean_rank, max: 5.5}
  - {metric: embedding.memory, max: 500MB}
