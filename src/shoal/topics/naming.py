"""Choose among a cluster's phrases by their meaning: the name that is nearest its texts, and far from the others'.

As in Toponymy (McInnes and Healy), a name is judged beside those of its siblings. It takes no language model.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from shoal.arrays import Floats
from shoal.topics.names import Name
from shoal.vectors.geometry import Embed, centred, unit

PHRASES, WORDS, PAIRS = 9, 6, 4  # that are encoded for each cluster
RIVAL = 0.4  # how much a name loses for its likeness to the nearest other cluster
SECOND = 0.02  # what a second phrase must add
RARE = 0.06  # A phrase that a smaller share of the texts have is no name for them.
LONGEST = 48  # characters
MOST_SUBJECTS, WORTH_ADDING = 3, 0.035  # of a theme


class Namer:
    """`centres` are the clusters' directions, once the corpus's `mean` is taken off."""

    def __init__(self, embed: Embed, mean: Floats, centres: Mapping[int, Floats]) -> None:
        self.embed, self.mean, self.places = embed, mean, {cluster: place for place, cluster in enumerate(centres)}
        self.centres = unit(np.stack(list(centres.values())))
        self._vectors: dict[str, Floats] = {}
        self._offers: dict[int, list[Name]] = {}

    def rank(self, shortlists: Mapping[int, Sequence[Name]]) -> dict[int, list[Name]]:
        """Each cluster's names, scored afresh, and the best pairs of them."""
        self._offers = {cluster: _contenders(names) for cluster, names in shortlists.items()}
        self._encode([name for names in self._offers.values() for name in names])
        pairs = {cluster: self._pairs(cluster, names) for cluster, names in self._offers.items()}
        self._encode([name for names in pairs.values() for name in names])
        ranked = {
            cluster: self._scored(cluster, names, 0) + self._scored(cluster, pairs[cluster], SECOND)
            for cluster, names in self._offers.items()
        }
        return {cluster: sorted(names, key=lambda name: -name.score) for cluster, names in ranked.items()}

    def name_theme(self, sizes: Mapping[int, int]) -> str:
        """Up to three subjects, such that most of the texts of these clusters are near one of them."""
        offers = [name for cluster in sizes for name in self._offers.get(cluster, ()) if name.is_subject]
        if not offers:
            return ""
        weights = np.array(list(sizes.values())) / sum(sizes.values())
        likeness = self._directions(offers) @ self.centres.T  # (offers, clusters)
        own = [self.places[cluster] for cluster in sizes]
        outside = np.delete(likeness, own, axis=1).max(axis=1, initial=0)
        fits, chosen, covered = likeness[:, own] - RIVAL * outside[:, None], list[Name](), np.zeros(len(own))
        for _ in range(MOST_SUBJECTS):
            said = {term for name in chosen for term in name.terms}
            is_new = np.array([said.isdisjoint(name.terms) for name in offers])
            gains = np.maximum(fits - covered, 0) @ weights * is_new
            if chosen and gains.max() < WORTH_ADDING:
                break
            chosen.append(offers[gains.argmax()])
            covered = np.maximum(covered, fits[gains.argmax()])
        return ", ".join(name.wording for name in chosen)

    def _pairs(self, cluster: int, names: Sequence[Name]) -> list[Name]:
        """The sum of two vectors says which pairs are worth encoding."""
        vectors, in_order = self._directions(names), np.argsort(-self._fits(cluster, self._directions(names)))
        pairs = [
            (a, b)
            for a, b in combinations(in_order, 2)
            if names[a].terms.isdisjoint(names[b].terms) and len(names[a].wording + names[b].wording) < LONGEST
        ]
        if not pairs:
            return []
        best = np.argsort(-self._fits(cluster, unit(vectors[np.array(pairs)].sum(axis=1))))[:PAIRS]
        return [
            Name(f"{a.wording}, {b.wording}", a.terms | b.terms, 0)
            for a, b in ((names[pairs[place][0]], names[pairs[place][1]]) for place in best)
        ]

    def _scored(self, cluster: int, names: Sequence[Name], cost: float) -> list[Name]:
        fits = self._fits(cluster, self._directions(names)).tolist()
        return [replace(name, score=fit - cost) for name, fit in zip(names, fits, strict=True)]

    def _fits(self, cluster: int, vectors: Floats) -> Floats:
        likeness, own = vectors @ self.centres.T, self.places[cluster]
        return np.asarray(likeness[:, own] - RIVAL * np.delete(likeness, own, axis=1).max(axis=1, initial=0))

    def _directions(self, names: Sequence[Name]) -> Floats:
        vectors = np.array([self._vectors[name.wording] for name in names]).reshape(len(names), len(self.mean))
        return centred(vectors, self.mean)

    def _encode(self, names: Sequence[Name]) -> None:
        if new := sorted({name.wording for name in names} - self._vectors.keys()):
            self._vectors |= zip(new, self.embed(new), strict=True)


def _contenders(names: Sequence[Name]) -> list[Name]:
    common = [name for name in names if name.share >= RARE] or names
    phrases, words = ([name for name in common if (len(name.terms) > 1) == is_long] for is_long in (True, False))
    return phrases[:PHRASES] + words[:WORDS]
