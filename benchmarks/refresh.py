"""How stable the clusters are when a labelled corpus grows, and what that stability costs.

    python benchmarks/refresh.py MIRROR [--corpus googlenews] [--method blend] [--seed 0]

Three experiments: 10% more texts; five whole topics added; ten refreshes in a row, from half of the corpus to all.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from labelled import features_of, read_labelled
from shoal.arrays import Int8s, Ints
from shoal.evaluation.scores import score
from shoal.methods.contract import Features
from shoal.methods.fitting import fit_corpus
from shoal.methods.registry import DEFAULT_METHOD, get_method
from shoal.store.model import SavedModel, as_previous
from shoal.text.settings import PreprocessSettings
from shoal.text.vocabulary import preprocess
from shoal.vectors.settings import Word2VecSettings
from shoal.vectors.word2vec import train_word2vec


@dataclass
class Version:
    texts: list[str]
    vectors: Int8s | None
    model: SavedModel
    clusters: Ints
    nmi: float


class Corpus:
    def __init__(self, mirror: Path, name: str, method: str, seed: int) -> None:
        (self.texts, self.labels), self.method, self.seed = read_labelled(mirror, name), method, seed
        self.vectors = features_of(self.texts).vectors if get_method(method).needs_text_vectors else None

    def fit(self, rows: Ints, *starts: Version | None) -> list[Version]:
        """One fit for each start; None is a fresh fit. k is the number of labels among the rows."""
        texts, labels, method = [self.texts[row] for row in rows], self.labels[rows], get_method(self.method)
        vocabulary, tokens = preprocess(texts, PreprocessSettings(language="en", min_count=1))
        vectors = train_word2vec(tokens, Word2VecSettings()) if method.needs_word_vectors else None
        text_vectors = None if self.vectors is None else self.vectors[rows]
        features, versions = Features(tokens, vectors=text_vectors), []
        for last in starts:
            previous = None
            if last:
                earlier = method.features(last.texts, vocabulary, vectors=last.vectors)
                previous = as_previous(last.model, earlier, last.clusters, texts, True, text_vectors)
            k = len(set(labels))
            (found,) = fit_corpus(method, method.settings(), features, k, [self.seed], vectors, previous=previous)
            model = SavedModel(self.method, {}, found.k, self.seed, vocabulary, found.clustering)
            versions.append(Version(texts, text_vectors, model, found.clusters, score(labels, found.clusters)["nmi"]))
        return versions


def refresh(corpus: Corpus, title: str, before: Version, rows: Ints) -> Version:
    """The earlier texts come first in `rows`."""
    after, fresh = corpus.fit(rows, before, None)
    kept = np.mean(after.clusters[: len(before.texts)] == before.clusters)
    new = len(set(after.clusters) - set(before.clusters))
    print(f"{title}: {kept:.1%} keep their id, {new} new ids, NMI {after.nmi:.3f} (fresh fit {fresh.nmi:.3f})")
    return after


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mirror", type=Path)
    parser.add_argument("--corpus", default="googlenews")
    parser.add_argument("--method", default=DEFAULT_METHOD)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    corpus = Corpus(arguments.mirror, arguments.corpus, arguments.method, arguments.seed)
    rng = np.random.default_rng(arguments.seed)
    rows = rng.permutation(len(corpus.texts))

    refresh(corpus, "10% more", *corpus.fit(rows[: round(len(rows) / 1.1)], None), rows)

    topics = rng.choice(np.flatnonzero(np.bincount(corpus.labels) >= 50), 5, replace=False)
    withheld = np.isin(corpus.labels[rows], topics)
    (before,), ordered = corpus.fit(rows[~withheld], None), np.concatenate([rows[~withheld], rows[withheld]])
    after, labels, appeared = refresh(corpus, "Five topics", before, ordered), corpus.labels[ordered], 0
    for topic in topics:
        cluster = np.bincount(after.clusters[labels == topic]).argmax()
        both = np.sum((after.clusters == cluster) & (labels == topic))
        mutual = both > max(np.sum(labels == topic), np.sum(after.clusters == cluster)) / 2
        appeared += bool(mutual and cluster not in before.clusters)
    print(f"  {appeared} of 5 are most of a cluster with a new id, which holds most of them")

    (version,) = corpus.fit(rows[: len(rows) // 2], None)
    for step in range(1, 11):
        version = refresh(corpus, f"Refresh {step}", version, rows[: len(rows) * (10 + step) // 20])


if __name__ == "__main__":
    main()
