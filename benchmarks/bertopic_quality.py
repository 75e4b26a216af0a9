"""Blend beside BERTopic, on the same sentence vectors, with one set of defaults.

    pip install bertopic
    python benchmarks/bertopic_quality.py MIRROR [--corpora googlenews tweet] [--seeds 3] [--no-peer] [--encoder best]

BERTopic runs as it comes (its outliers are one cluster); reduced to k, with its outliers reassigned; and with k-means
in place of HDBSCAN. The three share each seed's UMAP layout. Their clusters are kept under build/, with the vectors.
"""

import argparse
from collections.abc import Iterator
from hashlib import sha256
from importlib.metadata import version
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from bertopic import BERTopic
from bertopic.dimensionality import BaseDimensionalityReduction
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score
from umap import UMAP

from labelled import CACHE, CHECKED_ON, CHOSEN_ON, ELEVEN, HELD_OUT, SMALL, features_of, read_labelled
from shoal.arrays import Floats, Ints
from shoal.evaluation.scores import accuracy, score
from shoal.methods.blend.method import BLEND, directions
from shoal.methods.contract import Features
from shoal.methods.fitting import fit_corpus
from shoal.topics.distinct import distinct_texts, find_duplicates
from shoal.topics.themes import find_themes


class Layout(BaseDimensionalityReduction):
    """BERTopic's own UMAP, with a seed, worked out once."""

    def __init__(self, vectors: Floats, seed: int) -> None:
        umap = UMAP(n_neighbors=15, n_components=5, min_dist=0.0, metric="cosine", random_state=seed, n_jobs=1)
        self.points = umap.fit_transform(vectors)

    def transform(self, _: Floats) -> Floats:
        return self.points


def bertopic(texts: list[str], vectors: Floats, k: int, seed: int, english: bool) -> Iterator[tuple[str, Ints]]:
    shared = {"umap_model": Layout(vectors, seed), "language": "english" if english else "multilingual"}
    model = BERTopic(**shared).fit(texts, vectors)
    yield "bertopic", np.array(model.topics_) + 1
    has_outliers = -1 in model.topics_
    topics = model.reduce_topics(texts, k + has_outliers).topics_
    if has_outliers:
        topics = model.reduce_outliers(texts, topics, strategy="embeddings", embeddings=vectors)
    yield "bertopic reduced", np.array(topics)
    kmeans = KMeans(k, n_init=3, random_state=seed)
    yield "bertopic k-means", np.array(BERTopic(hdbscan_model=kmeans, **shared).fit(texts, vectors).topics_)


def themes_of(texts: list[str], features: Features, clusters: Ints) -> Ints:
    distinct = distinct_texts(find_duplicates(texts, features.tokens), features.tokens, clusters, features.vectors)
    theme_of, _ = find_themes(distinct, features.tokens, clusters, "auto", {})
    return np.array([theme_of.get(cluster, -1) for cluster in clusters.tolist()])


def compare(mirror: Path, corpus: str, seeds: range, with_peer: bool, encoder: str) -> Iterator[dict[str, object]]:
    texts, labels = read_labelled(mirror, corpus)
    features, k, found = features_of(texts, encoder), len(set(labels)), {}
    for system, asked in (("blend", k), ("blend auto", "auto")):
        outcomes = fit_corpus(BLEND, BLEND.settings(), features, asked, seeds)
        found[system] = [outcome.clusters for outcome in outcomes]
        if system == "blend auto":
            found["blend auto, themes"] = [themes_of(texts, features, outcome.clusters) for outcome in outcomes]
        else:
            halves = np.array_split(np.argsort(-outcomes[0].confidence, kind="stable"), 2)
            sure, unsure = (accuracy(labels[half], outcomes[0].clusters[half]) for half in halves)
    for seed in seeds if with_peer else ():
        key = sha256(features.vectors.tobytes() + f"{corpus} {seed} {version('bertopic')}".encode()).hexdigest()
        if not (file := CACHE / f"{key}.npz").exists():
            np.savez(file, **dict(bertopic(texts, directions(features), k, seed, corpus not in HELD_OUT)))
        for system, clusters in np.load(file).items():
            found.setdefault(system, []).append(clusters)
    for system, runs in found.items():
        scores = pd.DataFrame(score(labels, run) | {"ami": adjusted_mutual_info_score(labels, run)} for run in runs)
        yield {
            "corpus": corpus,
            "system": system,
            "clusters": np.mean([len(set(run) - {-1}) for run in runs]),
            **scores.mean(),
            "seeds agree": np.mean([adjusted_rand_score(a, b) for a, b in combinations(runs, 2)] or [np.nan]),
            **({"acc, sure half": sure, "other half": unsure} if system == "blend" else {}),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mirror", type=Path)
    parser.add_argument("--corpora", nargs="+", default=ELEVEN + SMALL + HELD_OUT)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--peer", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--encoder", default="auto")
    arguments, tables = parser.parse_args(), []
    for corpus in arguments.corpora:
        rows = compare(arguments.mirror, corpus, range(arguments.seeds), arguments.peer, arguments.encoder)
        tables.append(pd.DataFrame(rows))
        print(tables[-1].round(3).to_string(index=False, na_rep=""), flush=True)
    table = pd.concat(tables)
    for title, corpora in (("the six", CHOSEN_ON), ("the other five", CHECKED_ON), ("all eleven", ELEVEN)):
        means = table[table["corpus"].isin(corpora)].groupby("system").mean(numeric_only=True)
        print(f"Mean over {title}", means.round(3).to_string(na_rep=""), sep="\n")


if __name__ == "__main__":
    main()
