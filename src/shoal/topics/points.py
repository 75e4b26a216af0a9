"""Find key points: the few statements that many people make, each in their own words (Bar-Haim et al. 2020)."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from scipy import sparse

from shoal.arrays import Bools, Floats, Ints
from shoal.text.clauses import Statement, shared_statements
from shoal.text.parts import Span, split_parts
from shoal.topics.naming.personal import PersonalNames
from shoal.topics.point_matching import Anchors, Matcher
from shoal.topics.settings import TONES

MIN_POINT_PEOPLE = 4  # who must make a point
MIN_POINT_SHARE = 0.001  # the same minimum, as a share of the sample. The larger of the two applies.
MAX_POINTS_PER_CLUSTER = 8
MAX_CANDIDATES = 2000  # wordings
MIN_TONE_AGREEMENT = 0.7  # A wording has a tone if this share of the parts that contain it do.
# If a smaller share of the texts make a point of several words, people hardly repeat each other. The run then has no
# points, unless it had some before.
MIN_COVERAGE = 0.12
MIN_NEW_SHARE = 0.5  # This share of a new point's parts must make no other point, or match this one clearly better.
MIN_IMPROVEMENT = 0.12  # in similarity, for a match to be clearly better

# A tone is an index into TONES, or one of these.
NO_TONE = -1  # The run reads no tone.
UNSURE = -2  # The part's tone is unclear, or was not read.
DISPUTED = -3  # The wording has no agreed tone, or was rejected. No part matches it.

ReadTones = Callable[[Ints], Ints]  # from the indices of some parts to their tones


@dataclass(frozen=True)
class Point:
    """A key point: a statement that many people make."""

    point: int  # its id
    wording: str
    tone: str | None
    row: int  # of a text that has the wording


@dataclass(frozen=True)
class Parts:
    """The sentences and clauses of some texts. A text that cannot be cut is one part."""

    places: Ints  # the index of each part's text
    spans: list[Span]
    texts: list[str]

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Parts":
        located = [(index, span) for index, text in enumerate(texts) for span in split_parts(text) or [(0, len(text))]]
        places, spans = np.array([index for index, _ in located], int), [span for _, span in located]
        return cls(places, spans, [texts[index][start:end] for index, (start, end) in located])


@dataclass(frozen=True)
class Sample:
    """The texts from which points are chosen."""

    rows: Ints
    people: Ints
    clusters: Ints
    texts: Sequence[str]


@dataclass(frozen=True)
class Chosen:
    """The key points of a run, with an anchor for each."""

    points: list[Point]
    anchors: Anchors


def match_points(parts: Parts, chosen: Chosen, matcher: Matcher, read_tones: ReadTones) -> tuple[Ints, Ints]:
    """Find which texts make which points, as paired arrays of text indices and point ids.

    A part makes at most one point, and only one with the part's own tone.
    """
    if not parts.texts:
        return np.zeros(0, int), np.zeros(0, int)
    tones = np.array([TONES.index(point.tone) if point.tone else NO_TONE for point in chosen.points])
    margins = matcher.margins(parts.texts, chosen.anchors)
    ids = np.array([point.point for point in chosen.points])
    matched, best = _best_matches(_in_tone(margins, _tones_of(margins, read_tones), tones))
    pairs = np.unique(np.column_stack([parts.places[matched], ids[best]]), axis=0)
    return pairs[:, 0], pairs[:, 1]


def choose_points(
    sample: Sample, parts: Parts, matcher: Matcher, read_tones: ReadTones, earlier: Sequence[Point], next_id: int
) -> Chosen | None:
    """Choose the key points of a sample, whose `parts` are given. The result is None if it has none.

    An `earlier` point keeps its id and wording for as long as enough people make it.
    """
    earlier_by_wording = {(one.wording.casefold(), one.tone): one for one in earlier}
    statements = _candidates(sample, parts, matcher, {wording for wording, _ in earlier_by_wording})
    if not statements:
        return None
    wordings = [one.wording for one in statements]
    anchors = matcher.anchors(wordings, [one.places for one in statements], parts.texts)
    margins = matcher.margins(parts.texts, anchors)
    part_tones = _tones_of(margins, read_tones)
    tones = np.array([_agreed_tone(part_tones[one.places]) for one in statements])
    tone_names = [TONES[tone] if tone >= 0 else None for tone in tones.tolist()]
    earlier_points = [
        earlier_by_wording.get((wording.casefold(), name)) for wording, name in zip(wordings, tone_names, strict=True)
    ]
    is_supported = matcher.have_common_words(parts.texts, anchors, _in_tone(margins, part_tones, tones))
    margins = _in_tone(
        margins, part_tones, np.where(is_supported & matcher.have_tones(wordings, tones), tones, DISPUTED)
    )
    synonyms = matcher.synonyms(anchors) & (tones == tones[:, None])
    fluency = np.array([one.fluency for one in statements])
    is_earlier = np.array(list(map(bool, earlier_points)))
    min_people = max(MIN_POINT_PEOPLE, MIN_POINT_SHARE * len(sample.rows))
    chosen = _greedy_cover(margins, fluency, synonyms, is_earlier, sample.clusters[parts.places], min_people)

    matched, best = _best_matches(margins[:, chosen])
    points = dict[int, Point]()
    new_ids = count(next_id)
    is_phrase = np.array([len(statements[index].words) > 1 for index in chosen], bool)
    if len(set(parts.places[matched[is_phrase[best]]])) < MIN_COVERAGE * len(sample.rows) and not earlier:
        return None
    for order, index in enumerate(chosen):
        makers = parts.places[matched[best == order]]
        sources = np.intersect1d(makers, parts.places[statements[index].places])
        if len(set(sample.people[makers])) >= min_people and len(sources):
            source_texts = [sample.texts[text] for text in sources]
            source = matcher.most_typical(source_texts, [sample.texts[text] for text in makers])
            point = earlier_points[index] or Point(next(new_ids), wordings[index], tone_names[index], 0)
            points[index] = replace(point, row=int(sample.rows[sources[source]]))
    return Chosen(list(points.values()), anchors.take(list(points))) if points else None


def _candidates(sample: Sample, parts: Parts, matcher: Matcher, kept: set[str]) -> list[Statement]:
    """The statements that could be points: the most fluent and commonest, after the wordings that are `kept`.

    A statement is left out if it names a person or only repeats the question.
    """
    statements = shared_statements(parts.texts, sample.people[parts.places].tolist(), matcher.vocabulary.tokenizer)
    statements.sort(key=lambda one: (one.wording.casefold() not in kept, -(one.fluency**2) * np.log(len(one.places))))
    del statements[MAX_CANDIDATES:]
    personal_names = PersonalNames(sample.texts, matcher.vocabulary.tokenizer, matcher.embed).among(
        {word for one in statements for word in one.words}
    )
    lengths = np.array(list(map(len, sample.texts)))[parts.places]
    return [
        one
        for one, is_general in zip(
            statements, matcher.describe_whole_corpus([one.wording for one in statements]), strict=True
        )
        if personal_names.isdisjoint(one.words)
        and not (is_general and np.median(lengths[one.places]) > 2 * len(one.wording))
    ]


def _tones_of(margins: sparse.csc_array, read_tones: ReadTones) -> Ints:
    """Each part's tone. Only the parts that match some wording are read, and the others are UNSURE."""
    tones, matched = np.full(margins.shape[0], UNSURE), np.unique(margins.indices)
    tones[matched] = read_tones(matched)
    return tones


def _agreed_tone(tones: Ints) -> int:
    """The tone that most of these parts share, not counting the UNSURE ones; or else DISPUTED."""
    counts = Counter(tones[tones != UNSURE].tolist())
    return next((tone for tone, count in counts.items() if count >= MIN_TONE_AGREEMENT * counts.total()), DISPUTED)


def _in_tone(margins: sparse.csc_array, part_tones: Ints, tones: Ints) -> sparse.csc_array:
    """The margins, without the pairs in which the part's tone differs from the wording's."""
    cells = margins.tocoo()
    same = part_tones[cells.row] == tones[cells.col]
    return sparse.csc_array((cells.data[same], (cells.row[same], cells.col[same])), margins.shape)


def _best_matches(margins: sparse.csc_array) -> tuple[Ints, Ints]:
    """The indices of the parts that match any wording, and the wording that each matches best."""
    matched = np.unique(margins.indices)
    return matched, np.asarray(margins.tocsr()[matched].argmax(axis=1)).ravel() if len(matched) else matched


def _greedy_cover(
    margins: sparse.csc_array, fluency: Floats, synonyms: Bools, is_earlier: Bools, clusters: Ints, min_people: float
) -> list[int]:
    """Greedily choose the wordings that add most to the parts' best margins. Earlier points go first."""
    cells, sizes = margins.tocoo(), np.diff(margins.indptr)
    covered = np.zeros(margins.shape[0])  # each part's best margin with any chosen wording
    is_open = sizes >= min_people  # the wordings that may still be chosen
    chosen = list[int]()
    per_cluster = Counter[int]()
    while True:
        is_improved = (covered[cells.row] == 0) | (cells.data > covered[cells.row] + MIN_IMPROVEMENT)
        new_parts = np.bincount(cells.col, is_improved, len(sizes))
        is_open &= is_earlier | ((new_parts >= min_people) & (new_parts >= MIN_NEW_SHARE * sizes))
        if not is_open.any():
            return chosen
        gains = fluency * np.bincount(cells.col, np.maximum(cells.data - covered[cells.row], 0), len(sizes))
        best = int(np.argmax(np.where(is_open, gains + len(covered) * is_earlier, -1)))
        is_open[best] = False
        column = slice(*margins.indptr[best : best + 2])
        matched = margins.indices[column]
        cluster = int(np.bincount(clusters[matched]).argmax())
        per_cluster[cluster] += 1
        if per_cluster[cluster] <= MAX_POINTS_PER_CLUSTER or is_earlier[best]:
            chosen.append(best)
            covered[matched] = np.maximum(covered[matched], margins.data[column])
            is_open &= is_earlier | ~synonyms[best]
