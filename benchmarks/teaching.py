"""Whether the texts that `shoal review` picks teach the coder more than texts drawn at random.

    python benchmarks/teaching.py MIRROR

From the codes' names alone, 120 texts are coded, and the coder learns after every 30. The score is micro F1 over all
texts, with people's codes for those that they coded, as a user would then have them.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score

from codebooks import Corpus, load
from shoal.arrays import Bools, Int8s, Ints
from shoal.coding.codebook import Codebook, entries_of
from shoal.coding.coder import Coded, fit_coder
from shoal.coding.offers import pick
from shoal.coding.people import CodedRow
from shoal.coding.tables import model_codes
from shoal.methods.blend.method import BLEND
from shoal.methods.contract import Features
from shoal.methods.fitting import fit_corpus

CODED, LESSON, DRAWS = 120, 30, 3
CORPORA = {"banking77": "one", "massive_intent": "one", "nlupp": "several", "anes": "several"}


def teach(corpus: Corpus, per_text: str, is_coded: Bools, is_drawn: bool) -> Coded:
    codebook, offered = Codebook.of(entries_of(corpus.names, ""), ""), frozenset(range(len(corpus.names)))
    rows = np.flatnonzero(is_coded).tolist()
    coded = {row: CodedRow(np.flatnonzero(corpus.truth[row]).tolist(), is_drawn, True, offered) for row in rows}

    def fetch(rows: Ints) -> tuple[list[str], Int8s]:
        return [corpus.texts[row] for row in rows], corpus.vectors[rows]

    fit = fit_coder(codebook, corpus.vocabulary, corpus.encoder, len(is_coded), fetch, coded, per_text)
    return fit.code(0, corpus.texts, corpus.vectors)


def score(corpus: Corpus, per_text: str, is_coded: Bools, is_drawn: bool) -> float:
    given = np.where(is_coded[:, None], corpus.truth, teach(corpus, per_text, is_coded, is_drawn).given)
    return float(f1_score(corpus.truth, given, average="micro"))


def picked(corpus: Corpus, per_text: str) -> Bools:
    features = Features(corpus.vocabulary.encode(corpus.texts), vectors=corpus.vectors)
    (fit,), is_coded = fit_corpus(BLEND, BLEND.settings(), features, "auto", [0]), np.zeros(len(features), bool)
    for count in range(CODED):
        if count % LESSON == 0:
            chances = model_codes(0, teach(corpus, per_text, is_coded, False))
        is_coded[pick(chances, fit.clusters, ~is_coded, is_coded)] = True
    return is_coded


if __name__ == "__main__":
    for name, per_text in CORPORA.items():
        corpus = load(Path(sys.argv[1]), name)
        draws = (np.random.default_rng(seed).permutation(len(corpus.texts)) < CODED for seed in range(DRAWS))
        drawn = np.mean([score(corpus, per_text, draw, True) for draw in draws])
        print(
            f"{name}: picked {score(corpus, per_text, picked(corpus, per_text), False):.3f}; at random {drawn:.3f}",
            flush=True,
        )
