stages:
  download:           {uses: download, with: {url: "https://example.org/f"}}
  download.biogrid:   {uses: download.biogrid, with: {species: yeast}}
  download.string:    {uses: download.string, with: {species: yeast}}
  download.genemania: {uses: download.genemania, with: {species: yeast}}
  download.go:        {uses: download.go, with: {species: yeast}}
