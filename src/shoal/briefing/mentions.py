"""Make, store and read back a run's mentions. The pipeline and `shoal assign` share this way to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from shoal.arrays import Floats, Int8s
from shoal.briefing.tones import ToneReader
from shoal.store.weights import read_arrays, write_arrays
from shoal.text.parts import spans_as_typed
from shoal.text.vocabulary import Vocabulary
from shoal.topics.mentions import Subjects, find_mentions
from shoal.topics.settings import TONES
from shoal.topics.tone.reading import passage_of
from shoal.vectors.encoder import PhraseEncoder
from shoal.vectors.geometry import Embed


@dataclass(frozen=True)
class MentionFinder:
    subjects: Subjects | None  # None gives each text its own cluster alone.
    vocabulary: Vocabulary
    embed: PhraseEncoder | None
    tone: ToneReader | None
    texts: Sequence[str] = ()  # cleaned, whose `vectors` are at hand
    vectors: Int8s | None = None

    @cached_property
    def in_passing(self) -> Embed | None:
        return self.embed.in_passing(self.texts, self.vectors) if self.embed else None

    def chances(self, passages: Sequence[str], questions: Sequence[str], rows: Sequence[int]) -> Floats:
        """(passages, tones)"""
        assert self.tone
        embed = self.tone.embed_with(self.embed.encoder.name if self.embed else None, self.in_passing)
        return self.tone.chances(passages, questions, rows, embed)

    def find(self, batch: pa.Table) -> dict[str, Any]:
        """The columns of raw_mentions, for texts as `with_questions` gives them."""
        rows, typed, cleaned, questions = (batch[name].to_pylist() for name in ("row", "text", "cleaned", "question"))
        clusters = np.asarray(batch["cluster"])
        found = find_mentions(cleaned, clusters, self.subjects, self.vocabulary, self.embed)
        spans = [spans_as_typed(typed[one.place], cleaned[one.place], [(one.start, one.end)])[0] for one in found]
        columns: dict[str, Any] = {
            "row": [rows[one.place] for one in found],
            "cluster": [one.cluster for one in found],
            "start": [start for start, _ in spans],
            "end": [end for _, end in spans],
            "cleaned_start": [one.start for one in found],
            "cleaned_end": [one.end for one in found],
            "likeness": [one.likeness for one in found],
            **dict.fromkeys(["tone", "lean", "neutral"], [None] * len(found)),
        }
        if self.tone:
            passages = [passage_of(cleaned[one.place], (one.start, one.end)) for one in found]
            chances = self.chances(passages, [questions[one.place] for one in found], columns["row"]).astype("f4")
            tones = [TONES[place] for place in chances.argmax(axis=1)]
            columns |= {"tone": tones, "lean": chances[:, 2] - chances[:, 0], "neutral": chances[:, 1]}
        return columns


def write_subjects(subjects: Subjects, path: Path) -> None:
    words = {part: getattr(subjects.words, part) for part in ("data", "indices", "indptr")}
    words["indices"] = words["indices"].astype(np.int32)
    write_arrays({name: array for name, array in vars(subjects).items() if name != "words"} | words, path)


def read_subjects(path: Path) -> Subjects:
    arrays = read_arrays(path)
    parts = tuple(arrays.pop(part) for part in ("data", "indices", "indptr"))
    return Subjects(**arrays, words=sparse.csr_array(parts, (len(arrays["ids"]), len(arrays["idf"]))))
