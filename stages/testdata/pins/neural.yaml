stages:
  networks: {uses: networks, in: {files: ./gemini/networks}}
  other:    {uses: networks, in: {files: ./gemini/networks/family0-0.tsv}}
  embedding.autoencoder: {uses: embedding.autoencoder, in: {networks: networks}, with: {dim: 4, hidden: 12, batch: 16, epochs: 2}}
  embedding.bionic:      {uses: embedding.bionic,      in: {networks: networks}, with: {dim: 4, heads: 2, head_size: 4, batch: 40, epochs: 3}}
  embedding.etna:
    uses: embedding.etna
    in: {networks: networks, other: other, orthologs: ./gemini/networks/family1-0.tsv}
    with: {dim: 4, hidden: 12, batch: 32, rounds: 2, prefix: "other."}
