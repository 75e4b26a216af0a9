"""Give each cluster and theme one phrase for a name, and keep an earlier name for as long as it is true."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from shoal.arrays import Floats, Ints
from shoal.progress import counted
from shoal.text.clauses import FEWEST_PEOPLE
from shoal.text.phrases import VAGUE
from shoal.text.verdicts import CONTENT, PRAISE, WHOLE
from shoal.text.words import split_words
from shoal.topics.distinct import Clustered, DistinctTexts, Members, spread
from shoal.topics.general_names import GENERAL_PRAISE, NOTHING_TO_IMPROVE, OTHER, is_other
from shoal.topics.name_contest import hold_contest
from shoal.topics.names import Name, Sampled, choose_names, quote_names, rank_names
from shoal.topics.personal_names import PersonalNames
from shoal.topics.tone_head import ToneHead
from shoal.vectors.geometry import Embed, centred, unit

SAMPLE, SEARCHED, EXEMPLARS = 150, 5000, 5000  # texts: to rank phrases; to look for one in; of all clusters together
FEWEST = 5  # The words of a smaller cluster are those of very few people, and are kept out of its theme's name.
LOOSE = 0.175  # A cluster is a catch-all if no phrase has this mean cosine with its texts.
APT, STILL_APT = 0.2, 0.3  # in cosine, below the best phrase: for a new name, and for an earlier one
SLACK = 0.2  # the share by which a bound must be passed, for a refresh to change a name
JUDGING, AGREED = 2.0, 0.7  # A phrase with such log odds of praise or blame needs this share of texts on its side.
SUITS, COVERED = 0.25, 0.6  # A theme's name has this cosine with clusters that hold this share of its texts.
ALONE = 0.8  # A cluster with this share of a theme's texts can lend it its name.


@dataclass
class Namer:
    """Without `embed`, which is the run's encoder, names are chosen by their words alone."""

    clustered: Clustered
    distinct: DistinctTexts
    people: Ints  # by row
    embed: Embed | None = None
    head: ToneHead | None = None
    earlier: Mapping[int, str] = field(default_factory=dict)  # the names in the last version
    earlier_themes: Mapping[int, str] = field(default_factory=dict)
    kinds: dict[int, str] = field(default_factory=dict)  # the clusters with no subject: other, general praise...
    _members: Members = field(default_factory=dict)
    _names: dict[int, str] = field(default_factory=dict)

    def name_clusters(self, members: Members, taken: Collection[str] = ()) -> dict[int, str]:
        self._members = members
        offers = {cluster: self._offers(members[cluster]) for cluster in counted("Naming", list(members))}
        kept = {one: name for one in members if self._is_shared(name := self.earlier.get(one, ""), members[one])}
        if self.embed and members:
            self.embed([name.wording for names in offers.values() for name in names])  # all in one go
            for cluster, names in offers.items():
                offers[cluster] = self._apt(cluster, names, kept)
            exemplars = {cluster: self._exemplars(places) for cluster, places in members.items() if offers[cluster]}
            contenders = {one: [_as_name(kept[one])] if one in kept else offers[one] for one in exemplars}
            offers |= hold_contest(contenders, exemplars, {one: len(members[one]) for one in exemplars}, self.embed)
        first = {cluster: kept.get(cluster, names[0].wording if names else OTHER) for cluster, names in offers.items()}
        self.kinds = {one: kind for one in members if (kind := self._kind(first[one], members[one]))}
        for kind in (GENERAL_PRAISE, NOTHING_TO_IMPROVE):  # One cluster has the name, and the others their own phrase.
            own = [cluster for cluster in members if self.kinds.get(cluster) == kind]
            if own and kind not in taken:
                kept[max(own, key=lambda one: (self.earlier.get(one) == kind, self._size(one)))] = kind
        kept |= {one: name for one in members if not offers[one] and is_other(name := self.earlier.get(one, ""))}
        new = {cluster: names for cluster, names in offers.items() if cluster not in kept}
        self._names = kept | choose_names(new, [*taken, *kept.values()])
        return self._names

    def name_themes(self, theme_of: Mapping[int, int], rest: Set[int]) -> dict[int, str]:
        """Once the clusters have names. A theme with no subject of its own is left out."""
        parts, headings, offers = defaultdict[int, dict[int, int]](dict), {}, {}
        for cluster in self._members:
            parts[theme_of[cluster]][cluster] = self._size(cluster)
        kinds = self.kinds | dict.fromkeys(rest, OTHER)
        for theme, sizes in parts.items():
            largest, size = max(sizes, key=sizes.__getitem__), sum(sizes.values())
            kind = kinds.get(largest)
            if kind and 2 * sum(sizes[one] for one in sizes if kinds.get(one) == kind) > size:
                offers[theme] = [Name(kind, frozenset([kind]), size)]
            elif len(sizes) > 1 and (large := {one: sizes[one] for one in sizes if sizes[one] >= FEWEST}):
                places = np.sort(np.concatenate([self._members[one] for one in large]))
                earlier = self.earlier_themes.get(theme, "")
                if self._is_shared(earlier, places) and self._covering([_as_name(earlier)], large, places, SLACK):
                    headings[theme] = earlier
                elif names := self._covering([one for one in self._offers(places) if one.is_subject], large, places):
                    offers[theme] = names
        unnamed = (sizes for theme, sizes in parts.items() if theme not in offers and theme not in headings)
        taken = [after_largest({self._names[one]: size for one, size in sizes.items()}) for sizes in unnamed]
        return headings | choose_names(offers, [*headings.values(), *taken])

    def _offers(self, places: Ints) -> list[Name]:
        sample, distinct = self._sample(spread(places, SAMPLE)), self.distinct
        if distinct.is_wordless(places):
            return quote_names(self._sample(places[np.argsort(-distinct.copies[places], kind="stable")[:SAMPLE]]))
        names = rank_names(sample, self.clustered.vocabulary, distinct.word_shares)
        personal = self._personal.among({word for name in names for word in split_words(name.wording)})
        return [name for name in names if personal.isdisjoint(split_words(name.wording))]

    def _apt(self, cluster: int, names: Sequence[Name], kept: dict[int, str]) -> list[Name]:
        """The phrases that suit the cluster nearly as well as any, or none for a catch-all.

        An earlier name that no longer suits it is taken out of `kept`.
        """
        places, earlier = self._members[cluster], self.earlier.get(cluster)
        names = self._agreed([*names, *([_as_name(kept[cluster])] if cluster in kept else [])], places)
        fits = self._fits(names, [cluster])[:, 0]
        best, slack = fits.max(initial=0), 0 if earlier is None else SLACK if is_other(earlier) else -SLACK
        cohesion = np.linalg.norm(centred(self._exemplars(places), self.distinct.mean).mean(axis=0))
        is_loose = best * cohesion < LOOSE * (1 + slack) and len(self._members) > 1
        still = {name.wording for name, fit in zip(names, fits, strict=True) if fit >= best - STILL_APT}
        if is_loose or kept.get(cluster) not in still:
            kept.pop(cluster, None)
        return [name for name, fit in zip(names, fits, strict=True) if fit >= best - APT and not is_loose]

    def _covering(self, names: Sequence[Name], sizes: Mapping[int, int], places: Ints, slack: float = 0) -> list[Name]:
        """Those that suit most of a theme's texts, the best first."""
        weights = np.array(list(sizes.values())) / sum(sizes.values())
        if self.embed:
            fits = self._fits(names := self._agreed(names, places), list(sizes))
            scores, covered = (
                np.sqrt(fits.clip(0)) @ weights + [one.share / 2 for one in names],
                (fits >= SUITS * (1 - slack)) @ weights,
            )
        else:
            scores = np.array([name.score for name in names])
            covered = np.array([[self._is_shared(one.wording, self._members[part]) for part in sizes] for one in names])
            covered = covered.reshape(len(names), len(sizes)) @ weights
        order = np.argsort(-scores, kind="stable")
        return [
            replace(names[at], score=scores[at])
            for at in order
            if covered[at] >= COVERED * (1 - slack) or names[at].share >= COVERED
        ]

    def _agreed(self, names: Sequence[Name], places: Ints) -> list[Name]:
        """Without any phrase that praises or blames where the texts are divided."""
        if not self.head or not self.embed or not names:
            return list(names)
        praising = np.mean(self.head.odds(self._exemplars(places))[1] > 0)
        neutral, odds = self.head.odds(self.embed([name.wording for name in names]))
        is_partial = (neutral < 0) & (abs(odds) > JUDGING) & (np.where(odds > 0, praising, 1 - praising) < AGREED)
        return [name for name, goes in zip(names, is_partial, strict=True) if not goes]

    def _fits(self, names: Sequence[Name], clusters: Sequence[int]) -> Floats:
        """(names, clusters): cosines with their centres."""
        assert self.embed
        mean = self.distinct.mean
        centres = unit(np.stack([centred(self._exemplars(self._members[one]), mean).sum(axis=0) for one in clusters]))
        return np.asarray(centred(self.embed([name.wording for name in names]), mean) @ centres.T)

    def _kind(self, name: str, places: Ints) -> str | None:
        sample = self._sample(spread(places, SAMPLE))
        weights = np.array([one.weight for one in sample]) / sum(one.weight for one in sample)
        if weights @ [bool(CONTENT.search(one.text)) for one in sample] > 0.5:
            return NOTHING_TO_IMPROVE
        term = self.clustered.vocabulary.tokenizer.term
        is_general = {word for word in split_words(name) if term(word)} <= PRAISE | WHOLE | VAGUE and name != OTHER
        if is_general and weights @ [not PRAISE.isdisjoint(split_words(one.text)) for one in sample] > 2 / 3:
            return GENERAL_PRAISE
        return OTHER if name == OTHER else None

    def _is_shared(self, wording: str, places: Ints) -> bool:
        """Whether several of these people wrote it."""
        people = set[int]()
        for place in spread(places, SEARCHED).tolist() if wording and not is_other(wording) else ():
            if wording.lower() in self.clustered.texts[self.distinct.rows[place]].lower().replace("’", "'"):
                people.update(self._authors[place].tolist())
            if len(people) >= FEWEST_PEOPLE:
                return True
        return False

    def _sample(self, places: Ints) -> list[Sampled]:
        texts, distinct = self.clustered.texts, self.distinct
        return [
            Sampled(texts[distinct.rows[at]], 1 + np.log(distinct.copies[at]), frozenset(self._authors[at].tolist()))
            for at in places.tolist()
        ]

    def _exemplars(self, places: Ints) -> Floats:
        return self.distinct.directions(spread(self.distinct.rows[places], max(EXEMPLARS // len(self._members), 2)))

    def _size(self, cluster: int) -> int:
        return int(self.distinct.copies[self._members[cluster]].sum())

    @cached_property
    def _authors(self) -> Ints:
        """(distinct texts, 2): two people who wrote each, or one person twice."""
        rows = np.flatnonzero(self.distinct.places >= 0)
        first, last = (self.people[self.distinct.rows] for _ in range(2))
        np.minimum.at(first, self.distinct.places[rows], self.people[rows])
        np.maximum.at(last, self.distinct.places[rows], self.people[rows])
        return np.column_stack([first, last])

    @cached_property
    def _personal(self) -> PersonalNames:
        texts = (self.clustered.texts[row] for row in spread(self.distinct.rows, 4 * SEARCHED))
        return PersonalNames(texts, self.clustered.vocabulary.tokenizer, self.embed)


def after_largest(sizes: Mapping[str, int]) -> str:
    """A name for a theme with no subject of its own, from the sizes of its clusters by name."""
    largest = max(sizes, key=sizes.__getitem__)
    return largest if is_other(largest) or sizes[largest] >= ALONE * sum(sizes.values()) else f"{largest} and related"


def _as_name(wording: str) -> Name:
    return Name(wording, frozenset([wording]), 0)
