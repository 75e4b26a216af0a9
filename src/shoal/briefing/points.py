"""Choose a run's points from a sample of its texts, and store them with the texts that make them."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa

from shoal.arrays import Ints
from shoal.briefing.mentions import MentionFinder
from shoal.errors import ShoalError
from shoal.store.tables import read_about, read_table, write_rows
from shoal.topics.point_matching import Matcher
from shoal.topics.points import NO_TONE, UNSURE, Chosen, Parts, Point, ReadTones, Sample, choose_points, match_points
from shoal.topics.tone.head import head_for
from shoal.topics.tone.reading import passage_of

SURE = np.array([0.7, 0.5, 0.7])  # by tone: the chance with which a part must have it, to make a point


def learn_points(
    finder: MentionFinder, texts: pa.Table, people: Ints, previous: Path | None, out: Path
) -> Chosen | None:
    """`texts` are a sample, as `with_questions` gives them, and `people` their authors. `previous` is a table."""
    earlier, next_id = _read_earlier(previous)
    cleaned, rows, clusters = texts["cleaned"].to_pylist(), np.asarray(texts["row"]), np.asarray(texts["cluster"])
    parts, sample = Parts.of(cleaned), Sample(rows, people, clusters, cleaned)
    chosen = choose_points(sample, parts, _matcher(finder), _tones(finder, texts, parts), earlier, next_id)
    points = chosen.points if chosen else []
    write_rows([vars(one) for one in points], out, {"next": max([next_id, *(one.point + 1 for one in points)])})
    return chosen


def find_point_texts(finder: MentionFinder, batch: pa.Table, chosen: Chosen) -> dict[str, Ints]:
    """The columns of raw_point_texts."""
    parts = Parts.of(batch["cleaned"].to_pylist())
    places, ids = match_points(parts, chosen, _matcher(finder), _tones(finder, batch, parts))
    return {"point": ids, "row": np.asarray(batch["row"])[places]}


def _matcher(finder: MentionFinder) -> Matcher:
    assert finder.subjects
    head = head_for(finder.embed.encoder.name) if finder.embed else None
    return Matcher(finder.subjects, finder.vocabulary, finder.in_passing, head)


def _tones(finder: MentionFinder, texts: pa.Table, parts: Parts) -> ReadTones:
    def read(places: Ints) -> Ints:
        if not finder.tone:
            return np.full(len(places), NO_TONE)
        own = texts.select(["row", "cleaned", "question"]).take(parts.places[places]).to_pydict()
        passages = [passage_of(text, parts.spans[place]) for text, place in zip(own["cleaned"], places, strict=True)]
        chances = finder.chances(passages, own["question"], own["row"])
        return np.where((chances >= SURE).any(axis=1), chances.argmax(axis=1), UNSURE)

    return read


def _read_earlier(table: Path | None) -> tuple[list[Point], int]:
    """The points whose wording has not been erased, and the first id that was never given out."""
    with suppress(ShoalError):  # Earlier releases stored no points.
        if table:
            return [Point(**row) for row in read_table(table).to_pylist() if row["wording"]], read_about(table)["next"]
    return [], 0
