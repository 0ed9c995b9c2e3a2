stages:
  networks:   {uses: networks,   in: {files: ./gemini/networks}}
  predict:    {uses: predict,    in: {embedding: ./gemini/embedding.mashup.tsv, labels: ../../../testdata/labels.gmt}, with: {epochs: 5, top: 1}}
  benchmark.matching:   {uses: benchmark.matching,   in: {scores: ./metrics/scores.tsv, truth: ../../../testdata/truth.tsv}}
  benchmark.enrichment: {uses: benchmark.enrichment, in: {scores: ./metrics/scores.tsv, truth: ../../../testdata/truth.tsv}}
  report: {uses: report, in: {results: [benchmark.matching, benchmark.enrichment, networks]}}
  kernel:   {uses: predict,  in: {networks: networks, embedding: ./gemini/embedding.mashup.tsv, labels: ../../../testdata/labels.gmt}, with: {model: kernel, top: 0}}
  annotate: {uses: annotate, in: {networks: networks, labels: ../../../testdata/labels.gmt}, with: {top: 1, support: 1}}
