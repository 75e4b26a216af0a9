"""Blend's accuracy with each part taken out, with k given.

python benchmarks/blend_ablation.py MIRROR [CORPUS...]
"""

import sys
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from labelled import ELEVEN, features_of, read_labelled
from shoal.arrays import Ints
from shoal.evaluation.scores import accuracy
from shoal.methods.blend import evidence
from shoal.methods.blend.method import BLEND
from shoal.methods.contract import Features
from shoal.methods.fitting import fit_corpus
from shoal.methods.graph import levels

SETTINGS = {
    "blend": {},
    "no words in the graph": {"word_share": 0},
    "always leaning to uneven sizes": {"sizes": "uneven"},
    "always leaning to even sizes": {"sizes": "even"},
    "one draft": {"drafts": 1},
    "no final rounds": {"rounds": 0},
    "no words in the model": {"word_weight": 0},
    "no meaning in the model": {"meaning_weight": 0},
}
# Parts that have no setting.
PATCHES = {
    "no fringes": patch.object(levels, "MARGIN", 1),
    "no damping of directions": patch.object(evidence, "damping", lambda within: np.eye(len(within))),
    # A third is about what a word counts for on average.
    "all words count alike": patch.object(evidence, "telling", lambda counts, _: np.full(len(counts), 1 / 3, "f4")),
}
TWO_SEEDS = ("blend", "one draft")


def fit(k: int, features: Features, name: str) -> list[Ints]:
    with PATCHES.get(name, nullcontext()):
        settings, seeds = BLEND.settings(**SETTINGS.get(name, {})), range(1 + (name in TWO_SEEDS))
        return [outcome.clusters for outcome in fit_corpus(BLEND, settings, features, k, seeds)]


if __name__ == "__main__":
    scores, agreement = {}, {}
    for corpus in sys.argv[2:] or ELEVEN:
        texts, labels = read_labelled(Path(sys.argv[1]), corpus)
        fit_here, features = partial(fit, len(set(labels))), features_of(texts)
        runs = {name: fit_here(features, name) for name in SETTINGS | PATCHES}
        runs["encoder: none"] = fit_here(features_of(texts, "none"), "encoder: none")
        scores[corpus] = {name: accuracy(labels, found[0]) for name, found in runs.items()}
        agreement[corpus] = {name: adjusted_rand_score(*runs[name]) for name in TWO_SEEDS}
        print(corpus, "is done.", file=sys.stderr, flush=True)
    for title, table in (("ACC, seed 0", pd.DataFrame(scores)), ("ARI between two seeds", pd.DataFrame(agreement))):
        print(title, table.assign(mean=table.mean(axis=1)).round(3).to_string(), sep="\n")
