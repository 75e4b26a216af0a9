"""Find the few things that many people say, each as a clause of theirs: key point analysis (Bar-Haim et al. 2020)."""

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

MIN_POINT_PEOPLE, RAREST = 4, 0.001  # people; their share of the sample
OF_A_CLUSTER, MAX_CANDIDATES = 8, 2000
AGREED = 0.7  # of the parts with a wording have its tone
COVERED = 0.12  # Where fewer texts make a point of several words, people hardly repeat each other, and there are none.
FRESH, BETTER = 0.5, 0.12  # This share of a new point's parts make no other, or make this one so much better.
NO_TONE, UNSURE, DISPUTED = -1, -2, -3  # beside the places in TONES

ReadTones = Callable[[Ints], Ints]  # from places among some parts to places in TONES, or NO_TONE or UNSURE


@dataclass(frozen=True)
class Point:
    point: int
    wording: str
    tone: str | None
    row: int  # of a text that has the wording


@dataclass(frozen=True)
class Parts:
    """The parts of some texts. A text of one part is that part."""

    places: Ints  # of each one's text
    spans: list[Span]
    texts: list[str]

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Parts":
        found = [(at, span) for at, text in enumerate(texts) for span in split_parts(text) or [(0, len(text))]]
        places, spans = np.array([at for at, _ in found], int), [span for _, span in found]
        return cls(places, spans, [texts[at][start:end] for at, (start, end) in found])


@dataclass(frozen=True)
class Sample:
    """The texts from which points are chosen."""

    rows: Ints
    people: Ints
    clusters: Ints
    texts: Sequence[str]


@dataclass(frozen=True)
class Chosen:
    points: list[Point]
    anchors: Anchors


def match_points(parts: Parts, chosen: Chosen, matcher: Matcher, read_tones: ReadTones) -> tuple[Ints, Ints]:
    """Each text's place beside each point that it makes. A part makes one point at most, and only in its own tone."""
    if not parts.texts:
        return np.zeros(0, int), np.zeros(0, int)
    tones = np.array([TONES.index(one.tone) if one.tone else NO_TONE for one in chosen.points])
    margins, ids = matcher.margins(parts.texts, chosen.anchors), np.array([one.point for one in chosen.points])
    places, best = _best(_in_tone(margins, _tones_of(margins, read_tones), tones))
    pairs = np.unique(np.column_stack([parts.places[places], ids[best]]), axis=0)
    return pairs[:, 0], pairs[:, 1]


def choose_points(
    sample: Sample, parts: Parts, matcher: Matcher, read_tones: ReadTones, earlier: Sequence[Point], next_id: int
) -> Chosen | None:
    """`parts` are the sample's. An `earlier` point keeps its id and wording for as long as enough people make it."""
    before = {(one.wording.casefold(), one.tone): one for one in earlier}
    statements = _candidates(sample, parts, matcher, {wording for wording, _ in before})
    if not statements:
        return None
    wordings = [one.wording for one in statements]
    anchors = matcher.anchors(wordings, [one.places for one in statements], parts.texts)
    margins = matcher.margins(parts.texts, anchors)
    part_tones = _tones_of(margins, read_tones)
    tones = np.array([_agreed_tone(part_tones[one.places]) for one in statements])
    names = [TONES[tone] if tone >= 0 else None for tone in tones.tolist()]
    known = [before.get((wording.casefold(), name)) for wording, name in zip(wordings, names, strict=True)]
    is_true = matcher.are_general_enough(parts.texts, anchors, _in_tone(margins, part_tones, tones))
    margins = _in_tone(margins, part_tones, np.where(is_true & matcher.have_tones(wordings, tones), tones, DISPUTED))
    twins = matcher.twins(anchors) & (tones == tones[:, None])
    fluency, is_earlier = np.array([one.fluency for one in statements]), np.array(list(map(bool, known)))
    fewest = max(MIN_POINT_PEOPLE, RAREST * len(sample.rows))
    chosen = _cover(margins, fluency, twins, is_earlier, sample.clusters[parts.places], fewest)

    (places, best), points, ids = _best(margins[:, chosen]), dict[int, Point](), count(next_id)
    is_phrase = np.array([len(statements[at].words) > 1 for at in chosen], bool)
    if len(set(parts.places[places[is_phrase[best]]])) < COVERED * len(sample.rows) and not earlier:
        return None
    for order, at in enumerate(chosen):
        makers = parts.places[places[best == order]]
        sources = np.intersect1d(makers, parts.places[statements[at].places])
        if len(set(sample.people[makers])) >= fewest and len(sources):
            source = matcher.most_typical(*([sample.texts[text] for text in some] for some in (sources, makers)))
            point = known[at] or Point(next(ids), wordings[at], names[at], 0)
            points[at] = replace(point, row=int(sample.rows[sources[source]]))
    return Chosen(list(points.values()), anchors.take(list(points))) if points else None


def _candidates(sample: Sample, parts: Parts, matcher: Matcher, kept: set[str]) -> list[Statement]:
    """The most fluent and the commonest, without any that names a person or only repeats the question."""
    found = shared_statements(parts.texts, sample.people[parts.places].tolist(), matcher.vocabulary.tokenizer)
    found.sort(key=lambda one: (one.wording.casefold() not in kept, -(one.fluency**2) * np.log(len(one.places))))
    del found[MAX_CANDIDATES:]
    names = PersonalNames(sample.texts, matcher.vocabulary.tokenizer, matcher.embed).among(
        {word for one in found for word in one.words}
    )
    lengths = np.array(list(map(len, sample.texts)))[parts.places]
    return [
        one
        for one, is_general in zip(found, matcher.are_general([one.wording for one in found]), strict=True)
        if names.isdisjoint(one.words) and not (is_general and np.median(lengths[one.places]) > 2 * len(one.wording))
    ]


def _tones_of(margins: sparse.csc_array, read_tones: ReadTones) -> Ints:
    """Only a part that is like some wording is read."""
    tones, places = np.full(margins.shape[0], UNSURE), np.unique(margins.indices)
    tones[places] = read_tones(places)
    return tones


def _agreed_tone(tones: Ints) -> int:
    counts = Counter(tones[tones != UNSURE].tolist())
    return next((tone for tone, count in counts.items() if count >= AGREED * counts.total()), DISPUTED)


def _in_tone(margins: sparse.csc_array, part_tones: Ints, tones: Ints) -> sparse.csc_array:
    cells = margins.tocoo()
    same = part_tones[cells.row] == tones[cells.col]
    return sparse.csc_array((cells.data[same], (cells.row[same], cells.col[same])), margins.shape)


def _best(margins: sparse.csc_array) -> tuple[Ints, Ints]:
    """The parts that are like any wording, and the wording that each is most like."""
    places = np.unique(margins.indices)
    return places, np.asarray(margins.tocsr()[places].argmax(axis=1)).ravel() if len(places) else places


def _cover(
    margins: sparse.csc_array, fluency: Floats, twins: Bools, is_earlier: Bools, clusters: Ints, fewest: float
) -> list[int]:
    """Greedily, the wording that adds most to how well the parts are said. Earlier points go first."""
    cells, sizes = margins.tocoo(), np.diff(margins.indptr)
    said, is_open, chosen, taken = np.zeros(margins.shape[0]), sizes >= fewest, list[int](), Counter[int]()
    while True:
        fresh = np.bincount(cells.col, (said[cells.row] == 0) | (cells.data > said[cells.row] + BETTER), len(sizes))
        is_open &= is_earlier | ((fresh >= fewest) & (fresh >= FRESH * sizes))
        if not is_open.any():
            return chosen
        gains = fluency * np.bincount(cells.col, np.maximum(cells.data - said[cells.row], 0), len(sizes))
        best = int(np.argmax(np.where(is_open, gains + len(said) * is_earlier, -1)))
        own, is_open[best] = slice(*margins.indptr[best : best + 2]), False
        places = margins.indices[own]
        taken[cluster := int(np.bincount(clusters[places]).argmax())] += 1
        if taken[cluster] <= OF_A_CLUSTER or is_earlier[best]:
            chosen.append(best)
            said[places] = np.maximum(said[places], margins.data[own])
            is_open &= is_earlier | ~twins[best]
