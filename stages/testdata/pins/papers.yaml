stages:
  simulate:   {uses: simulate,   with: {genes: 60, networks: 3, edge_lists: true}}
  networks:   {uses: networks,   in: {files: ./gemini/networks}}
  rwr:        {uses: rwr,        in: {networks: networks}}
  pooling:    {uses: pooling,    in: {diffusion: rwr}}
  clustering: {uses: clustering, in: {features: ./gemini/pooling.kurtosis.tsv}}
  mixup:      {uses: mixup,      in: {diffusion: rwr, weights: ./gemini/clusters.tsv}}
  embedding:  {uses: embedding,  in: {diffusion: mixup}, with: {dim: 8}}
  embedding.average: {uses: embedding.average, in: {networks: networks}, with: {dim: 8, method: pca}}
  annotations: {uses: annotations, in: {associations: ../../../testdata/labels.gmt}}
  andes.compare: {uses: andes.compare, in: {embedding: ./andes/embedding.tsv, sets: ./andes/a.gmt, against: ./andes/b.gmt}, with: {draws: 50, explain: 0}}
  andes.ranked:  {uses: andes.ranked,  in: {embedding: ./andes/embedding.tsv, sets: ./andes/b.gmt, ranking: ./andes/ranking.rnk}, with: {draws: 50}}
  benchmark.matching:   {uses: benchmark.matching,   in: {scores: ./metrics/scores.tsv, truth: ../../../testdata/truth.tsv}}
  benchmark.enrichment: {uses: benchmark.enrichment, in: {scores: ./metrics/scores.tsv, truth: ../../../testdata/truth.tsv}}
  summary: {uses: summary, in: {results: [benchmark.matching, networks]}}
