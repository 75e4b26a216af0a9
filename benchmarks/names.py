"""How well clusters' names fit their texts, beside the names that the first release gives the same clusters.

    python benchmarks/names.py MIRROR OTHER_CHECKOUT [--corpora patients airlines] [--show]

OTHER_CHECKOUT is a checkout of commit 3cc6833.
The judge is an encoder that had no part in choosing the names. A text counts if it is nearer to its own cluster's name
than to any other. Non-answers are left out, and 1,000 texts of each corpus are judged.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
from coded import read_airlines, read_coded

from labelled import features_of, read_labelled
from shoal.methods.blend.method import BLEND
from shoal.methods.fitting import fit_corpus
from shoal.text.settings import PreprocessSettings
from shoal.text.vocabulary import preprocess
from shoal.text.words import plain_text
from shoal.topics.describe import describe_run, describe_themes, find_answers
from shoal.topics.distinct import Clustered
from shoal.topics.settings import DescribeSettings
from shoal.topics.themes import find_themes
from shoal.vectors.transformer.hub import BEST_ENGLISH, ENGLISH
from shoal.vectors.transformer.model import load_transformer

JUDGED = 1000

# Run with the first release's code.
PEER = """
import json, sys
import numpy as np
from shoal.text.settings import PreprocessSettings
from shoal.text.vocabulary import preprocess
from shoal.topics.describe import describe_clusters
from shoal.topics.distinct import distinct_texts
from shoal.topics.settings import DescribeSettings

texts, clusters = json.load(sys.stdin)
clusters, (vocabulary, tokens) = np.array(clusters), preprocess(texts, PreprocessSettings())
distinct = distinct_texts(texts, tokens, clusters)
described = describe_clusters(texts, distinct, vocabulary, clusters, np.ones(len(texts)), DescribeSettings())
print(json.dumps([one.name for one in described]))
"""


def texts_of(mirror: Path, corpus: str) -> list[str]:
    if corpus == "airlines":
        return read_airlines(mirror)["text"].tolist()
    return (read_coded if corpus in ("patients", "anes", "mams") else read_labelled)(mirror, corpus)[0]


def measure(texts: list[str], other: Path, show: bool) -> tuple[float, float]:
    features, (vocabulary, tokens) = features_of(texts), preprocess(texts, PreprocessSettings())
    (found,), texts = fit_corpus(BLEND, BLEND.settings(), features, "auto", [0]), list(map(vocabulary.cleaner, texts))
    clustered = Clustered(texts, found.clusters, found.confidence, vocabulary, tokens)
    answers = find_answers(clustered, pa.chunked_array([texts]), features.vectors)
    theme_of = find_themes(answers.distinct, answers.clusters, DescribeSettings().themes)
    described = describe_run(answers, theme_of, DescribeSettings(), True, None, load_transformer(ENGLISH).encode)
    given, env = json.dumps([texts, answers.clusters.tolist()]), os.environ | {"PYTHONPATH": str(other / "src")}
    theirs = json.loads(subprocess.check_output([sys.executable, "-c", PEER], input=given, env=env, text=True))
    for theme in describe_themes(described.clusters, theme_of, described.headings) if show else ():
        print(f"{theme.name} ({theme.size})")
        for one, name in zip(described.clusters, theirs, strict=True):
            if theme_of[one.cluster] == theme.theme:
                print(f"    {one.size:5} {one.name}  [{name}]")
    judge, ids = load_transformer(BEST_ENGLISH), np.array([one.cluster for one in described.clusters])
    rows = np.random.default_rng(0).permutation(np.flatnonzero(answers.clusters >= 0))[:JUDGED]
    vectors = judge.encode([plain_text(texts[row]) for row in rows])
    before, after = (
        float(np.mean(ids[(vectors @ judge.encode(names).T).argmax(axis=1)] == answers.clusters[rows]))
        for names in (theirs, [one.name for one in described.clusters])
    )
    return before, after


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mirror", type=Path)
    parser.add_argument("other", type=Path)
    parser.add_argument("--corpora", nargs="+", default=["patients", "airlines", "banking77", "anes", "mams"])
    parser.add_argument("--show", action="store_true")
    given, shares = parser.parse_args(), []
    for corpus in given.corpora:
        shares.append(measure(texts_of(given.mirror, corpus), given.other, given.show))
        print(f"{corpus}: from {shares[-1][0]:.3f} to {shares[-1][1]:.3f}", flush=True)
    before, after = np.mean(shares, axis=0)
    print(f"Mean: from {before:.3f} to {after:.3f}, or {after / before:.2f} times")
