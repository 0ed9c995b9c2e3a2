# One use of every stage type. No stage reads another's floating-point results, so the keys are the same on every processor.
stages:
  simulate:   {uses: simulate,   with: {genes: 60, networks: 3, edge_lists: true}}
  networks:   {uses: networks,   in: {files: ./gemini/networks}}
  rwr:        {uses: rwr,        in: {networks: networks}}
  pooling:    {uses: pooling,    in: {diffusion: rwr}}
  clustering: {uses: clustering, in: {features: ./gemini/pooling.kurtosis.tsv}}
  mixup:      {uses: mixup,      in: {diffusion: rwr, weights: ./gemini/clusters.tsv}}
  embedding:  {uses: embedding,  in: {diffusion: mixup}, with: {dim: 8}}
  predict:    {uses: predict,    in: {embedding: ./gemini/embedding.mashup.tsv, labels: ../../../testdata/labels.gmt}, with: {epochs: 5, top: 1}}
  annotations: {uses: annotations, in: {associations: ../../../testdata/labels.gmt}}
