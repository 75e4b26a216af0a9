"""Describe each cluster and theme by its own texts, whatever method made it."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from shoal.arrays import Bools, Floats, Int8s, Ints
from shoal.text.non_answers import MISSING_CODE, NON_ANSWERS
from shoal.text.vocabulary import Vocabulary
from shoal.text.words import split_words
from shoal.topics.distinct import (
    BLOCK,
    Clustered,
    DistinctTexts,
    Members,
    Texts,
    blocks,
    distinct_texts,
    find_copies,
    find_unusual,
    most_unusual,
    spread,
    total,
)
from shoal.topics.naming.candidates import Name, choose_names
from shoal.topics.naming.namer import ClusterNames, after_largest
from shoal.topics.settings import DescribeSettings
from shoal.topics.shading import Attention, shade, unshaded

CONTENDERS, KEYWORDS_TRIED = 100, 5  # texts; words
ENOUGH_WORDS, GLANCE = 7, 110  # different words; characters


LARGE_SHARE, MIN_COPIES, MAX_CANDIDATES = 0.01, 10, 5


@dataclass(frozen=True)
class Description:
    cluster: int
    name: str
    size: int
    keywords: list[str]
    examples: list[str]
    borderline: list[str]
    shading: list[Any] = field(default_factory=list)  # of the examples, and then of the borderline texts

    @property
    def quoted(self) -> list[str]:
        return [*self.examples, *self.borderline]

    def renamed(self, name: str | None) -> Self:
        return replace(self, name=name) if name else self

    def shaded_as(self, others: Sequence[Self]) -> Self:
        """With the shading that its texts have in other descriptions, if those have any."""
        known = {text: shading for one in others for text, shading in zip(one.quoted, one.shading, strict=False)}
        return replace(self, shading=[known.get(text, unshaded(text)) for text in self.quoted if known])


@dataclass(frozen=True)
class Theme:
    theme: int
    name: str
    size: int
    examples: list[str]


@dataclass(frozen=True)
class Traits:
    """What is slow to find out about each row."""

    copy: Ints  # equal for copies
    wording: Ints  # equal for texts that differ only in case, punctuation and spacing
    non_answer: Bools  # by the default list
    remoteness: Floats  # its rank as an example of its cluster, from 0 for the best to 1
    unusual: Floats  # its score; NaN for all but the most unusual


@dataclass(frozen=True)
class Described:
    """A run before any edit, without the default non-answers."""

    clusters: list[Description]  # in order of id
    headings: dict[int, str]  # the names of the themes of several clusters
    traits: Traits
    unusual: int  # how many texts to list. The others with a score stand in for those that are set aside.
    is_full: bool  # False if no phrases and no unusual texts were searched for


def is_non_answer(texts: pa.ChunkedArray, listed: Sequence[str]) -> Bools:
    """By the whole text, whatever its case, punctuation and spacing. So "-" stands for an empty text too."""
    return np.asarray(pc.is_in(_bare(texts), _bare(pa.array(listed, pa.string()))))


def is_missing_code(texts: pa.ChunkedArray) -> Bools:
    return np.asarray(pc.match_substring_regex(texts, rf"^\s*-{MISSING_CODE}\s*$"))


def find_wordings(texts: pa.ChunkedArray) -> tuple[Ints, Bools]:
    """A number for each text, shared by those that match as non-answers do; and which are on the default list."""
    encoded = _bare(texts).combine_chunks().dictionary_encode()
    wordings = np.asarray(encoded.indices)
    is_listed = np.asarray(pc.is_in(encoded.dictionary, _bare(pa.array(NON_ANSWERS))))[wordings]
    return wordings, is_listed | is_missing_code(texts)


def find_candidates(texts: pa.ChunkedArray, wordings: Ints, counted: Bools) -> list[dict[str, Any]]:
    """The `text` and `size` of those that fill a large share of all rows, among the `counted`. Commonest first."""
    sizes = np.bincount(wordings, counted)[wordings] * counted
    large = np.flatnonzero(sizes >= max(LARGE_SHARE * len(texts), MIN_COPIES))
    first = large[np.unique(wordings[large], return_index=True)[1]]
    rows = first[np.lexsort([first, -sizes[first]])[:MAX_CANDIDATES]]
    return [{"text": texts[row].as_py(), "size": int(sizes[row])} for row in rows.tolist()]


def _bare(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    return pc.replace_substring_regex(pc.utf8_lower(pc.utf8_normalize(texts, "NFKD")), r"[\pP\pZ\p{Cc}\p{Cf}]+", "")


@dataclass(frozen=True)
class Answers:
    """A run's texts without the default non-answers."""

    clustered: Clustered
    copy: Ints
    wording: Ints
    non_answer: Bools
    clusters: Ints  # -1 for a non-answer
    distinct: DistinctTexts

    def with_non_answers(self) -> DistinctTexts:
        if np.array_equal(self.clusters, self.clustered.clusters):
            return self.distinct
        return distinct_texts(self.copy, self.clustered.tokens, self.clustered.clusters)


def find_answers(clustered: Clustered, texts: pa.ChunkedArray, encodings: Int8s | None) -> Answers:
    copy, (wording, non_answer) = find_copies(clustered.texts, clustered.tokens), find_wordings(texts)
    clusters = np.where(non_answer, -1, clustered.clusters)
    return Answers(
        clustered, copy, wording, non_answer, clusters, distinct_texts(copy, clustered.tokens, clusters, encodings)
    )


def describe_run(
    answers: Answers, settings: DescribeSettings, attention: Attention | None, named: ClusterNames | None
) -> Described:
    """With no names for themes. Without `named`, keywords name the clusters, and no text is called unusual."""
    clustered, distinct, members = answers.clustered, answers.distinct, answers.distinct.members(answers.clusters)
    texts, vocabulary = clustered.texts, clustered.vocabulary
    ranks = np.ones(len(distinct.rows) + 1, np.float32)  # The last is for the rows that have no place.
    for places in members.values():
        ranks[rank_examples(texts, distinct, places)] = (np.arange(len(places)) + 0.5) / len(places)
    remoteness = ranks[distinct.places]
    names = named.names if named else keyword_names(clustered, distinct, members)
    clusters = describe_clusters(clustered, distinct, members, remoteness, settings, names)
    if attention:
        clusters = [
            replace(one, shading=[shade(text, vocabulary, *found) for text in one.quoted if (found := attention(text))])
            for one in clusters
        ]

    scores, listed = np.full(len(remoteness), np.nan), most_unusual(distinct, settings.unusual) if named else 0
    if named:
        rows, scores_of_rows = find_unusual(texts, distinct, vocabulary, answers.clusters, listed, spare=listed)
        scores[rows] = scores_of_rows
    traits = Traits(answers.copy, answers.wording, answers.non_answer, remoteness, scores)
    return Described(clusters, {}, traits, listed, bool(named))


def describe_clusters(
    clustered: Clustered,
    distinct: DistinctTexts,
    members: Members,
    remoteness: Floats,
    settings: DescribeSettings,
    names: Mapping[int, str],
) -> list[Description]:
    """Copies of a text add to its cluster's size, and not to its keywords."""
    texts, vocabulary, descriptions = clustered.texts, clustered.vocabulary, []
    for cluster, places in members.items():
        rows = distinct.rows[places]
        order = -distinct.copies[places] if distinct.is_wordless(places) else remoteness[rows]
        typical, rest = np.split(rows[np.argsort(order, kind="stable")], [settings.examples])
        # Of texts that are equally uncertain, the least typical comes first.
        borderline = rest[::-1][np.argsort(clustered.confidence[rest[::-1]], kind="stable")[: settings.examples]]
        description = Description(
            cluster=cluster,
            name=names[cluster],
            size=int(distinct.copies[places].sum()),
            keywords=_keywords(vocabulary, distinct, places, settings.keywords),
            examples=[texts[row] for row in typical],
            borderline=[texts[row] for row in borderline],
        )
        descriptions.append(description)
    return descriptions


def keyword_names(
    clustered: Clustered, distinct: DistinctTexts, members: Members, taken: Collection[str] = ()
) -> dict[int, str]:
    """Names that take no search: each cluster's first keyword that no larger one has."""

    def offers(places: Ints) -> list[Name]:
        words = _keywords(clustered.vocabulary, distinct, places, KEYWORDS_TRIED)
        return [Name(word, frozenset([word]), len(places)) for word in words]

    return choose_names({cluster: offers(places) for cluster, places in members.items()}, taken)


def _keywords(vocabulary: Vocabulary, distinct: DistinctTexts, places: Ints, count: int) -> list[str]:
    return [vocabulary.spellings[word] for word in rank_words(distinct.counts[places], distinct.word_shares)[:count]]


def rank_words(counts: sparse.csr_array, overall: Floats) -> Ints:
    """A cluster's words, by p log(p / q): p is the share of its texts with the word, q that of all texts."""
    words, texts_with_word = np.unique(counts.indices, return_counts=True)
    share = texts_with_word / counts.shape[0]
    return np.asarray(words[np.lexsort([-share, -share * np.log(share / overall[words])])])


def rank_examples(texts: Texts, distinct: DistinctTexts, places: Ints) -> Ints:
    """These places from the nearest to their centre to the farthest; among the nearest, those that read well lead."""
    rows = distinct.rows[places]
    centre = total(distinct.contrasts(spread(rows, BLOCK)))
    nearness = np.concatenate([distinct.contrasts(block) @ centre for block in blocks(rows)])
    near, far = np.split(np.argsort(-nearness, kind="stable"), [CONTENDERS])
    merit = np.maximum(nearness[near], 0) * [readability(texts[row]) for row in rows[near]]
    near = near[np.argsort(-merit, kind="stable")]
    # A text with the same keywords as a better one shows nothing new.
    counts = distinct.counts[places[near]]
    keywords = [words.tobytes() for words in np.split(counts.indices, counts.indptr[1:-1])]
    repeats = np.array([words in keywords[:place] for place, words in enumerate(keywords)])
    return np.asarray(places[np.concatenate([near[~repeats], near[repeats], far])])


def readability(text: str) -> float:
    """1 for a text that says something and can be read at a glance; less if it is curt, long or in capitals."""
    substance = min(len(set(split_words(text[: 3 * GLANCE]))) / ENOUGH_WORDS, 1)
    return float(substance**0.5 * min(GLANCE / max(len(text), 1), 1) * (0.7 if text.isupper() else 1))


def clusters_by_theme(clusters: Sequence[Description], theme_of: Mapping[int, int]) -> dict[int, list[Description]]:
    """In order of id, each with its largest cluster first."""
    parts = defaultdict[int, list[Description]](list)
    for one in sorted(clusters, key=lambda one: -one.size):
        if one.cluster in theme_of:
            parts[theme_of[one.cluster]].append(one)
    return dict(sorted(parts.items()))


def describe_themes(
    clusters: Sequence[Description], theme_of: Mapping[int, int], names: Mapping[int, str]
) -> list[Theme]:
    """In order of id. A theme with none of the `names` goes by its largest cluster."""
    themes = []
    for theme, own in clusters_by_theme(clusters, theme_of).items():
        name = names.get(theme) or after_largest({one.name: one.size for one in own})
        examples = [one.examples[0] for one in own[:2]] if len(own) > 1 else own[0].examples[:2]
        themes.append(Theme(theme, name, sum(one.size for one in own), examples))
    return themes
