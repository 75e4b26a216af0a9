"""Choose among clusters' phrases by their meaning, so that each text is nearer its own cluster's name than any other.

As in Toponymy (McInnes and Healy), a name is made of keyphrases, judged by exemplars, and set beside its siblings'.
It takes no language model.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from shoal.arrays import Bools, Floats
from shoal.topics.names import Name
from shoal.vectors.geometry import Embed, centred, unit

PHRASES, WORDS, LISTS = 7, 8, 3  # that are encoded for each cluster; lists of each length
MOST_SUBJECTS, LONGEST = 3, 44  # of a name; characters
RARE, COMMON = 0.05, 0.15  # The share of the texts that must have a subject; and a longer phrase.
SAME = 0.7  # Phrases that are more alike say one thing, as "health care" and "healthcare" do.
RIVAL = 0.4  # how much a name loses for its likeness to the nearest other cluster
APT = 0.2  # in cosine, below the best name
LOOSE, MIXED = 0.45, "mixed: "  # A cluster that no name suits better than this is said to be mixed.
SHARPNESS, SWEEPS = 25, 3
FURTHER = 0.01  # the share of a cluster's texts that a further subject must win
SHARED_VERDICT = 0.75  # of the texts of a theme are in clusters with a verdict, if its name has one
WORTH_ADDING = 0.035  # to a theme's name


class Namer:
    """`exemplars` are the directions of a fair sample of each cluster's texts, and `mean` is that of the corpus."""

    def __init__(self, embed: Embed, mean: Floats, exemplars: Mapping[int, Floats]) -> None:
        self.embed, self.mean, self.exemplars = embed, mean, exemplars
        self.places = {cluster: place for place, cluster in enumerate(exemplars)}
        self.centres = unit(np.stack([centred(own, mean).sum(axis=0) for own in exemplars.values()]))
        self._vectors: dict[str, Floats] = {}
        self._offers: dict[int, list[Name]] = {}

    def rank(self, shortlists: Mapping[int, Sequence[Name]], sizes: Mapping[int, int]) -> dict[int, list[Name]]:
        """Each cluster's phrases, and lists of two or three of them, the best first."""
        self._offers = {cluster: _contenders(names) for cluster, names in shortlists.items()}
        self._encode([name for names in self._offers.values() for name in names])
        offers = {cluster: names + self._lists(cluster, names) for cluster, names in self._offers.items()}
        self._encode([name for names in offers.values() for name in names])
        apt = {cluster: self._apt(cluster, names) for cluster, names in offers.items()}
        ranked = self._contest({cluster: names for cluster, (names, _) in apt.items()}, sizes) if offers else {}
        for cluster in (cluster for cluster, (_, fit) in apt.items() if fit < LOOSE):
            ranked[cluster] = [replace(name, wording=f"{MIXED}{name.wording}") for name in ranked[cluster]]
            del self._offers[cluster]
        return ranked

    def name_theme(self, sizes: Mapping[int, int]) -> str:
        """Up to three subjects, such that most of the texts of these clusters are near one of them."""
        sizes = {cluster: size for cluster, size in sizes.items() if cluster in self._offers}
        offers = [name for cluster in sizes for name in self._offers[cluster] if name.is_subject]
        judging = [cluster for cluster in sizes if not all(name.is_neutral for name in self._offers[cluster])]
        if sum(map(sizes.__getitem__, judging)) < SHARED_VERDICT * sum(sizes.values()):
            offers = [name for name in offers if name.is_neutral]
        if not offers:
            return ""
        weights = np.array(list(sizes.values())) / sum(sizes.values())
        likeness = centred(self._of(offers), self.mean) @ self.centres.T  # (offers, clusters)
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

    def _apt(self, cluster: int, names: Sequence[Name]) -> tuple[list[Name], float]:
        """Those that suit the cluster nearly as well as any, and how well that is."""
        fits = centred(self._of(names), self.mean) @ self.centres[self.places[cluster]]
        return [name for name, fit in zip(names, fits, strict=True) if fit >= fits.max() - APT], fits.max()

    def _lists(self, cluster: int, names: Sequence[Name]) -> list[Name]:
        """A beam search, in which the sum of the phrases' vectors says which lists are worth encoding."""
        vectors, found = centred(self._of(names), self.mean), list[Name]()
        alike = vectors @ vectors.T > SAME
        beam: list[tuple[int, ...]] = [(place,) for place in range(len(names))]
        for _ in range(MOST_SUBJECTS - 1):
            longer = {tuple(sorted((*some, one))) for some in beam for one in range(len(names)) if one not in some}
            beam = [some for some in sorted(longer) if _can_join(some, names, alike)]
            if not beam:
                break
            likeness = unit(vectors[np.array(beam)].sum(axis=1)) @ self.centres.T
            own = self.places[cluster]
            fits = likeness[:, own] - RIVAL * np.delete(likeness, own, axis=1).max(axis=1, initial=0)
            beam = [beam[place] for place in np.argsort(-fits, kind="stable")[:LISTS]]
            found += [_joined([names[place] for place in some]) for some in beam]
        return found

    def _contest(self, offers: Mapping[int, Sequence[Name]], sizes: Mapping[int, int]) -> dict[int, list[Name]]:
        """Each cluster in turn takes the name that makes all the exemplars likeliest to pick their own cluster's."""
        texts = np.concatenate([self.exemplars[cluster] for cluster in offers])
        owners = np.concatenate([np.full(len(self.exemplars[cluster]), cluster) for cluster in offers])
        weights = np.array([sizes[cluster] / len(self.exemplars[cluster]) for cluster in owners.tolist()])

        def pulls(names: Sequence[Name]) -> Floats:
            return np.asarray(np.exp(SHARPNESS * (self._of(names) @ texts.T).astype(np.float64)))  # (names, texts)

        chosen = {cluster: names[-1] for cluster, names in offers.items()}
        everyone, own = np.zeros(len(texts)), np.zeros(len(texts))
        for cluster, names in offers.items():
            everyone += (pull := pulls(names)[-1])
            own[owners == cluster] = pull[owners == cluster]
        ranked = {}
        for cluster, names in [*offers.items()] * SWEEPS:
            each, is_own = pulls(names), owners == cluster
            others = np.maximum(everyone - each[names.index(chosen[cluster])], 0)
            won = (np.where(is_own, each, own) / (others + each)) @ weights / sizes[cluster]
            scores = won - FURTHER * np.array([name.wording.count(",") for name in names])
            best = int(scores.argmax())
            chosen[cluster], everyone, own[is_own] = names[best], others + each[best], each[best, is_own]
            ranked[cluster] = [replace(names[one], score=scores[one] - scores[best]) for one in np.argsort(-scores)]
        return ranked

    def _of(self, names: Sequence[Name]) -> Floats:
        return np.array([self._vectors[name.wording] for name in names]).reshape(len(names), len(self.mean))

    def _encode(self, names: Sequence[Name]) -> None:
        if new := sorted({name.wording for name in names} - self._vectors.keys()):
            self._vectors |= zip(new, self.embed(new), strict=True)


def _contenders(names: Sequence[Name]) -> list[Name]:
    common = [name for name in names if name.share >= (RARE if name.is_subject else COMMON)] or names
    phrases, words = ([name for name in common if (len(name.terms) > 1) == is_long] for is_long in (True, False))
    return phrases[:PHRASES] + words[:WORDS]


def _can_join(places: Sequence[int], names: Sequence[Name], alike: Bools) -> bool:
    is_new = all(names[a].terms.isdisjoint(names[b].terms) and not alike[a, b] for a, b in combinations(places, 2))
    return is_new and sum(len(names[place].wording) for place in places) <= LONGEST


def _joined(names: Sequence[Name]) -> Name:
    """What most texts have comes first."""
    names = sorted(names, key=lambda name: -name.share * len(name.terms))
    share = 1 - math.prod(1 - name.share for name in names)
    return Name(", ".join(name.wording for name in names), frozenset().union(*(name.terms for name in names)), 0, share)
