"""Describe each cluster and theme by its own texts, whatever method made it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from shoal.arrays import Bools, Floats, Int8s, Ints
from shoal.edits.model import MISSING_CODE, NON_ANSWERS
from shoal.progress import progress
from shoal.text.vocabulary import Vocabulary
from shoal.text.words import split_words
from shoal.topics.distinct import (
    BLOCK,
    Clustered,
    DistinctTexts,
    Texts,
    blocks,
    distinct_texts,
    find_copies,
    find_unusual,
    most_unusual,
    spread,
    total,
)
from shoal.topics.names import SHORTLIST, Name, choose_names, quote_names, rank_names
from shoal.topics.naming import Namer
from shoal.topics.settings import DescribeSettings
from shoal.topics.shading import Attention, shade, unshaded
from shoal.vectors.geometry import Embed

NAMING_SAMPLE, CONTENDERS = 100, 100  # texts
EXEMPLARS = 5000  # of all clusters together
ENOUGH_WORDS, GLANCE = 7, 110  # different words; characters
COVERED = 0.7  # of a theme's texts
FEWEST = 5  # The words of a smaller cluster are those of very few people, and are kept out of its theme's name.
MINOR = 5  # A cluster this many times smaller than the largest is not in its theme's name.
MOST_PARTS, LONGEST_NAME = 3, 60

Members = Mapping[int, Ints]  # the places of each cluster's distinct texts

LARGE_SHARE, FEWEST_COPIES, MOST_CANDIDATES = 0.01, 10, 5


@dataclass(frozen=True)
class Description:
    cluster: int
    name: str
    size: int
    keywords: list[str]
    examples: list[str]
    borderline: list[str]
    terms: list[str]  # of the name. They are kept, as loading a stemmer takes longer than all of an edit.
    shading: list[Any] = field(default_factory=list)  # of the examples, and then of the borderline texts

    @property
    def quoted(self) -> list[str]:
        return [*self.examples, *self.borderline]

    def renamed(self, name: str | None) -> Self:
        return replace(self, name=name, terms=split_words(name)) if name else self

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
    headings: dict[int, str]  # the names of the themes of several clusters, where there is an encoder to choose them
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
    large = np.flatnonzero(sizes >= max(LARGE_SHARE * len(texts), FEWEST_COPIES))
    first = large[np.unique(wordings[large], return_index=True)[1]]
    rows = first[np.lexsort([first, -sizes[first]])[:MOST_CANDIDATES]]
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
    answers: Answers,
    theme_of: Mapping[int, int],
    settings: DescribeSettings,
    is_full: bool,
    attention: Attention | None,
    embed: Embed | None = None,
) -> Described:
    """Without `embed`, which is the run's encoder, names are chosen by their words alone."""
    clustered, distinct, members = answers.clustered, answers.distinct, answers.distinct.members(answers.clusters)
    texts, vocabulary = clustered.texts, clustered.vocabulary
    ranks = np.ones(len(distinct.rows) + 1, np.float32)  # The last is for the rows that have no place.
    for places in members.values():
        ranks[rank_examples(texts, distinct, places)] = (np.arange(len(places)) + 0.5) / len(places)
    remoteness, given = ranks[distinct.places], {} if is_full else keyword_names(clustered, distinct, members)
    namer = Namer(embed, distinct.mean, _exemplars(distinct, members)) if embed and is_full and members else None
    clusters = describe_clusters(clustered, distinct, members, remoteness, settings, given, namer=namer)
    if attention:
        clusters = [
            replace(one, shading=[shade(text, vocabulary, *found) for text in one.quoted if (found := attention(text))])
            for one in clusters
        ]

    headings, scores = dict[int, str](), np.full(len(remoteness), np.nan)
    listed = most_unusual(distinct, settings.unusual) if is_full else 0
    if is_full:
        rows, scores_of_rows = find_unusual(texts, distinct, vocabulary, answers.clusters, listed, spare=listed)
        scores[rows] = scores_of_rows
        for theme, parts in clusters_by_theme(clusters, theme_of).items():
            if namer and len(parts) > 1:
                headings[theme] = namer.name_theme({one.cluster: one.size for one in parts if one.size >= FEWEST})
    traits = Traits(answers.copy, answers.wording, answers.non_answer, remoteness, scores)
    return Described(clusters, headings, traits, listed, is_full)


def describe_clusters(
    clustered: Clustered,
    distinct: DistinctTexts,
    members: Members,
    remoteness: Floats,
    settings: DescribeSettings,
    given: Mapping[int, str],
    others: Sequence[Description] = (),
    namer: Namer | None = None,
) -> list[Description]:
    """Those with no name in `given` get a phrase that neither they nor the `others` have.

    Copies of a text add to its cluster's size, and not to its keywords.
    """
    texts, vocabulary, shortlists = clustered.texts, clustered.vocabulary, {}
    with progress("Describing", len(members)) as advance:
        for cluster, places in members.items():
            if cluster not in given:
                shortlists[cluster] = shortlist(texts, distinct, places, vocabulary)
            advance(1)
    if namer:
        phrases = {cluster: names for cluster, names in shortlists.items() if names and names[0].share}
        shortlists |= namer.rank(phrases, {cluster: len(members[cluster]) for cluster in phrases})
    taken = [Name(name, frozenset(_terms(name, vocabulary)), 0) for name in given.values() if shortlists]
    names, descriptions = choose_names(shortlists, _names_of(others) + taken), []
    for cluster, places in members.items():
        rows = distinct.rows[places]
        order = -distinct.copies[places] if distinct.is_wordless(places) else remoteness[rows]
        typical, rest = np.split(rows[np.argsort(order, kind="stable")], [settings.examples])
        # Of texts that are equally uncertain, the least typical comes first.
        borderline = rest[::-1][np.argsort(clustered.confidence[rest[::-1]], kind="stable")[: settings.examples]]
        name = names.get(cluster, "")
        description = Description(
            cluster=cluster,
            name=name,
            size=int(distinct.copies[places].sum()),
            keywords=_keywords(vocabulary, distinct, places, settings.keywords),
            examples=[texts[row] for row in typical],
            borderline=[texts[row] for row in borderline],
            terms=_terms(name, vocabulary),
        )
        descriptions.append(description.renamed(given.get(cluster)))
    return descriptions


def _terms(name: str, vocabulary: Vocabulary) -> list[str]:
    return [vocabulary.terms[word] for word in vocabulary.encode([name]).ids]


def _exemplars(distinct: DistinctTexts, members: Members) -> dict[int, Floats]:
    most = max(EXEMPLARS // len(members), 2)
    return {cluster: distinct.directions(spread(distinct.rows[own], most)) for cluster, own in members.items()}


def keyword_names(
    clustered: Clustered, distinct: DistinctTexts, members: Members, others: Sequence[Description] = ()
) -> dict[int, str]:
    """Names that take no search: each cluster's first keywords."""

    def offers(places: Ints) -> list[Name]:
        if distinct.is_wordless(places):
            return shortlist(clustered.texts, distinct, places, clustered.vocabulary)
        words = _keywords(clustered.vocabulary, distinct, places, MOST_PARTS)
        return [Name(", ".join(words), frozenset(words), len(places))]

    return choose_names({cluster: offers(places) for cluster, places in members.items()}, _names_of(others))


def _names_of(clusters: Sequence[Description]) -> list[Name]:
    return [Name(one.name, frozenset(one.terms), 0) for one in clusters]


def _keywords(vocabulary: Vocabulary, distinct: DistinctTexts, places: Ints, count: int) -> list[str]:
    return [vocabulary.spellings[word] for word in rank_words(distinct.counts[places], distinct.word_shares)[:count]]


def shortlist(texts: Texts, distinct: DistinctTexts, places: Ints, vocabulary: Vocabulary) -> list[Name]:
    """Names for some texts. If they mostly have no keyword, such as "not at all", the commonest is quoted."""
    if distinct.is_wordless(places):
        commonest = places[np.argsort(-distinct.copies[places], kind="stable")[:SHORTLIST]]
        return quote_names([texts[row] for row in distinct.rows[commonest]])
    places = spread(places, NAMING_SAMPLE)
    weights = 1 + np.log(distinct.copies[places])
    sample = [(texts[row], weight) for row, weight in zip(distinct.rows[places], weights.tolist(), strict=True)]
    return rank_names(sample, vocabulary, distinct.word_shares)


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
    """In order of id. A theme with none of the `names` goes by those of its largest clusters."""
    themes = []
    for theme, own in clusters_by_theme(clusters, theme_of).items():
        size, (named, covered) = sum(one.size for one in own), _worth_naming(own)
        joined = " / ".join([one.name for one in named] + ["…"] * (covered < COVERED * size))
        examples = [one.examples[0] for one in named[:2]] if len(named) > 1 else named[0].examples[:2]
        themes.append(Theme(theme, names.get(theme) or joined, size, examples))
    return themes


def _worth_naming(clusters: Sequence[Description]) -> tuple[list[Description], int]:
    """Of clusters in order of size, the first few whose names say something new, and the texts that those cover."""
    named, said, covered = list[Description](), set[str](), 0
    for one in clusters:
        words = set(one.terms)
        has_room = len(named) < 2 or sum(len(part.name) for part in (*named, one)) <= LONGEST_NAME
        if words and words <= said:
            covered += one.size
        elif has_room and len(named) < MOST_PARTS and MINOR * one.size >= clusters[0].size:
            named.append(one)
            said |= words
            covered += one.size
    return named, covered
