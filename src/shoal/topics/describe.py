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
from shoal.text.verdicts import BLAME, FAULTS, PRAISE
from shoal.text.vocabulary import Vocabulary
from shoal.text.words import split_words
from shoal.topics.distinct import (
    BATCH_SIZE,
    Clustered,
    DistinctTexts,
    Members,
    Texts,
    batches,
    distinct_texts,
    find_duplicates,
    find_unusual,
    spread,
    sum_rows,
    unusual_limit,
)
from shoal.topics.naming.candidates import Name, choose_names
from shoal.topics.naming.joined import name_after_largest
from shoal.topics.naming.namer import ClusterNames
from shoal.topics.settings import DescribeSettings
from shoal.topics.shading import Attention, shade, unshaded

EXAMPLE_SHORTLIST = 100  # texts nearest a cluster's centre, which are ranked again by readability
KEYWORDS_TRIED = 5  # as names for one cluster
MIN_READABLE_WORDS = 7  # An example with fewer different words is penalised.
MAX_READABLE_CHARACTERS = 110  # A longer example is penalised.

# A repeated text is suggested as a non-answer if it reaches both of these minimums.
MIN_CANDIDATE_SHARE = 0.01  # of all rows
MIN_CANDIDATE_ROWS = 10
MAX_CANDIDATES = 5


@dataclass(frozen=True)
class Description:
    """What the report shows of one cluster."""

    cluster: int
    name: str
    size: int
    keywords: list[str]
    examples: list[str]  # its most typical texts
    borderline: list[str]  # its other texts with the lowest confidence
    shading: list[Any] = field(default_factory=list)  # the attention weights of each text in `quoted`

    @property
    def quoted(self) -> list[str]:
        return [*self.examples, *self.borderline]

    def renamed(self, name: str | None) -> Self:
        return replace(self, name=name) if name else self

    def shaded_as(self, others: Sequence[Self]) -> Self:
        """This description, with the attention shading that its texts have in `others`, if those have any."""
        known = {text: shading for one in others for text, shading in zip(one.quoted, one.shading, strict=False)}
        return replace(self, shading=[known.get(text, unshaded(text)) for text in self.quoted if known])


@dataclass(frozen=True)
class Theme:
    """What the report shows of a theme, which is a group of related clusters."""

    theme: int
    name: str
    size: int
    examples: list[str]


@dataclass(frozen=True)
class Traits:
    """Facts about each row that are slow to compute, and so are stored for use after an edit."""

    copy: Ints  # a number that duplicate texts share
    wording: Ints  # a number shared by texts that differ only in case, punctuation and spacing
    non_answer: Bools  # by the default list
    remoteness: Floats  # its rank as an example of its cluster, from 0 for the best to 1
    unusual: Floats  # how unusual the text is, from 0 to 1; NaN for all but the most unusual


@dataclass(frozen=True)
class Described:
    """The descriptions of a run before any edit. The default non-answers are left out of them."""

    clusters: list[Description]  # in order of id
    headings: dict[int, str]  # the names of the themes of several clusters
    traits: Traits
    unusual: int  # how many unusual texts to list. More have a score, to replace any that are set aside.
    is_full: bool  # False if no phrases and no unusual texts were searched for


def is_non_answer(texts: pa.ChunkedArray, listed: Sequence[str]) -> Bools:
    """Whether each text equals one of the `listed`, ignoring case, punctuation and spacing.

    So "-" also matches an empty text.
    """
    return np.asarray(pc.is_in(_normalised(texts), _normalised(pa.array(listed, pa.string()))))


def is_missing_code(texts: pa.ChunkedArray) -> Bools:
    """Whether each text is only a survey tool's code for no answer, such as -99."""
    return np.asarray(pc.match_substring_regex(texts, rf"^\s*-{MISSING_CODE}\s*$"))


def find_wordings(texts: pa.ChunkedArray) -> tuple[Ints, Bools]:
    """Each text's wording id, and whether the text is a default non-answer.

    Texts share an id if they differ only in case, punctuation and spacing.
    """
    encoded = _normalised(texts).combine_chunks().dictionary_encode()
    wordings = np.asarray(encoded.indices)
    is_listed = np.asarray(pc.is_in(encoded.dictionary, _normalised(pa.array(NON_ANSWERS))))[wordings]
    return wordings, is_listed | is_missing_code(texts)


def find_candidates(texts: pa.ChunkedArray, wordings: Ints, counted: Bools) -> list[dict[str, Any]]:
    """Possible non-answers: the `counted` texts that are repeated in a large share of all rows, commonest first.

    A text that praises or blames, such as "Excellent", is an answer however many people gave it.
    """
    sizes = np.bincount(wordings, counted)[wordings] * counted
    large = np.flatnonzero(sizes >= max(MIN_CANDIDATE_SHARE * len(texts), MIN_CANDIDATE_ROWS))
    first = large[np.unique(wordings[large], return_index=True)[1]]
    commonest = first[np.lexsort([first, -sizes[first]])].tolist()
    rows = [row for row in commonest if (PRAISE | BLAME | FAULTS).isdisjoint(split_words(texts[row].as_py()))]
    return [{"text": texts[row].as_py(), "size": int(sizes[row])} for row in rows[:MAX_CANDIDATES]]


def _normalised(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """The texts in lower case, without punctuation, spaces or control characters."""
    return pc.replace_substring_regex(pc.utf8_lower(pc.utf8_normalize(texts, "NFKD")), r"[\pP\pZ\p{Cc}\p{Cf}]+", "")


@dataclass(frozen=True)
class Answers:
    """A run's texts without the default non-answers. `copy`, `wording` and `non_answer` are as in `Traits`."""

    clustered: Clustered
    copy: Ints
    wording: Ints
    non_answer: Bools
    clusters: Ints  # -1 for a non-answer
    distinct: DistinctTexts

    def with_non_answers(self) -> DistinctTexts:
        """The distinct texts of the run, non-answers included."""
        if np.array_equal(self.clusters, self.clustered.clusters):
            return self.distinct
        return distinct_texts(self.copy, self.clustered.tokens, self.clustered.clusters)


def find_answers(clustered: Clustered, texts: pa.ChunkedArray, encodings: Int8s | None) -> Answers:
    """Find a run's duplicates and its default non-answers."""
    copy = find_duplicates(clustered.texts, clustered.tokens)
    wording, non_answer = find_wordings(texts)
    clusters = np.where(non_answer, -1, clustered.clusters)
    return Answers(
        clustered, copy, wording, non_answer, clusters, distinct_texts(copy, clustered.tokens, clusters, encodings)
    )


def describe_run(
    answers: Answers, settings: DescribeSettings, attention: Attention | None, named: ClusterNames | None
) -> Described:
    """Describe every cluster of a run, and score its unusual texts. The themes' names are left empty.

    Without `named`, keywords name the clusters, and no text is called unusual.
    """
    clustered, distinct = answers.clustered, answers.distinct
    members = distinct.members(answers.clusters)
    texts, vocabulary = clustered.texts, clustered.vocabulary
    ranks = np.ones(len(distinct.rows) + 1, np.float32)  # The last is for rows with no cluster (place -1).
    for places in members.values():
        ranks[rank_examples(texts, distinct, places)] = (np.arange(len(places)) + 0.5) / len(places)
    remoteness = ranks[distinct.places]
    names = named.names if named else keyword_names(clustered, distinct, members)
    clusters = describe_clusters(clustered, distinct, members, remoteness, settings, names)
    if attention:
        clusters = [
            replace(
                one, shading=[shade(text, vocabulary, *weights) for text in one.quoted if (weights := attention(text))]
            )
            for one in clusters
        ]

    scores = np.full(len(remoteness), np.nan)
    unusual_count = unusual_limit(distinct, settings.unusual) if named else 0
    if named:
        rows, scores_of_rows = find_unusual(
            texts, distinct, vocabulary, answers.clusters, unusual_count, spare=unusual_count
        )
        scores[rows] = scores_of_rows
    traits = Traits(answers.copy, answers.wording, answers.non_answer, remoteness, scores)
    return Described(clusters, {}, traits, unusual_count, bool(named))


def describe_clusters(
    clustered: Clustered,
    distinct: DistinctTexts,
    members: Members,
    remoteness: Floats,
    settings: DescribeSettings,
    names: Mapping[int, str],
) -> list[Description]:
    """Describe each cluster in `members`. Duplicates add to a cluster's size, but count once in its keywords."""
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
    """Name clusters cheaply: each gets its first keyword that no larger cluster has taken."""

    def shortlist(places: Ints) -> list[Name]:
        words = _keywords(clustered.vocabulary, distinct, places, KEYWORDS_TRIED)
        return [Name(word, frozenset([word]), len(places)) for word in words]

    return choose_names({cluster: shortlist(places) for cluster, places in members.items()}, taken)


def _keywords(vocabulary: Vocabulary, distinct: DistinctTexts, places: Ints, count: int) -> list[str]:
    return [vocabulary.spellings[word] for word in rank_words(distinct.counts[places], distinct.word_shares)[:count]]


def rank_words(counts: sparse.csr_array, overall: Floats) -> Ints:
    """A cluster's words, best keyword first.

    The score is p log(p / q), where p is the share of the cluster's texts with the word, and q that of all texts.
    """
    words, texts_with_word = np.unique(counts.indices, return_counts=True)
    share = texts_with_word / counts.shape[0]
    return np.asarray(words[np.lexsort([-share, -share * np.log(share / overall[words])])])


def rank_examples(texts: Texts, distinct: DistinctTexts, places: Ints) -> Ints:
    """Sort a cluster's places, best example first: by similarity to its centre and, among the nearest, readability."""
    rows = distinct.rows[places]
    centre = sum_rows(distinct.contrasts(spread(rows, BATCH_SIZE)))
    similarity = np.concatenate([distinct.contrasts(batch) @ centre for batch in batches(rows)])
    near, far = np.split(np.argsort(-similarity, kind="stable"), [EXAMPLE_SHORTLIST])
    merit = np.maximum(similarity[near], 0) * [readability(texts[row]) for row in rows[near]]
    near = near[np.argsort(-merit, kind="stable")]
    # A text with the same keywords as a better one shows nothing new.
    counts = distinct.counts[places[near]]
    keywords = [words.tobytes() for words in np.split(counts.indices, counts.indptr[1:-1])]
    repeats = np.array([words in keywords[:index] for index, words in enumerate(keywords)])
    return np.asarray(places[np.concatenate([near[~repeats], near[repeats], far])])


def readability(text: str) -> float:
    """Score a text as an example, from 0 to 1. It loses if it has few words, is long, or is all in capitals."""
    substance = min(len(set(split_words(text[: 3 * MAX_READABLE_CHARACTERS]))) / MIN_READABLE_WORDS, 1)
    brevity = min(MAX_READABLE_CHARACTERS / max(len(text), 1), 1)
    return float(substance**0.5 * brevity * (0.7 if text.isupper() else 1))


def clusters_by_theme(clusters: Sequence[Description], theme_of: Mapping[int, int]) -> dict[int, list[Description]]:
    """Each theme's clusters, largest first. The themes are in order of id."""
    by_theme = defaultdict[int, list[Description]](list)
    for description in sorted(clusters, key=lambda description: -description.size):
        if description.cluster in theme_of:
            by_theme[theme_of[description.cluster]].append(description)
    return dict(sorted(by_theme.items()))


def describe_themes(
    clusters: Sequence[Description], theme_of: Mapping[int, int], names: Mapping[int, str]
) -> list[Theme]:
    """Describe each theme, in order of id. A theme that `names` lacks is named after its largest clusters."""
    themes = []
    for theme, members in clusters_by_theme(clusters, theme_of).items():
        name = names.get(theme) or name_after_largest({one.name: one.size for one in members})
        examples = [one.examples[0] for one in members[:2]] if len(members) > 1 else members[0].examples[:2]
        themes.append(Theme(theme, name, sum(one.size for one in members), examples))
    return themes
