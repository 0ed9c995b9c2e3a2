"""Prints the seconds of gensim's skip-gram on uniform walks, at embedding.node2vec's defaults.

Arguments: an edge list, a file for the walks, and one for the centred vectors.
"""
import gzip
import os
import re
import sys
import time

import gensim
import numpy as np
import scipy.sparse

edges, corpus, out = sys.argv[1:]
with (gzip.open if edges.endswith(".gz") else open)(edges, "rt") as lines:
    rows = [re.split("[,\t]", line.strip())[:2] for line in lines][1:]
genes, ends = np.unique([row for row in rows if row[0] != row[1]], return_inverse=True)
a = scipy.sparse.csr_matrix((np.ones(ends.size // 2), ends.reshape(-1, 2).T), shape=(len(genes),) * 2)
a = a + a.T

rng = np.random.default_rng(1)
walks = [np.concatenate([rng.permutation(len(genes)) for _ in range(10)])]
for _ in range(79):
    walks.append(a.indices[rng.integers(a.indptr[walks[-1]], a.indptr[walks[-1] + 1])])
with open(corpus, "w") as f:
    f.writelines(" ".join(genes[walk]) + "\n" for walk in np.transpose(walks))

# From a file gensim's threads need no interpreter lock, which is its fastest way.
model = gensim.models.Word2Vec(vector_size=128, window=10, min_count=0, sg=1, negative=5, sample=1e-3, workers=os.cpu_count())
model.build_vocab(corpus_file=corpus)
started = time.perf_counter()
model.train(corpus_file=corpus, total_words=model.corpus_total_words, epochs=1)
print(time.perf_counter() - started)
model.wv.vectors -= model.wv.vectors.mean(axis=0)
model.wv.save_word2vec_format(out)
