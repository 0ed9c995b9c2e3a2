name: andes
description: Two collections of gene sets against each other, as in the ANDES paper's studies of drugs with diseases, and of phenotypes.

params:
  embedding: {type: path, help: a gene embedding}
  sets:      {type: path, help: "a GMT file, such as drugs' targets"}
  against:   {type: path, help: "another, such as diseases' genes"}
  ids:       {type: path, default: null, help: "a table of gene ids, if the files differ in theirs"}
  groups:    {type: path, default: null, help: "a table of sets and their groups, such as drug classes, to colour by"}
  min_size:  {type: int, default: 10, help: the fewest genes in a set}

stages:
  compare: {uses: andes.compare, in: {embedding: $embedding, sets: $sets, against: $against, ids: $ids}, with: {min_size: $min_size}}
  report:  {uses: report, in: {results: compare, groups: $groups}}
