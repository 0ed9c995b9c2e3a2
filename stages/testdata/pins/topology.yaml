stages:
  networks: {uses: networks, in: {files: ./gemini/networks}}
  embedding.netmf:    {uses: embedding.netmf,    in: {networks: networks}, with: {dim: 4}}
  embedding.node2vec: {uses: embedding.node2vec, in: {networks: networks}, with: {dim: 4, p: 2, q: 0.5, walks: 4, length: 20, subsample: 0}}
  benchmark.terms:    {uses: benchmark.terms,    in: {scores: ../../../testdata/terms/scores.tsv}}
  benchmark.resnik:
    uses: benchmark.resnik
    in: {scores: ../../../testdata/terms/scores.tsv, ontology: ../../../testdata/terms/parents.tsv, sets: ../../../testdata/terms/sets.gmt}
