"""Give each cluster and theme one phrase for a name, and keep an earlier name for as long as it is true."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from shoal.arrays import Floats, Ints
from shoal.progress import counted
from shoal.text.clauses import MIN_PEOPLE
from shoal.text.phrases import VAGUE
from shoal.text.verdicts import CONTENT, PRAISE, WHOLE
from shoal.text.words import split_words
from shoal.topics.distinct import Clustered, DistinctTexts, Members, spread
from shoal.topics.naming.candidates import Name, Sampled, choose_names, quote_names, rank_names
from shoal.topics.naming.contest import hold_contest
from shoal.topics.naming.general import GENERAL_PRAISE, NOTHING_TO_IMPROVE, OTHER, is_other
from shoal.topics.naming.personal import PersonalNames
from shoal.topics.tone.head import ToneHead
from shoal.vectors.geometry import Embed, centred, unit

SAMPLE, MIN_SAMPLE = 150, 40  # texts of one cluster, whose phrases are ranked
SAMPLED, EXEMPLARS = 6000, 5000  # texts of all clusters together: whose phrases are ranked; that judge a name's meaning
SEARCHED = 5000  # texts in which an earlier name is looked for
MIN_CLUSTER_FOR_THEME_NAME = (
    5  # The words of a smaller cluster are those of very few people, and are kept out of its theme's name.
)
LOOSE = 0.175  # A cluster is a catch-all if no phrase has this mean cosine with its texts.
APT, STILL_APT = 0.2, 0.3  # in cosine, below the best phrase: for a new name, and for an earlier one
SLACK = 0.2  # the share by which a bound must be passed, for a refresh to change a name
JUDGING, AGREED = 2.0, 0.7  # A phrase with such log odds of praise or blame needs this share of texts on its side.
SUITS, COVERED = 0.3, 0.75  # A theme's name has this cosine with clusters that hold this share of its texts.
WORDED, OWN = 0.45, 0.45  # of a theme's texts have its name; of all the texts that have it are in the theme
AND = " and "
ALONE = 0.8  # A cluster with this share of a theme's texts can lend it its name.


@dataclass(frozen=True)
class ClusterNames:
    members: Members
    names: dict[int, str]
    kinds: dict[int, str]  # the clusters with no subject: other, general praise, nothing to improve
    subjects: dict[int, list[Name]]  # the short phrases that suit each cluster, the best first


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

    def name_clusters(self, members: Members, taken: Collection[str] = ()) -> ClusterNames:
        size = int(np.clip(SAMPLED // max(len(members), 1), MIN_SAMPLE, SAMPLE))
        phrases = {cluster: self._phrases(members[cluster], size) for cluster in counted("Naming", list(members))}
        self._impersonal([name for names in phrases.values() for name in names])  # It reads all their words in one go.
        offers = {cluster: self._impersonal(names) for cluster, names in phrases.items()}
        kept = {one: name for one in members if self._is_shared(name := self.earlier.get(one, ""), members[one])}
        if self.embed and members:
            self.embed([name.wording for names in offers.values() for name in names])  # all in one go
            exemplars = {cluster: self._exemplars(places, len(members)) for cluster, places in members.items()}
            apt = {one: self._apt(one, offers[one], kept.get(one), exemplars[one], len(members)) for one in members}
            offers = {cluster: names for cluster, (names, _) in apt.items()}
            kept = {cluster: name for cluster, name in kept.items() if apt[cluster][1]}
            contenders = {one: [_as_name(kept[one])] if one in kept else offers[one] for one in members if offers[one]}
            ranked = hold_contest(contenders, exemplars, {one: len(members[one]) for one in contenders}, self.embed)
            offers |= {cluster: names for cluster, names in ranked.items() if cluster not in kept}
        first = {cluster: kept.get(cluster, names[0].wording if names else OTHER) for cluster, names in offers.items()}
        kinds = {one: kind for one in members if (kind := self._kind(first[one], members[one]))}
        for kind in (GENERAL_PRAISE, NOTHING_TO_IMPROVE):  # One cluster has the name, and the others their own phrase.
            own = [cluster for cluster in members if kinds.get(cluster) == kind]
            if own and kind not in taken:
                kept[max(own, key=lambda one: (self.earlier.get(one) == kind, self._size(members[one])))] = kind
        kept |= {one: name for one in members if not offers[one] and is_other(name := self.earlier.get(one, ""))}
        new = {cluster: names for cluster, names in offers.items() if cluster not in kept}
        subjects = {cluster: [name for name in names if name.is_subject] for cluster, names in offers.items()}
        return ClusterNames(members, kept | choose_names(new, [*taken, *kept.values()]), kinds, subjects)

    def name_themes(self, clusters: ClusterNames, theme_of: Mapping[int, int], rest: Set[int]) -> dict[int, str]:
        """`rest` has the clusters that belong with no others. A theme that has no name here goes by its largest."""
        parts, headings, offers = defaultdict[int, dict[int, Ints]](dict), {}, {}
        for cluster, places in sorted(clusters.members.items(), key=lambda item: -self._size(item[1])):
            parts[theme_of[cluster]][cluster] = places
        kinds, taken = clusters.kinds | dict.fromkeys(rest, OTHER), []
        for theme, members in parts.items():
            sizes = {cluster: self._size(places) for cluster, places in members.items()}
            kind, size = kinds.get(next(iter(sizes))), sum(sizes.values())
            large = {
                cluster: places for cluster, places in members.items() if sizes[cluster] >= MIN_CLUSTER_FOR_THEME_NAME
            }
            if kind and 2 * sum(sizes[one] for one in sizes if kinds.get(one) == kind) > size:
                offers[theme] = [Name(kind, frozenset([kind]), size)]
            elif len(members) > 1 and large and self._still_suits(earlier := self.earlier_themes.get(theme, ""), large):
                headings[theme] = earlier
            elif len(members) > 1 and large and (names := self._theme_offers(large, clusters.subjects)):
                offers[theme] = names
            else:
                taken.append(after_largest({clusters.names[cluster]: size for cluster, size in sizes.items()}))
        return headings | choose_names(offers, [*headings.values(), *taken])

    def _theme_offers(self, members: Members, subjects: Mapping[int, Sequence[Name]]) -> list[Name]:
        """A subject that many of its texts name. Failing that, two clusters' subjects, or one that only suits it."""
        places = _together(members)
        suitable = self._covering(self._impersonal([one for one in self._phrases(places) if one.is_subject]), members)
        own = [name for name in suitable if name.share >= WORDED and self._own_share(name, places) >= OWN]
        is_divided = max(map(len, members.values())) < ALONE * len(places)
        pairs = _pairs([subjects[cluster] for cluster in members]) if is_divided else []
        return own or pairs or suitable

    def _still_suits(self, name: str, members: Members) -> bool:
        places, halves = _together(members), name.split(AND)
        if not all(self._is_shared(half, places) for half in halves):
            return False
        if len(halves) == 1:
            return bool(self._covering([_as_name(name)], members, SLACK))
        return not self.embed or bool((self._fits(halves, self._of_each(members)).max(axis=1) >= SUITS).all())

    def _own_share(self, name: Name, places: Ints) -> float:
        """Of the texts with the name's rarest word, the share that are among these. "Flight" is in every theme."""
        ids, counts = self.clustered.vocabulary.ids, self.distinct.counts
        words = [ids[term] for term in name.terms if term in ids]
        if not words:
            return 1
        rarest = min(words, key=self.distinct.word_shares.__getitem__)
        return float(np.sum(counts[places].indices == rarest) / (self.distinct.word_shares[rarest] * counts.shape[0]))

    def _phrases(self, places: Ints, size: int = SAMPLE) -> list[Name]:
        sample, distinct = self._sample(spread(places, size)), self.distinct
        if distinct.is_wordless(places):
            return quote_names(self._sample(places[np.argsort(-distinct.copies[places], kind="stable")[:SAMPLE]]))
        return rank_names(sample, self.clustered.vocabulary, distinct.word_shares)

    def _impersonal(self, names: Sequence[Name]) -> list[Name]:
        personal = self._personal.among({word for name in names for word in split_words(name.wording)})
        return [name for name in names if personal.isdisjoint(split_words(name.wording))]

    def _apt(
        self, cluster: int, names: Sequence[Name], kept: str | None, exemplars: Floats, clusters: int
    ) -> tuple[list[Name], bool]:
        """The phrases that suit a cluster nearly as well as any, and whether the `kept` name still suits it.

        No phrase suits a catch-all.
        """
        earlier = self.earlier.get(cluster)
        names = self._agreed([*names, *([_as_name(kept)] if kept else [])], exemplars)
        fits = self._fits([name.wording for name in names], [exemplars])[:, 0]
        best, slack = fits.max(initial=0), 0 if earlier is None else SLACK if is_other(earlier) else -SLACK
        cohesion = np.linalg.norm(centred(exemplars, self.distinct.mean).mean(axis=0))
        if best * cohesion < LOOSE * (1 + slack) and clusters > 1:
            return [], False
        still = {name.wording for name, fit in zip(names, fits, strict=True) if fit >= best - STILL_APT}
        return [name for name, fit in zip(names, fits, strict=True) if fit >= best - APT], kept in still

    def _covering(self, names: Sequence[Name], members: Members, slack: float = 0) -> list[Name]:
        """Those that suit most of a theme's texts, the best first."""
        sizes = np.array([self._size(places) for places in members.values()])
        weights = sizes / sizes.sum()
        if self.embed:
            exemplars = self._of_each(members)
            names = self._agreed(names, np.concatenate(exemplars))
            fits = self._fits([name.wording for name in names], exemplars)
            scores = np.sqrt(fits.clip(0)) @ weights + [one.share / 2 for one in names]
            covered = (fits >= SUITS * (1 - slack)) @ weights
        else:
            scores = np.array([name.score for name in names])
            covered = np.array([[self._is_shared(one.wording, part) for part in members.values()] for one in names])
            covered = covered.reshape(len(names), len(members)) @ weights
        order = np.argsort(-scores, kind="stable")
        return [
            replace(names[at], score=scores[at])
            for at in order
            if covered[at] >= COVERED * (1 - slack) or names[at].share >= COVERED
        ]

    def _agreed(self, names: Sequence[Name], exemplars: Floats) -> list[Name]:
        """Without any phrase that praises or blames where the texts are divided."""
        if not self.head or not self.embed or not names:
            return list(names)
        praising = np.mean(self.head.odds(exemplars)[1] > 0)
        neutral, odds = self.head.odds(self.embed([name.wording for name in names]))
        is_partial = (neutral < 0) & (abs(odds) > JUDGING) & (np.where(odds > 0, praising, 1 - praising) < AGREED)
        return [name for name, goes in zip(names, is_partial, strict=True) if not goes]

    def _fits(self, wordings: Sequence[str], exemplars: Sequence[Floats]) -> Floats:
        """(wordings, clusters): cosines with the centre of each cluster's exemplars."""
        assert self.embed
        mean = self.distinct.mean
        centres = unit(np.stack([centred(own, mean).sum(axis=0) for own in exemplars]))
        return np.asarray(centred(self.embed(wordings), mean) @ centres.T)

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
            if len(people) >= MIN_PEOPLE:
                return True
        return False

    def _sample(self, places: Ints) -> list[Sampled]:
        texts, distinct = self.clustered.texts, self.distinct
        return [
            Sampled(texts[distinct.rows[at]], 1 + np.log(distinct.copies[at]), frozenset(self._authors[at].tolist()))
            for at in places.tolist()
        ]

    def _exemplars(self, places: Ints, clusters: int) -> Floats:
        return self.distinct.directions(spread(self.distinct.rows[places], max(EXEMPLARS // clusters, 2)))

    def _of_each(self, members: Members) -> list[Floats]:
        return [self._exemplars(places, len(members)) for places in members.values()]

    def _size(self, places: Ints) -> int:
        return int(self.distinct.copies[places].sum())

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


def _pairs(subjects: Sequence[Sequence[Name]]) -> list[Name]:
    """The first cluster's best subject with each other's, as in "smoking and alcohol"."""
    largest, *others = (
        [name for name in names if AND not in name.wording and PRAISE.isdisjoint(split_words(name.wording))][:1]
        for names in subjects
    )
    return [
        Name(first.wording + AND + second.wording, first.terms | second.terms, -place)
        for first in largest
        for place, second in enumerate(name for names in others for name in names)
        if first.terms.isdisjoint(second.terms)
    ]


def _together(members: Members) -> Ints:
    return np.sort(np.concatenate(list(members.values())))


def _as_name(wording: str) -> Name:
    return Name(wording, frozenset([wording]), 0)
