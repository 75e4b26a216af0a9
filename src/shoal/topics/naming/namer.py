"""Name each cluster and theme from its texts, and keep an earlier name for as long as it is true."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from shoal.arrays import Floats, Ints
from shoal.progress import counted
from shoal.text.clauses import MIN_PEOPLE
from shoal.text.phrases import VAGUE
from shoal.text.verdicts import NO_COMPLAINT, PRAISE, WHOLE
from shoal.text.words import split_words
from shoal.topics.distinct import Clustered, DistinctTexts, Members, spread
from shoal.topics.naming.candidates import Name, SampledText, choose_names, quote_names, rank_names
from shoal.topics.naming.contest import rank_by_meaning
from shoal.topics.naming.general import GENERAL_PRAISE, NOTHING_TO_IMPROVE, OTHER, TONED_NAMES, is_other
from shoal.topics.naming.joined import DOMINANT_SHARE, MIN_CLUSTER_FOR_THEME_NAME, joined_phrases, name_after_largest
from shoal.topics.naming.personal import PersonalNames
from shoal.topics.tone.head import ToneHead
from shoal.vectors.geometry import Embed, centred, unit

# Phrases are ranked in a sample of each cluster's texts. The clusters share the budget, within these limits.
SAMPLE_BUDGET = 6000
MAX_SAMPLE = 150
MIN_SAMPLE = 40
EXEMPLAR_BUDGET = 5000  # texts of all clusters together, against which a name's meaning is judged
MAX_SEARCHED = 5000  # texts in which an earlier name is looked for

MIN_NAME_COSINE = 0.175  # A cluster is a catch-all if no phrase has this mean cosine with its texts,
MIN_KEY_PHRASE_SHARE = 1 / 3  # unless this share of them have a phrase
MIN_KEY_PHRASE_LIFT = 5  # that is so many times as common in them as in all texts,
MIN_KEY_PHRASE_COSINE = 0.3  # and has this cosine with their centre.
COMMON_WORD_SHARE = 0.1  # of a cluster's texts. A rarer word is a weaker name.
MAX_COSINE_GAP = 0.2  # how far a new name's cosine may be below that of the best phrase
MAX_COSINE_GAP_IF_KEPT = 0.3  # the same, for an earlier name
HYSTERESIS = 0.2  # the share by which a threshold must be passed, for a refresh to change a name
VERDICT_LOG_ODDS = 2.0  # A phrase with higher log odds of praise or blame is a verdict.
MIN_VERDICT_AGREEMENT = 0.7  # the share of the texts that must be on a verdict's side

MIN_THEME_COSINE = 0.3  # for a theme's name to suit one of its clusters
MIN_THEME_COVERAGE = 0.75  # the share of a theme's texts that must be in clusters that its name suits
MIN_THEME_WORD_SHARE = 0.45  # A name is preferred if this share of the theme's texts have it,
MIN_THEME_EXCLUSIVITY = 0.45  # and this share of all the texts that have it are in the theme.
MAX_SHORT_WORDS = 3  # A longer name of a cluster is shortened in its theme's name.


@dataclass(frozen=True)
class ClusterNames:
    """The names of some clusters, with what is needed to name their themes."""

    members: Members
    names: dict[int, str]
    kinds: dict[int, str]  # the clusters with no subject: other, general praise, nothing to improve
    short_names: dict[int, str]  # for use in a theme's name


@dataclass
class Namer:
    """Names clusters and themes with phrases from their texts.

    `embed` is the run's encoder. Without it, names are chosen by their words alone.
    """

    clustered: Clustered
    distinct: DistinctTexts
    people: Ints  # the person who wrote each row
    embed: Embed | None = None
    head: ToneHead | None = None
    earlier: Mapping[int, str] = field(default_factory=dict)  # the names in the last version
    earlier_themes: Mapping[int, str] = field(default_factory=dict)

    def name_clusters(self, members: Members, taken: Collection[str] = ()) -> ClusterNames:
        """Give each cluster a different name, and none that is `taken`. An earlier name is kept if it still suits."""
        size = int(np.clip(SAMPLE_BUDGET // max(len(members), 1), MIN_SAMPLE, MAX_SAMPLE))
        phrases = {cluster: self._phrases(members[cluster], size) for cluster in counted("Naming", list(members))}
        # This call only fills a cache, so that all the words are encoded in one batch.
        self._without_personal([name for names in phrases.values() for name in names])
        shortlists = {cluster: self._without_personal(names) for cluster, names in phrases.items()}
        earlier = {cluster: self.earlier.get(cluster, "") for cluster in members}
        kept = {cluster: name for cluster, name in earlier.items() if self._is_shared(name, members[cluster])}
        if self.embed and members:
            self.embed([name.wording for names in shortlists.values() for name in names])  # likewise
            exemplars = {cluster: self._exemplars(places, len(members)) for cluster, places in members.items()}
            suitable = {
                one: self._suitable(one, shortlists[one], kept.get(one), exemplars[one], members) for one in members
            }
            shortlists = {cluster: names for cluster, (names, _) in suitable.items()}
            kept = {cluster: name for cluster, name in kept.items() if suitable[cluster][1]}
            contenders = {
                one: [_as_name(kept[one])] if one in kept else shortlists[one] for one in members if shortlists[one]
            }
            ranked = rank_by_meaning(contenders, exemplars, {one: len(members[one]) for one in contenders}, self.embed)
            shortlists |= {cluster: names for cluster, names in ranked.items() if cluster not in kept}
        best_names = {
            cluster: kept.get(cluster, names[0].wording if names else OTHER) for cluster, names in shortlists.items()
        }
        kinds = {one: kind for one in members if (kind := self._kind(best_names[one], members[one]))}
        # One cluster of each kind is named after the kind. The others get a phrase of their own.
        for kind in TONED_NAMES:
            of_kind = [cluster for cluster in members if kinds.get(cluster) == kind]
            if of_kind and kind not in taken:
                kept[max(of_kind, key=lambda one: (self.earlier.get(one) == kind, self._size(members[one])))] = kind
        kept |= {cluster: name for cluster, name in earlier.items() if not shortlists[cluster] and is_other(name)}
        unnamed = {cluster: names for cluster, names in shortlists.items() if cluster not in kept}
        chosen = kept | choose_names(unnamed, [*taken, *kept.values()])
        return ClusterNames(members, chosen, kinds, {one: _shortened(chosen[one], shortlists[one]) for one in members})

    def name_themes(self, clusters: ClusterNames, theme_of: Mapping[int, int], rest: Set[int]) -> dict[int, str]:
        """Name the themes. A theme that the result lacks is to be named after its largest clusters.

        `rest` has the leftover clusters, which belong with no others.
        """
        members_by_theme = defaultdict[int, dict[int, Ints]](dict)
        headings, shortlists = {}, {}
        for cluster, places in sorted(clusters.members.items(), key=lambda item: -self._size(item[1])):
            members_by_theme[theme_of[cluster]][cluster] = places
        kinds = clusters.kinds | dict.fromkeys(rest, OTHER)
        taken = []
        for theme, members in members_by_theme.items():
            sizes = {cluster: self._size(places) for cluster, places in members.items()}
            kind, size = kinds.get(next(iter(sizes))), sum(sizes.values())
            large = {
                cluster: places for cluster, places in members.items() if sizes[cluster] >= MIN_CLUSTER_FOR_THEME_NAME
            }
            earlier = self.earlier_themes.get(theme, "")
            if kind and 2 * sum(sizes[one] for one in sizes if kinds.get(one) == kind) > size:
                shortlists[theme] = [Name(kind, frozenset([kind]), size)]
            elif len(members) > 1 and large and self._still_suits(earlier, large):
                headings[theme] = earlier
            elif len(members) > 1 and large and (names := self._theme_shortlist(large, sizes, clusters.short_names)):
                shortlists[theme] = names
            else:
                taken.append(name_after_largest({clusters.names[cluster]: size for cluster, size in sizes.items()}))
        chosen = choose_names(shortlists, [*headings.values(), *taken])
        # If other themes have taken all its candidates, a theme goes by its largest cluster, and not by "card (2)".
        return headings | {
            theme: name
            for theme, name in chosen.items()
            if is_other(name) or name in {candidate.wording for candidate in shortlists[theme]}
        }

    def _theme_shortlist(
        self, members: Members, sizes: Mapping[int, int], short_names: Mapping[int, str]
    ) -> list[Name]:
        """The candidate names for a theme, whose clusters have these `sizes`.

        Best is a subject that many of its texts have, and few others. Failing that, the names of its largest clusters
        are joined. If one cluster is nearly the whole theme, the list is empty, and the theme takes its name.
        """
        places = _all_places(members)
        exclusive = [
            name
            for name in self._phrases(places)
            if name.is_subject
            and name.share >= MIN_THEME_WORD_SHARE
            and self._exclusivity(name, places) >= MIN_THEME_EXCLUSIVITY
        ]
        suitable = self._covering(self._without_personal(exclusive), members)
        if suitable or max(sizes.values()) >= DOMINANT_SHARE * sum(sizes.values()):
            return suitable
        by_name = Counter[str]()
        for cluster, size in sizes.items():
            by_name[short_names[cluster]] += size
        return [_as_name(name_after_largest(by_name))]

    def _still_suits(self, name: str, members: Members) -> bool:
        """Whether a theme can keep its earlier name, which may be joined from its clusters' names."""
        places, phrases = _all_places(members), joined_phrases(name)
        if not all(self._is_shared(phrase, places) for phrase in phrases):
            return False
        if phrases == [name]:
            return bool(self._covering([_as_name(name)], members, HYSTERESIS))
        return not self.embed or bool(
            (self._cosines(phrases, self._exemplars_by_cluster(members)).max(axis=1) >= MIN_THEME_COSINE).all()
        )

    def _exclusivity(self, name: Name, places: Ints) -> float:
        """The share of all texts with the name's rarest word that are in this group. "Flight" is in every theme."""
        ids, counts = self.clustered.vocabulary.ids, self.distinct.counts
        words = [ids[term] for term in name.terms if term in ids]
        if not words:
            return 1
        rarest = min(words, key=self.distinct.word_shares.__getitem__)
        return float(np.sum(counts[places].indices == rarest) / (self.distinct.word_shares[rarest] * counts.shape[0]))

    def _phrases(self, places: Ints, size: int = MAX_SAMPLE) -> list[Name]:
        """The candidate names for a group of texts, ranked by their words alone."""
        sample, distinct = self._sample(spread(places, size)), self.distinct
        if distinct.is_wordless(places):
            return quote_names(self._sample(places[np.argsort(-distinct.copies[places], kind="stable")[:MAX_SAMPLE]]))
        return rank_names(sample, self.clustered.vocabulary, distinct.word_shares)

    def _without_personal(self, names: Sequence[Name]) -> list[Name]:
        """The candidates that contain no person's name."""
        personal = self._personal.among({word for name in names for word in split_words(name.wording)})
        return [name for name in names if personal.isdisjoint(split_words(name.wording))]

    def _suitable(
        self, cluster: int, names: Sequence[Name], kept: str | None, exemplars: Floats, members: Members
    ) -> tuple[list[Name], bool]:
        """The phrases that suit a cluster nearly as well as the best one, and whether the `kept` name still suits it.

        No phrase suits a catch-all.
        """
        earlier = self.earlier.get(cluster)
        names = self._without_disputed([*names, *([_as_name(kept)] if kept else [])], exemplars)
        cosines = self._cosines([name.wording for name in names], [exemplars])[:, 0]
        cosines = cosines * [_rarity_discount(name) for name in names]
        best = cosines.max(initial=0)
        slack = 0 if earlier is None else HYSTERESIS if is_other(earlier) else -HYSTERESIS
        cohesion = np.linalg.norm(centred(exemplars, self.distinct.mean).mean(axis=0))
        if best * cohesion < MIN_NAME_COSINE * (1 + slack) and len(members) > 1:
            key_phrases = [
                name
                for name, cosine in zip(names, cosines, strict=True)
                if self._is_key_phrase(name, cosine, members[cluster], slack)
            ]
            return key_phrases, kept in [name.wording for name in key_phrases]
        keepable = {
            name.wording for name, cosine in zip(names, cosines, strict=True) if cosine >= best - MAX_COSINE_GAP_IF_KEPT
        }
        return [
            name for name, cosine in zip(names, cosines, strict=True) if cosine >= best - MAX_COSINE_GAP
        ], kept in keepable

    def _is_key_phrase(self, name: Name, cosine: float, places: Ints, slack: float) -> bool:
        """Whether a phrase is so typical of a loose cluster that it names it, as "miles" may."""
        lift = self._exclusivity(name, places) * len(self.distinct.rows) / len(places)
        evidence = (name.share / MIN_KEY_PHRASE_SHARE, lift / MIN_KEY_PHRASE_LIFT, cosine / MIN_KEY_PHRASE_COSINE)
        return min(evidence) >= 1 + slack

    def _covering(self, names: Sequence[Name], members: Members, slack: float = 0) -> list[Name]:
        """The candidates that suit most of a theme's texts, the best first."""
        sizes = np.array([self._size(places) for places in members.values()])
        weights = sizes / sizes.sum()
        if self.embed:
            exemplars = self._exemplars_by_cluster(members)
            names = self._without_disputed(names, np.concatenate(exemplars))
            cosines = self._cosines([name.wording for name in names], exemplars)
            scores = np.sqrt(cosines.clip(0)) @ weights + [one.share / 2 for one in names]
            covered = (cosines >= MIN_THEME_COSINE * (1 - slack)) @ weights
        else:
            scores = np.array([name.score for name in names])
            covered = np.array([[self._is_shared(one.wording, part) for part in members.values()] for one in names])
            covered = covered.reshape(len(names), len(members)) @ weights
        order = np.argsort(-scores, kind="stable")
        return [
            replace(names[index], score=scores[index])
            for index in order
            if covered[index] >= MIN_THEME_COVERAGE * (1 - slack) or names[index].share >= MIN_THEME_COVERAGE
        ]

    def _without_disputed(self, names: Sequence[Name], exemplars: Floats) -> list[Name]:
        """The candidates, without any that praises or blames where too few of the texts do the same."""
        if not self.head or not self.embed or not names:
            return list(names)
        praising = np.mean(self.head.odds(exemplars)[1] > 0)
        neutral, odds = self.head.odds(self.embed([name.wording for name in names]))
        is_disputed = (
            (neutral < 0)
            & (abs(odds) > VERDICT_LOG_ODDS)
            & (np.where(odds > 0, praising, 1 - praising) < MIN_VERDICT_AGREEMENT)
        )
        return [name for name, is_dropped in zip(names, is_disputed, strict=True) if not is_dropped]

    def _cosines(self, wordings: Sequence[str], exemplars: Sequence[Floats]) -> Floats:
        """Each wording's cosine with the centre of each cluster's exemplars: (wordings, clusters)."""
        assert self.embed
        mean = self.distinct.mean
        centres = unit(np.stack([centred(vectors, mean).sum(axis=0) for vectors in exemplars]))
        return np.asarray(centred(self.embed(wordings), mean) @ centres.T)

    def _kind(self, name: str, places: Ints) -> str | None:
        """The kind of a cluster that has no subject: nothing to improve, general praise or other. Otherwise None."""
        sample = self._sample(spread(places, MAX_SAMPLE))
        weights = np.array([one.weight for one in sample]) / sum(one.weight for one in sample)
        if weights @ [bool(NO_COMPLAINT.search(one.text)) for one in sample] > 0.5:
            return NOTHING_TO_IMPROVE
        term = self.clustered.vocabulary.tokenizer.term
        is_general = {word for word in split_words(name) if term(word)} <= PRAISE | WHOLE | VAGUE and name != OTHER
        if is_general and weights @ [not PRAISE.isdisjoint(split_words(one.text)) for one in sample] > 2 / 3:
            return GENERAL_PRAISE
        return OTHER if name == OTHER else None

    def _is_shared(self, wording: str, places: Ints) -> bool:
        """Whether several people wrote this wording in these texts."""
        people = set[int]()
        for place in spread(places, MAX_SEARCHED).tolist() if wording and not is_other(wording) else ():
            if wording.lower() in self.clustered.texts[self.distinct.rows[place]].lower().replace("’", "'"):
                people.update(self._authors[place].tolist())
            if len(people) >= MIN_PEOPLE:
                return True
        return False

    def _sample(self, places: Ints) -> list[SampledText]:
        texts, distinct = self.clustered.texts, self.distinct
        return [
            SampledText(
                texts[distinct.rows[place]],
                1 + np.log(distinct.copies[place]),
                frozenset(self._authors[place].tolist()),
            )
            for place in places.tolist()
        ]

    def _exemplars(self, places: Ints, cluster_count: int) -> Floats:
        """The vectors of a sample of one cluster's texts."""
        return self.distinct.directions(spread(self.distinct.rows[places], max(EXEMPLAR_BUDGET // cluster_count, 2)))

    def _exemplars_by_cluster(self, members: Members) -> list[Floats]:
        return [self._exemplars(places, len(members)) for places in members.values()]

    def _size(self, places: Ints) -> int:
        return int(self.distinct.copies[places].sum())

    @cached_property
    def _authors(self) -> Ints:
        """Two people who wrote each distinct text, or the same person twice: (distinct texts, 2)."""
        rows = np.flatnonzero(self.distinct.places >= 0)
        first, last = (self.people[self.distinct.rows] for _ in range(2))
        np.minimum.at(first, self.distinct.places[rows], self.people[rows])
        np.maximum.at(last, self.distinct.places[rows], self.people[rows])
        return np.column_stack([first, last])

    @cached_property
    def _personal(self) -> PersonalNames:
        texts = (self.clustered.texts[row] for row in spread(self.distinct.rows, 4 * MAX_SEARCHED))
        return PersonalNames(texts, self.clustered.vocabulary.tokenizer, self.embed)


def _rarity_discount(name: Name) -> float:
    """What to multiply a phrase's cosine by. One word that hardly any of the texts have, such as "hey", names none."""
    return float(min(name.share / COMMON_WORD_SHARE, 1) ** 0.5) if len(name.terms) == 1 and name.share else 1


def _shortened(name: str, shortlist: Sequence[Name]) -> str:
    """A cluster's name if it is short, or else the best subject on its shortlist."""
    if len(name.split()) <= MAX_SHORT_WORDS and joined_phrases(name) == [name]:
        return name
    return next((one.wording for one in shortlist if one.is_subject and " and " not in one.wording), name)


def _all_places(members: Members) -> Ints:
    return np.sort(np.concatenate(list(members.values())))


def _as_name(wording: str) -> Name:
    return Name(wording, frozenset([wording]), 0)
