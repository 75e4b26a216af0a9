"""Attention with a tenth of the labels, beside every method that uses none, scored on the other nine tenths.

python benchmarks/few_labels.py banking77/train.csv text category
"""

import sys

import numpy as np
import pandas as pd

from labelled import features_of
from shoal.corpora.split import stratified_split
from shoal.evaluation.scores import score
from shoal.methods.fitting import fit_corpus
from shoal.methods.registry import METHODS, get_method
from shoal.text.settings import PreprocessSettings
from shoal.text.vocabulary import preprocess
from shoal.vectors.settings import Word2VecSettings
from shoal.vectors.word2vec import train_word2vec

if __name__ == "__main__":
    path, text_column, label_column = sys.argv[1:]
    table = pd.read_csv(path)
    texts, (labels, names) = table[text_column].tolist(), pd.factorize(table[label_column])
    training = stratified_split(texts, labels, 0.1)
    vocabulary, tokens = preprocess(texts, PreprocessSettings())
    vectors = train_word2vec(tokens, Word2VecSettings())
    for name in METHODS:
        method = get_method(name)
        given = np.where(training, labels, -1) if method.needs_labels else None
        seeds = range(3 if name in ("attention", "arl_adv", "arl") else 1)
        features = features_of(texts) if method.needs_text_vectors else method.features(texts, vocabulary, tokens)
        outcomes = fit_corpus(method, method.settings(), features, len(names), seeds, vectors, given)
        scores = pd.DataFrame([score(labels[~training], outcome.clusters[~training]) for outcome in outcomes])
        print(
            f"{name:<13} seeds {len(seeds)}",
            *(f"{key} {value:.3f}" for key, value in scores.mean().items()),
            flush=True,
        )
