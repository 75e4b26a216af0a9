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

# For negative, neutral and positive: a part makes a point only if the probability of some tone reaches its threshold.
MIN_TONE_PROBABILITY = np.array([0.7, 0.5, 0.7])


def learn_points(
    finder: MentionFinder, texts: pa.Table, people: Ints, previous: Path | None, out: Path
) -> Chosen | None:
    """Choose a run's points from a sample of its texts, and write them to the table `out`.

    `texts` come from `with_questions`, and `people` are their authors. `previous` is the earlier table of points, whose
    ids and wordings are carried over.
    """
    earlier, next_id = _read_earlier(previous)
    cleaned = texts["cleaned"].to_pylist()
    rows, clusters = np.asarray(texts["row"]), np.asarray(texts["cluster"])
    parts = Parts.of(cleaned)
    sample = Sample(rows, people, clusters, cleaned)
    chosen = choose_points(sample, parts, _matcher(finder), _tones(finder, texts, parts), earlier, next_id)
    points = chosen.points if chosen else []
    next_id = max([next_id, *(point.point + 1 for point in points)])
    write_rows([vars(point) for point in points], out, {"next": next_id})
    return chosen


def find_point_texts(finder: MentionFinder, batch: pa.Table, chosen: Chosen) -> dict[str, Ints]:
    """Find the points that each text of a batch makes, as the columns of `raw_point_texts`."""
    parts = Parts.of(batch["cleaned"].to_pylist())
    indices, ids = match_points(parts, chosen, _matcher(finder), _tones(finder, batch, parts))
    return {"point": ids, "row": np.asarray(batch["row"])[indices]}


def _matcher(finder: MentionFinder) -> Matcher:
    assert finder.subjects
    head = head_for(finder.embed.encoder.name) if finder.embed else None
    return Matcher(finder.subjects, finder.vocabulary, finder.unrecorded_embed, head)


def _tones(finder: MentionFinder, texts: pa.Table, parts: Parts) -> ReadTones:
    """A function that gives the tones of the parts with the given indices."""

    def read(indices: Ints) -> Ints:
        if not finder.tone:
            return np.full(len(indices), NO_TONE)
        of_parts = texts.select(["row", "cleaned", "question"]).take(parts.places[indices]).to_pydict()
        passages = [passage_of(text, parts.spans[i]) for text, i in zip(of_parts["cleaned"], indices, strict=True)]
        probabilities = finder.chances(passages, of_parts["question"], of_parts["row"])
        return np.where((probabilities >= MIN_TONE_PROBABILITY).any(axis=1), probabilities.argmax(axis=1), UNSURE)

    return read


def _read_earlier(table: Path | None) -> tuple[list[Point], int]:
    """The points whose wording has not been erased, and the first id that was never given out."""
    with suppress(ShoalError):  # Earlier releases stored no points.
        if table:
            return [Point(**row) for row in read_table(table).to_pylist() if row["wording"]], read_about(table)["next"]
    return [], 0
