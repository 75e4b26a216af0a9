"""A protocol's results, and the names under which they are shown."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

MEASURES = {
    "homogeneity": "Homogeneity",
    "completeness": "Completeness",
    "v_measure": "V-measure",
    "ari": "ARI",
    "ami": "AMI",
    "silhouette": "Silhouette",
    "mean": "Mean",
}
CONTROLS = {"kmeans_tfidf": "TF-IDF k-means", "random": "Random"}
ALGORITHMS = {
    "kmeans": "k-means",
    "agglomerative": "Agglomerative",
    "dbscan": "DBSCAN",
    "mean_shift": "Mean shift",
    "birch": "BIRCH",
    "affinity": "Affinity propagation",
    "minibatch_kmeans": "Mini-batch k-means",
    **CONTROLS,
}
KINDS = {"paper": "The paper’s protocol", "fixed": "A fixed set to cluster", "unseen": "Labels unseen in training"}


@dataclass(frozen=True)
class ProtocolResult:
    """One representation under one protocol.

    scores: fraction, algorithm (or control), trained and clustered (numbers of texts), k, found (clusters),
        and `MEASURES`, which are NaN where undefined.
    """

    name: str
    corpus: str
    reader: str
    kind: str
    scores: pd.DataFrame
    recipe: str | None  # None for Doc2Vec
    pretrained: str | None

    @property
    def fractions(self) -> list[float]:
        return sorted(set(self.scores["fraction"]))

    @property
    def code(self) -> str:
        """As in the paper's table I."""
        return "Doc2Vec" if self.recipe is None else "AP" if self.pretrained else "AS"

    def variation(self, fraction: float) -> str:
        return f"{self.code}{10 * fraction:g}"

    def title(self, fraction: float | None = None) -> str:
        if self.recipe is None:
            return self.code
        return f"{self.code if fraction is None else self.variation(fraction)}, {self.recipe} recipe"

    def at(self, fraction: float) -> pd.DataFrame:
        return self.scores[self.scores["fraction"] == fraction]

    def of(self, *algorithms: str) -> pd.DataFrame:
        return self.scores[self.scores["algorithm"].isin(algorithms)]


def titled(protocols: Sequence[ProtocolResult]) -> dict[str, ProtocolResult]:
    """By title, or by name if two have one title."""
    by_title = {protocol.title(): protocol for protocol in protocols}
    return by_title if len(by_title) == len(protocols) else {protocol.name: protocol for protocol in protocols}


def grouped(protocols: Sequence[ProtocolResult]) -> dict[tuple[str, str], list[ProtocolResult]]:
    """By corpus and kind."""
    groups: dict[tuple[str, str], list[ProtocolResult]] = {}
    for protocol in protocols:
        groups.setdefault((protocol.corpus, protocol.kind), []).append(protocol)
    return groups
